import json
import re
from itertools import pairwise

import pytest

from contextbath import treat
from tests.chat import call, section, user
from tests.treatment.strategies import rules_for


def treated(*calls, budget=None, form="handover"):
    messages = [user("Fix it."), *(message for pair in calls for message in pair)]
    return treat({"messages": messages}, rules_for(form), budget)


def kinds(treatment):
    return {entry.text.strip(): entry.kind for entry in treatment.fragments()}


def test_a_log_folds_by_numbers_and_ids_but_never_by_words():
    lines = [f"2026-01-01 10:00:{n:02} INFO served request {n * 7919:08x} in {n} ms" for n in range(1, 31)]
    lines += ["2026-01-01 10:01:00 INFO dropped request 0000beef1 in 3 ms"]
    text = treated(call("bash", "\n".join(lines), command="./run")).compact_context
    assert f"[×30] {lines[0]}" in text
    assert lines[-1] in text
    assert text.count("served") == 1


def test_each_distinct_error_keeps_its_count():
    lines = [f"2026-01-01 10:00:{n:02} ERROR upstream gave {500 if n % 3 else 503} on try {n}" for n in range(30)]
    text = treated(call("bash", "\n".join(lines), command="./run")).compact_context
    assert re.findall(r"\[×(\d+)\].* gave (\d+)", text) == [("10", "503"), ("20", "500")]


def test_rows_of_a_table_are_data_and_not_noise():
    rows = [f"{n},{n * 3}.50,{n * 7}" for n in range(100, 120)]
    text = treated(call("sql", "\n".join(rows), query="select")).compact_context
    assert all(row in text for row in rows)


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("KeyError: 'total'", "error"),
        ("main.c:3:1: warning: unused variable", "warning"),
        ("  ✗ rejects an empty cart", "error"),
        ("Process exited with code 2", "error"),
        ("12 tests, 0 failures", "output"),
        ("copied error-page.html", "output"),
        ("  ✓ shows the error banner", "similar"),
        (" 45%|████      | 9/20", "noise"),
    ],
)
def test_kinds_of_line(line, kind):
    assert kinds(treated(call("bash", line, command="make")))[line.strip()] == kind


def test_a_failure_outranks_a_long_build():
    words = [f"{a}{b}" for a in "abcdefghijklmnop" for b in ("lib", "core", "util", "net", "db", "ui", "io", "fs")]
    failure = ["Traceback (most recent call last):", '  File "app.py", line 4', "    total(cart)", "TypeError: no cart"]
    log = [*(f"linking {w}" for w in words), *failure, *(f"cleaning {w}" for w in words)]
    text = treated(call("bash", "\n".join(log), command="make"), budget=120).compact_context
    assert "\n".join(f" {line}" for line in failure) in text


def test_the_word_error_in_a_file_is_no_error_and_gutters_go():
    treatment = treated(call("Read", "    41→def f():\n    42→    raise ValueError('error')", file_path="src/a.py"))
    assert kinds(treatment)["raise ValueError('error')"] == "source"
    assert section(treatment.compact_context, "TOOL OUTPUT").endswith(
        "… L41\n def f():\n     raise ValueError('error')"
    )


def test_a_later_read_or_write_outdates_the_earlier_one():
    def read(text, **more):
        return call("Read", text, file_path="app.py", **more)

    assert kinds(treated(read("old = 1"), read("new = 2")))["old = 1"] == "outdated"
    assert (
        kinds(treated(read("old = 1"), call("Write", "ok", file_path="app.py", content="x\ny")))["old = 1"]
        == "outdated"
    )
    assert kinds(treated(read("  1→top = 1"), read(" 90→end = 2", offset=90)))["top = 1"] == "source"
    refused = call("Write", "<tool_use_error>denied</tool_use_error>", file_path="app.py", content="x\ny")
    assert kinds(treated(read("old = 1"), refused))["old = 1"] == "source"
    edit = call("Edit", "ok", file_path="app.py", old_string="retry_limit = 3\n", new_string="retry_limit = 5\n")
    assert kinds(treated(read("retry_limit = 3\nname = 'x'"), edit))["name = 'x'"] == "source"
    assert "outdated" in [entry.kind for entry in treated(read("retry_limit = 3\nname = 'x'"), edit).fragments()]


def test_files_read_and_changed_are_listed():
    calls = call("bash", "x", command="cat docs/a.md"), call("bash", "", command="cat > src/b.py <<EOF\nb = 1\nEOF")
    assert section(treated(*calls).compact_context, "WHERE THINGS STAND") == "- changed: src/b.py\n- read: docs/a.md"
    assert (
        section(treated(*calls, form="briefing").compact_context, "FILES") == "- changed: src/b.py\n- read: docs/a.md"
    )


def test_json_keeps_each_value_with_its_key_and_its_record():
    orders = [{"order": f"ORD{n}77", "note": "plain words " * 6, "parcel": {"code": f"PK{n}99"}} for n in range(12)]
    text = section(treated(call("orders", json.dumps({"orders": orders})), budget=170).compact_context, "TOOL OUTPUT")
    codes = re.findall(r'"code": "PK(\d+)99"', text)
    assert 0 < len(codes) < 12
    assert all(re.search(rf'"order": "ORD{n}77",[^{{]*"parcel": {{"code": "PK{n}99"', text) for n in codes)
    assert (text.count("{"), text.count("[") - 1) == (text.count("}"), text.count("]") - 1)


def test_excerpts_stay_in_order_under_their_call_with_gaps_marked():
    code = "\n".join(
        f"value_{n} = compute({n}) + offset" if n % 20 == 0 else f"# remark {chr(97 + n % 26) * n}" for n in range(90)
    )
    treatment = treated(call("read_file", code, path="calc.py"), budget=110)
    header, *lines = section(treatment.compact_context, "TOOL OUTPUT").split("\n")
    assert treatment.get(header.split()[0]) == code
    places = [code.split("\n").index(line[1:]) if line != "…" else None for line in lines]
    assert None in places
    assert sorted(filter(None, places)) == list(filter(None, places))
    assert all(a is None or b is None or b == a + 1 for a, b in pairwise(places))


def test_bare_lists_take_at_most_fifteen_percent():
    names = "\n".join(f"the quick helper called name_{n}_x is defined around here somewhere" for n in range(900))
    text = treated(call("Read", names, file_path="big.txt"), budget=1000).compact_context
    assert 0 < len(section(text, "NAMES")) + len(section(text, "WHERE THINGS STAND")) <= 0.15 * len(text)


def test_a_repeated_result_is_a_duplicate():
    same = call("bash", "On branch main", command="git status")
    assert treated(same, same).to_dict()["discard"]["duplicates"] == 1
