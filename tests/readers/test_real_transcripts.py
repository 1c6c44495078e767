"""Real files, against an independent count of what each holds."""

import json
from collections import defaultdict

import pytest

from contextbath.errors import InputWarning
from contextbath.readers import stream_cases
from contextbath.request import Request
from tests.readers.support import ROOT

REAL = ROOT.parent / "shared" / "transcripts"
pytestmark = pytest.mark.skipif(not REAL.is_dir(), reason="the real transcripts (../shared/transcripts) are absent")


@pytest.fixture(scope="module")
def requests_by_file():
    found = defaultdict(list)
    with pytest.warns(InputWarning) as caught:
        for case in stream_cases([REAL]):
            found[case.id.partition("#")[0]].append(case.request)
    assert ["passed over" in str(warning.message) for warning in caught] == [True]
    return found


def test_transcripts_match_exactly_and_tool_results_within_two_percent(requests_by_file):
    counts = json.loads((REAL / "counts.json").read_text(encoding="utf-8"))
    assert requests_by_file.keys() == counts.keys()
    for name, requests in requests_by_file.items():
        results = sum(message.role == "tool" for request in requests for message in request.messages)
        assert len(requests) == counts[name]["transcripts"], name
        assert results == pytest.approx(counts[name]["toolResults"], rel=0.02), name


def test_every_result_follows_its_call_and_every_request_round_trips(requests_by_file):
    for name, requests in requests_by_file.items():
        for request in requests:
            calls = set()
            for message in request.messages:
                calls.update(call.id for call in message.tool_calls)
                assert message.role != "tool" or message.tool_call_id in calls, name
            assert Request.of(request.to_dict()) == request, name


@pytest.mark.filterwarnings("ignore:.*skipped. sub-agent message", "error:.*(not read|unknown)")
def test_traces_and_specstory_match_their_counts(shared):
    folder = shared / "more-formats"
    for name, counts in json.loads((folder / "counts.json").read_text(encoding="utf-8")).items():
        cases = list(stream_cases([folder / name]))
        results = sum(message.role == "tool" for case in cases for message in case.request.messages)
        assert {"transcripts": len(cases), "toolResults": results} == counts, name
