"""Files as people save them, and the limits."""

import gzip
import io
import json
import subprocess
import sys
import tracemalloc

import pytest

from contextbath.errors import InputError, InputWarning
from contextbath.readers import read, read_text_as_requests, stream_cases
from contextbath.readers.jsonstream import CHUNK
from tests.readers.support import FIXTURES, JSON_FIXTURES, as_lines, save, values_of

MESSAGE = {"role": "user", "content": "Hi."}
LINE = json.dumps(MESSAGE) + "\n"
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


def shouted(value):
    """Keys and roles in capitals, but not what a tool was given or gave."""
    if isinstance(value, list):
        return [shouted(item) for item in value]
    if not isinstance(value, dict):
        return value
    found = {}
    for key, item in value.items():
        is_payload = key in ("arguments", "input", "args", "parameters", "action", "content") and isinstance(item, dict)
        found[key.upper()] = item.upper() if key in ("role", "from") else item if is_payload else shouted(item)
    return found


@pytest.mark.parametrize("way", SAVED_AS)
def test_encodings_and_line_ends_change_nothing(way, tmp_path):
    for path in FIXTURES.iterdir():
        assert read(save(tmp_path / path.name, SAVED_AS[way](path.read_text(encoding="utf-8")))) == read(path), path


@pytest.mark.parametrize("separator", ["", " ", "\n\n \n", "\n\ufeff", ",\n"])
def test_what_lies_between_json_values_changes_nothing(separator):
    for path in JSON_FIXTURES:
        for indent in (None, 2):
            text = separator.join(json.dumps(value, indent=indent) for value in values_of(path))
            assert read_text_as_requests(f"\n{text}") == read(path), path


@pytest.mark.parametrize("path", JSON_FIXTURES, ids=lambda path: path.name)
def test_the_letter_case_of_keys_and_roles_changes_nothing(path):
    assert read_text_as_requests(as_lines(shouted(values_of(path)))) == read(path)


def test_blank_lines_round_a_file_change_nothing():
    for path in FIXTURES.iterdir():
        text = path.read_text(encoding="utf-8")
        for padded in (text.rstrip("\n"), f"\n \n{text}   \n\n", "\n" * (CHUNK + 9) + text):
            assert read_text_as_requests(padded) == read(path), path


def test_a_last_line_cut_anywhere_is_skipped_and_counted():
    last = json.dumps({"role": "assistant", "content": "é\n", "n": [-1.5e3, True, None, {}]})
    for end in range(1, len(last)):
        for ending in ("", "\n"):
            with pytest.warns(InputWarning, match=r"half-written last line \(1\)") as caught:
                assert read_text_as_requests(LINE + last[:end] + ending) == read_text_as_requests(LINE)
            assert len(caught) == 1


def test_a_value_may_straddle_any_two_reads():
    last = json.dumps({"n": [-1.5e3, False, None], "messages": [{"role": "user", "content": "😀\n."}]})
    for before in range(len(last)):
        _, request = read_text_as_requests('{"goal": "a"}'.ljust(CHUNK - before) + last)
        assert request.messages[0].content == "😀\n."


def test_everything_skipped_in_a_file_is_one_warning(tmp_path):
    records = [{"messages": [MESSAGE]}, {"total": 1}, {"messages": [{"role": "user", "content": ""}]}]
    with pytest.warns(InputWarning) as caught:
        assert len(read(save(tmp_path / "a.jsonl", as_lines(records) + '{"mess'))) == 1
    assert [str(warning.message).partition("a.jsonl: ")[2] for warning in caught] == [
        "skipped: record that holds no transcript (1), empty transcript (1), half-written last line (1)"
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n "goal": "a",\n}', "line 3, column 1: broken JSON|line 2, column 13: broken JSON"),
        ("{'goal': 'a'}", "line 1, column 2: broken JSON.*double quotes"),
        ("{“goal”: “a”}", "straight quotes"),
        ('{goal: "a"}', "line 1, column 2: broken JSON"),
        ('// mine\n{"goal": "a"}', "line 1, column 1: broken JSON.*no comments"),
        ('{"goal": "C:\\Users"}', "backslash"),
        ('{\n "goal": "a', "line 2.*ends too early"),
        (f"[{LINE}", "line 2.*ends too early"),
        (f"[{LINE}{LINE}]", "line 2, column 1.*expecting ','"),
        (LINE + '{"role": "us\n' + LINE, "line 2, column 13: broken JSON"),
        (LINE + '{"role": "user" "content": "a"}', "line 2.*broken JSON"),
        ('ent": "cut by tail"}\n' + LINE * 3, "line 1: broken JSON"),
        (LINE * 5000 + "oops\n" + LINE, "line 5001, column 1: broken JSON"),
        ('{"goal": ' + "9" * 5000 + "}", "too many digits"),
    ],
    ids=range(14),
)
def test_broken_json_is_an_error_with_its_line_and_never_notes(text, message, tmp_path):
    with pytest.raises(InputError, match=f"pasted.txt: .*({message})"):
        read(save(tmp_path / "pasted.txt", text))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "Not found", "broken JSON"),
        ("a.json", "", "no text"),
        ("a.md", " \n", "no text"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("a.pdf", b"%PDF-1.7\n", "binary"),
        ("a.gz", gzip.compress(LINE.encode() * 99)[:-12], "gzip data is damaged"),
        ("a.jsonl", as_lines([{"goal": "a"}, {"aim": "b"}]), "line 2: unknown field 'aim'"),
    ],
    ids=range(7),
)
def test_an_unusable_file_is_named_with_the_cause(name, content, message, tmp_path):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(save(tmp_path / name, content))


@pytest.mark.parametrize(
    "piped", [io.StringIO, lambda text: io.TextIOWrapper(io.BytesIO(gzip.compress(text.encode())))]
)
def test_stdin(piped, monkeypatch):
    monkeypatch.setattr(sys, "stdin", piped(LINE))
    assert [(case.id, case.request.flatten()) for case in stream_cases(["-"])] == [("stdin", "Hi.")]


@pytest.mark.parametrize(
    "text",
    [
        "word " * 30_000,
        "é" * 60_000,
        json.dumps({"goal": "a" * 300_000}),
        LINE * 4000,
        LINE + " " * 300_000 + LINE,
        "# aider chat started at\n" + "a" * 300_000,
    ],
    ids=range(6),
)
def test_a_transcript_past_the_limit_is_refused_after_decompression(text, tmp_path):
    path = save(tmp_path / "a.gz", gzip.compress(text.encode()))
    with pytest.raises(InputError, match=r"larger than the limit of 0\.1 MB"):
        read(path, max_megabytes=0.1)
    assert len(read(path, max_megabytes=1)) == 1


@pytest.mark.parametrize("write", [as_lines, json.dumps])
def test_the_limit_and_the_memory_follow_one_transcript_and_not_the_file(write, tmp_path):
    path = save(tmp_path / "a.json", write([{"messages": [{"role": "user", "content": "a" * 50_000}]}] * 200))
    tracemalloc.start()
    try:
        count = sum(1 for _ in stream_cases([path], max_megabytes=0.1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == 200
    assert peak < path.stat().st_size / 5


def test_unknown_json_is_given_up_on_without_reading_it_all():
    with pytest.raises(InputError, match="not a request"):
        read_text_as_requests('{"a": 1}\n' * 3000 + "broken\n{}")


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(depth):
    for text in ("[" * (depth + 1) + "]" * (depth + 1), '{"a":' * depth + "1" + "}" * depth):
        with pytest.raises(InputError, match="line 1: nested deeper than the limit of 100 levels"):
            read_text_as_requests(text)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "200"])
def test_the_limit_must_be_a_positive_number(limit):
    with pytest.raises(InputError, match="max_megabytes"):
        read(FIXTURES / "notes.md", max_megabytes=limit)


def test_the_readers_load_no_heavy_library():
    code = "import sys, contextbath.readers; print({'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"
