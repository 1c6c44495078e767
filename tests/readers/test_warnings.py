"""A reader says what it did not understand, and is silent on what it did."""

import json

import pytest

from contextbath.errors import InputWarning
from tests.readers.support import as_lines, claude, outlines

pytestmark = pytest.mark.filterwarnings("error::contextbath.errors.InputWarning")
HI = {"role": "user", "content": "Hi."}
PROSE = "\n".join(f"Line {number} of something that somebody took care to write." for number in range(8))
NOVELTY = {"type": "hologram", "depth": 3}


@pytest.mark.parametrize(
    "source",
    [
        [{"role": "user", "content": [NOVELTY]}],
        {"goal": "Go.", "messages": [{"role": "user", "content": [NOVELTY]}]},
        [claude("assistant", [NOVELTY])],
        [{"role": "user", "parts": [{"type": "text", "text": "Hi."}, NOVELTY]}],
        [{"role": "user", "parts": [{"type": "text", "content": "Hi."}, NOVELTY]}],
        [{"role": "user", "parts": [{"text": "Hi."}, {"hologram": {}}]}],
        [{"role": "user", "content": [{"image": {}}, {"hologram": {}}]}],
        [{"kind": "response", "parts": [{"part_kind": "text", "content": "Hi."}, {"part_kind": "hologram"}]}],
    ],
    ids=["chat", "request", "claude-code", "vercel", "opentelemetry", "gemini", "bedrock", "pydantic-ai"],
)
def test_a_block_of_an_unknown_type_is_named(source):
    with pytest.warns(InputWarning, match=r"'hologram' block of an unknown type \(1\)"):
        outlines(source)


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ({"messages": [HI], "follow_up": {"notes": PROSE}}, "follow_up.notes"),
        ([HI, {"role": "assistant", "content": "", "steps": [{"said": PROSE}]}], "steps.said"),
        ([claude("user", "Hi."), {"type": "novelty", "body": PROSE}], "novelty.body"),
        ({"history": [HI], "appendix": json.dumps({"text": PROSE})}, "appendix.text"),
    ],
)
def test_much_unread_text_is_named_by_its_place(source, place):
    with pytest.warns(InputWarning, match=rf"9\d% of its text was not read, most of it under {place}$"):
        outlines(source)


@pytest.mark.parametrize(
    "source",
    [
        {"messages": [{"role": "user", "content": PROSE}], "copy": f"<tag>{PROSE}</tag>"},
        {"messages": [HI], "tools": [{"description": PROSE}]},
        [HI, {"role": "assistant", "content": [{"type": "thinking", "thinking": PROSE}]}],
        [claude("user", "Hi."), {"type": "attachment", "attachment": {"type": "skill_listing", "content": PROSE}}],
    ],
    ids=["a copy", "tools on offer", "reasoning", "bookkeeping"],
)
def test_what_is_left_out_on_purpose_gives_no_warning(source):
    assert len(outlines(source)) == 1


def test_the_share_is_of_the_whole_file():
    read_well = {"messages": [{"role": "user", "content": PROSE}]}
    assert len(outlines(as_lines([{"messages": [HI], "notes": PROSE}, *[read_well] * 3]))) == 4
