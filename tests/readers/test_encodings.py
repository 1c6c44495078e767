"""Bytes as they really come: in old encodings, packed, or padded by a crash."""

import importlib
import json
import sys

import pytest

from contextbath.errors import InputError, InputWarning
from contextbath.files import read_text, zstandard
from contextbath.readers import read, stream_cases
from contextbath.readers.jsonstream import CHUNK
from tests.readers.support import FIXTURES, outlines, save, values_of

FILLER = "The export runs each night and writes one file.\n" * 8000
A, B = (json.dumps({"role": "user", "content": text}) + "\n" for text in "AB")


@pytest.mark.parametrize("before", ["", FILLER], ids=["alone", "after much English"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Никогда не удаляйте таблицу заказов."),
        ("cp1251", "\x1b[31mСборка упала\x1b[0m: не найден файл настроек."),
        ("shift_jis", "本番のデータベースを削除しないでください。"),
        ("gbk", "不要删除生产数据库。"),
        ("utf-8", "one stray \x01 and one \0 byte"),
        ("cp1252", "à la carte"),
        ("cp1252", "«Sì» è già così, perché è più"),
        ("cp1252", "¿Qué pasó? ¡Mañana más café!"),
        ("utf-8", "\x1b[31mé\x1b[0m\x08\x07"),
        ("utf-8", "BM is the build machine. 1 +AGE- 2"),
        ("utf-16", "本番"),
        ("utf-32", "é"),
    ],
)
def test_text_comes_back_as_it_was_written(encoding, text, before, tmp_path):
    assert read_text(save(tmp_path / "a", (before + text).encode(encoding))) == before + text


def test_binary_junk_in_a_log_does_not_make_it_binary(tmp_path):
    assert read_text(save(tmp_path / "a", FILLER.encode() + bytes(range(256)) * 9)).startswith(FILLER)


def test_a_few_foreign_bytes_do_not_garble_utf_8(tmp_path):
    text = "Сборка прошла успешно.\n"
    assert read_text(save(tmp_path / "a", text.encode() + "Привет".encode("cp1251"))).startswith(text)


@pytest.mark.parametrize(
    "text",
    [
        "\0" * 9 + A + B,
        A + "\0" * (3 * CHUNK) + B,
        A + B + "\0" * 4096,
        A + A[:20] + "\0" * (3 * CHUNK) + "\n" + B,
        A[:9] + "\0" * 50 + A + B,
        A + A[:20] + "\0" * 50 + A[25:] + B,
    ],
    ids=["first", "between", "last", "after half a line", "in the first line", "inside a line"],
)
def test_the_whole_lines_round_nul_padding_are_read(text, tmp_path):
    with pytest.warns(InputWarning, match="NUL bytes") as caught:
        (request,) = read(save(tmp_path / "a", text))
    assert (request.flatten(), len(caught)) == ("A\nB", 1)


def test_padded_notes(tmp_path):
    with pytest.warns(InputWarning, match="NUL bytes"):
        assert read(save(tmp_path / "a.md", "Use tabs.\n" + "\0" * 99))[0].context == "Use tabs."


def test_a_broken_line_without_padding_is_still_an_error():
    with pytest.raises(InputError, match="line 3"):
        outlines(A + "\0" * 9 + B + A[:20] + "\n" + B)


def test_zstandard_in_a_folder_in_several_frames_and_damaged(tmp_path):
    packed = b"".join(zstandard().compress(line.encode()) for line in (A, B))
    save(tmp_path / "in" / "a.jsonl.zst", packed)
    assert [request.flatten() for request in read(tmp_path / "in")] == ["A\nB"]
    with pytest.raises(InputError, match="Zstandard data is damaged"):
        read(save(tmp_path / "cut.zst", packed[:-5]))


def test_inspects_archive(tmp_path):
    zipfile = importlib.import_module("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
    sample = json.dumps(values_of(FIXTURES / "inspect.json")[0]["samples"][0])
    for name, entry in (("run.eval", "samples/1_epoch_1.json"), ("sheet.xlsx", "xl/workbook.xml")):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_ZSTANDARD) as archive:
            archive.writestr("header.json", "{}")
            archive.writestr(entry, sample)
    with pytest.warns(InputWarning, match="passed over 1 file.*sheet"):
        assert read(tmp_path) == read(FIXTURES / "inspect.json")
    with pytest.raises(InputError, match="zip data is damaged"):
        read(save(tmp_path / "cut.eval", (tmp_path / "run.eval").read_bytes()[:-30]))


def test_a_folder_with_a_file_for_each_event_is_one_transcript(tmp_path):
    for number, event in enumerate(values_of(FIXTURES / "openhands-v1.jsonl"), 8):
        save(tmp_path / "run" / "events" / f"event-{number}-ab12.json", json.dumps(event, indent=2))
    (case,) = stream_cases([tmp_path])
    assert (case.id, [case.request]) == ("run/events", read(FIXTURES / "openhands-v1.jsonl"))
