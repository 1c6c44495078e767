import pickle

import pytest

from contextbath.cases import Case, Correction, Labels, write_cases
from contextbath.errors import InputError, InputWarning
from contextbath.readers import stream_cases
from tests.readers.support import FIXTURES, ROOT, as_lines, save, values_of

BARE = {"id": "a", "request": {"goal": "Ship."}}


def test_a_case_round_trips_with_nothing_lost():
    for raw in values_of(FIXTURES / "cases.jsonl"):
        raw["notes"] = None
        case = Case.of(raw)
        assert case.to_dict() == raw
        assert pickle.loads(pickle.dumps(case)) == case


def test_labels_have_python_names():
    labels = Case.of(values_of(FIXTURES / "cases.jsonl")[0]).labels
    assert (labels.must_keep, labels.compatible) == (("We use SQLite.",), (("cold", "SQLite"),))
    assert (labels.superseded[0].kind, labels.superseded[0].partial) == ("explicit", True)
    made = Labels(needed_lines=("x = 1",), superseded=(Correction(old="a", new="b"),))
    assert made.to_dict() == {"neededLines": ["x = 1"], "superseded": [{"old": "a", "new": "b"}]}


def test_loose_spellings_give_the_same_case():
    labels = {"must_keep": "Ship.", "Superseded": {"Old": "a", "NEW": 5}, "compatible": ["a", "b"], "unscored": None}
    tidy = {"mustKeep": ["Ship."], "superseded": [{"old": "a", "new": "5"}], "compatible": [["a", "b"]]}
    loose = Case.of({"ID": 7, "Request": {"Goal": "Ship."}, "budget": "50", "Labels": labels})
    assert loose == Case.of(BARE | {"id": "7", "budget": 50, "labels": tidy})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lables": {}}, "unknown key 'lables'; did you mean 'labels'"),
        ({"budgte": 5}, "did you mean 'budget'"),
        ({"request": None, "reqest": {"goal": "a"}}, "did you mean 'request'"),
        ({"labels": {"mustKep": []}}, "labels: unknown key 'mustKep'; did you mean 'mustKeep'"),
        ({"labels": {"superseded": [{"old": "a"}]}}, r"labels: superseded\[0\].new: missing"),
        ({"labels": {"contradictions": [["a", "b", "c"]]}}, r"contradictions\[0\]"),
        ({"labels": {"mustKeep": [" "]}}, "cannot be blank"),
        ({"labels": []}, "labels: expected an object"),
        ({"request": {"gaol": "a"}}, "request: unknown field 'gaol'"),
        ({"request": None}, "no 'request'"),
        ({"id": None}, "no 'id'"),
        *(({"budget": bad}, "budget: expected a whole number") for bad in (0, -5, 1.5, True, "1,000", "1.000")),
    ],
)
def test_a_mistake_is_named_with_its_line(change, message, tmp_path):
    path = save(tmp_path / "cases.jsonl", as_lines([BARE, BARE | change]))
    with pytest.raises(InputError, match=f"cases.jsonl: line 2: .*{message}"):
        list(stream_cases([path]))


def test_keys_that_are_no_slip_are_carried():
    extra = {"idx": 1, "lang": "en", "requestId": "r", "model": "m", "type": "user", "role": "dev", "content": "x"}
    assert Case.of(BARE | extra).extra == extra


def test_written_cases_read_back_the_same(tmp_path):
    cases = list(stream_cases([FIXTURES / "cases.jsonl", FIXTURES / "pi.jsonl", ROOT / "corpora" / "agent-runs.jsonl"]))
    assert list(stream_cases([write_cases(tmp_path / "new" / "out.jsonl", iter(cases))])) == cases


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    def cases():
        yield Case.of(BARE)
        raise InputError("bad input")

    path = save(tmp_path / "out.jsonl", "old")
    with pytest.raises(InputError):
        write_cases(path, cases())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


PROBE = {"kind": "rule", "question": "Which port?", "answer": "8080", "evidence": ["port 8080", "on 8080"]}
CHANGE = {"kind": "changed", "by": "person", "old": ["port 80"], "new": ["port 8080"]}


def carried(labels):
    """The labels of a case that was checked to come back as it was written."""
    case = Case.of(BARE | {"labels": labels})
    assert case.to_dict() == BARE | {"labels": labels}
    assert pickle.loads(pickle.dumps(case)) == case
    return case.labels


@pytest.mark.filterwarnings("error")
def test_probes_and_corrections_are_read_in_any_spelling():
    tidy = carried({"probes": [PROBE], "corrections": [CHANGE]})
    assert (tidy.probes[0].question, tidy.probes[0].evidence) == ("Which port?", ("port 8080", "on 8080"))
    assert (tidy.corrections[0].by, tidy.corrections[0].new) == ("person", ("port 8080",))
    change = {"Kind": "changed", "BY": "person", "Old": "port 80", "new": "port 8080"}
    loose = carried({"Probes": PROBE | {"answer": 8080}, "probes": None, "CORRECTIONS": change})
    assert (loose.probes, loose.corrections) == (tidy.probes, tidy.corrections)
    assert Labels(probes=tidy.probes).to_dict() == {"probes": [PROBE]}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"probes": 3}, "probes: .*list"),
        ({"probes": ["Which port?"]}, r"probes\[0\]: expected an object"),
        ({"probes": [PROBE, {"question": "Why?"}]}, r"probes\[1\].evidence: missing"),
        ({"probes": {"evidence": []}}, "at least one quote"),
        ({"probes": {"evidense": "x"}}, "did you mean 'evidence'"),
        ({"probes": [PROBE], "Probes": [PROBE]}, "given twice"),
        ({"corrections": "none so far"}, r"corrections\[0\]: expected an object"),
        ({"corrections": [CHANGE | {"new": " "}]}, "cannot be blank"),
        ({"probe": [PROBE]}, "unknown key 'probe'; did you mean 'probes'"),
    ],
)
def test_a_value_of_another_shape_is_carried_with_a_warning(labels, cause):
    with pytest.warns(InputWarning, match=f"case a: labels: .*{cause}.*not scored"):
        read = carried(labels | {"mustKeep": ["Ship."]})
    assert (read.probes, read.corrections, read.must_keep) == ((), (), ("Ship.",))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [{"probe": 1}, {"correction": "x"}, {"probes": None}, {"corrections": {}}])
def test_a_near_or_empty_key_is_carried_quietly(labels):
    read = carried(labels)
    assert read.probes == read.corrections == ()
