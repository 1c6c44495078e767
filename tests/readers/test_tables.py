"""CSV, Parquet and DataFrames."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest

from contextbath.errors import InputError, InputWarning
from contextbath.readers import read, stream_cases
from tests.readers.support import FIXTURES, as_lines, outline, outlines, save, values_of

pytestmark = pytest.mark.filterwarnings("error::contextbath.errors.InputWarning")
HEADER = ["conversation", "role", "content"]
ROWS = [["7", "user", 'Sum "a", b;\nthen c.'], ["7", "assistant", "NA"], ["8", "user", "  007"]]
EXPECTED = [['person: Sum "a", b;\nthen c.', "agent: NA"], ["person:   007"]]
CHATS = [[{"role": role, "content": text} for chat, role, text in ROWS if chat == name] for name in "78"]
ODD, NAMED = ["ticket", "who", "said"], {"conversation": "ticket", "role": "who", "content": "said"}


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def read_all(source, **options):
    return [outline(request) for request in read(source, **options)]


@pytest.fixture(params=["frame", "csv", "parquet", "packed parquet"])
def saved(request, tmp_path):
    def save_as(frame):
        if request.param == "frame":
            return frame
        data = frame.to_csv() if request.param == "csv" else frame.to_parquet()
        name = "a.csv" if request.param == "csv" else "a"
        return save(tmp_path / name, gzip.compress(data) if "packed" in request.param else data)

    return save_as


def test_a_row_for_each_message(saved):
    assert read_all(saved(pd.DataFrame(ROWS, columns=HEADER))) == EXPECTED
    assert read_all(saved(pd.DataFrame(ROWS, columns=ODD).set_index("ticket")), columns=NAMED) == EXPECTED


def test_a_row_for_each_conversation(saved):
    frame = pd.DataFrame({"conversation_id": ["x", "y"], "conversation": CHATS})
    assert read_all(saved(frame)) == EXPECTED
    assert [case.id[-2:] for case in stream_cases(saved(frame))] == ["#x", "#y"]
    assert read_all(saved(pd.DataFrame({"log": list(map(json.dumps, CHATS))})), columns={"messages": "log"}) == EXPECTED


def test_a_conversation_saved_as_text_is_read_as_notes(saved):
    text = "User: Go.\nAgent: Gone."
    assert [request.context for request in read(saved(pd.DataFrame({"id": [1], "transcript": [text]})))] == [text]


def test_a_row_for_each_exchange_or_request(saved):
    frame = pd.DataFrame({"prompt": ["A?", "B?"], "response": ["A.", None]})
    assert read_all(saved(frame)) == [["person: A?", "agent: A."], ["person: B?"]]
    assert read_all(saved(frame.assign(conversation=1))) == [["person: A?", "agent: A.", "person: B?"]]
    requests = read(saved(frame), columns={"context": "prompt", "goal": "response"})
    assert [(request.goal, request.context) for request in requests] == [("A.", "A?"), ("", "B?")]


def test_rows_are_grouped_and_put_in_order(saved):
    times = pd.to_datetime(["2026-01-05 09:00", "2026-01-05 10:00", "2026-01-05 09:30"])
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(created_at=times).iloc[[1, 2, 0]]
    assert read_all(saved(frame)) == EXPECTED


def test_calls_and_gaps_survive_any_container(saved):
    assert read(saved(pd.read_csv(FIXTURES / "table.csv"))) == read(FIXTURES / "table.csv")


def test_spans_saved_as_a_table(saved):
    observations = values_of(FIXTURES / "langfuse.json")[0]["observations"]
    frame = pd.DataFrame([row for row in observations if row["type"] == "GENERATION"])
    assert read(saved(frame)) == read(FIXTURES / "langfuse.json")


@pytest.mark.parametrize(
    "text",
    [
        *(as_csv([HEADER, *ROWS], separator) for separator in ";\t|"),
        f"```csv\n{as_csv([HEADER, *ROWS])}```\n",
        "sep=;\n" + as_csv([HEADER, *ROWS], ";"),
        as_csv([["Support chats", "", ""], [], HEADER, ROWS[0], ["", "", ""], HEADER, *ROWS[1:]]),
        as_csv([["Conversation ID ", "Sender", "TEXT", ""], *([*row, ""] for row in ROWS)]),
        as_csv([HEADER, ROWS[0], ["", " Bot ", "NA"], ["8.0", "Customer", "  007"]]),
    ],
    ids=["semicolons", "tabs", "bars", "fenced", "sep line", "titles and gaps", "other names", "merged cells"],
)
def test_a_table_as_people_save_it(text, tmp_path):
    assert read_all(save(tmp_path / "a.csv", text.encode("utf-16"))) == EXPECTED


def test_json_rows_are_grouped_too(tmp_path):
    assert len(outlines([{"run_id": number, **CHATS[1][0]} for number in range(2)])) == 1
    assert outlines([dict(zip(HEADER, row, strict=True)) for row in ROWS]) == EXPECTED
    save(tmp_path / "a.jsonl", as_lines(dict(zip(ODD, row, strict=True)) for row in ROWS))
    assert read_all(tmp_path, columns=NAMED) == EXPECTED


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("role,content\nuser,Yes, please\n", None, "line 2: 3 cells under 2 headings"),
        ('role,content\nuser,Hi\nuser,"Open\nuser,More\n', None, "line 3: broken CSV"),
        ("role,content\nuser,Hi\nAnna,Hello\n", None, "line 3: role: unknown role 'Anna'"),
        ("role,text,body\nuser,A,B\n", None, "could be in any of the columns 'text', 'body'"),
        ("role,content,content\nuser,A,B\n", None, "could be in any of the columns"),
        ("role,content\nuser,Hi\n", {"content": "said"}, "no column 'said'.*'role', 'content'"),
        ("role,content\nuser,Hi\n", {"rol": "role"}, "did you mean 'role'"),
        ("role,content,at\nuser,A,1/2/26\nuser,B,2/1/26\n", {"order": "at"}, "line 2: at: '1/2/26' is neither"),
        ('id,messages\n1,"[{""role"": ""us"\n', None, "line 2: messages: broken JSON"),
        ("id,messages\n1,See above\n", None, "line 2: messages: expected a list"),
        ("role,content\n", None, "no text"),
    ],
    ids=range(11),
)
def test_an_unclear_table_is_refused_with_the_cause(text, columns, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / "a.csv", text), columns=columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_csv([ODD, *ROWS]), r"read as notes, since its columns \('ticket', 'who', 'said'\)"),
        (as_csv([["conversation", *ODD[1:]], *ROWS]), "read as notes"),
        (f"role,content,note\nuser,Hi,{'More to say. ' * 20}\n", "was not read, most of it under note"),
        (as_csv([["ticket", *HEADER[1:]], *ROWS]), "read as one conversation; if 'ticket' tells"),
        ("role,content,time\nuser,A,2/1/26\nuser,B,1/2/26\n", "read in the table's order"),
    ],
    ids=range(5),
)
def test_a_doubtful_table_is_read_with_a_warning(text, message, tmp_path):
    with pytest.warns(InputWarning, match=message):
        assert len(read(save(tmp_path / "a.csv", text))) == 1


@pytest.mark.parametrize(
    "text", ["Messages, calls\nBoth count.", "Ours:\nrole,content\nuser,Hi", "|role|text|", "PAR1"]
)
def test_notes_that_resemble_a_table_stay_notes(text, tmp_path):
    assert read(save(tmp_path / "a.md", text))[0].context == text


def test_text_without_the_named_columns_is_not_taken_for_notes_in_silence(tmp_path):
    with pytest.warns(InputWarning, match="read as notes"):
        read(save(tmp_path / "a", as_csv([ODD, *ROWS])), columns=NAMED | {"content": "typo"})


def test_a_frame_or_parquet_that_is_no_transcript(tmp_path):
    frame = pd.DataFrame(ROWS, columns=ODD)
    with pytest.raises(InputError, match=r"DataFrame: its columns \('ticket', 'who', 'said'\).*columns="):
        read(frame)
    with pytest.raises(InputError, match="Parquet data is damaged"):
        read(save(tmp_path / "cut.parquet", frame.to_parquet()[:-9]))
    save(tmp_path / "in" / "scores.parquet", frame.to_parquet())
    save(tmp_path / "in" / "chats.csv", as_csv([HEADER, *ROWS]))
    with pytest.warns(InputWarning, match=r"passed over 1 file.*scores\.parquet"):
        assert read_all(tmp_path / "in") == EXPECTED
