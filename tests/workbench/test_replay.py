from contextbath import Request, evaluate
from contextbath.cases import Case
from contextbath.treatment.tokens import estimate
from contextbath.workbench.corpora.replay import replay
from tests.chat import agent, call, user

CODE = "def load_rows(path):\n    return parse(path, strict=True)\nunused_name = 1"
BEFORE = [user("Hello! Make the loader lenient."), *call("read", CODE, path="src/io.py")]
AFTER = [*call("edit", "ok", path="src/io.py", old="return parse(path, strict=True)", new="load_rows(brand_new)")]


def cut(messages, *cuts):
    return list(replay(Case("run", Request(messages=messages)), estimate, cuts))


def test_what_later_calls_take_from_before_the_cut_is_needed():
    [case] = cut([*BEFORE, *AFTER], 0.4)
    assert case.request == Request(messages=BEFORE)
    assert case.labels.to_dict() == {
        "mustKeep": ["Make the loader lenient."],
        "neededIdentifiers": ["load_rows", "src/io.py"],
        "neededLines": ["return parse(path, strict=True)"],
    }
    assert case.extra["neededBy"]["load_rows"].startswith("edit src/io.py")


def test_a_long_call_is_shown_where_it_uses_what_was_lost():
    later = call("write", "ok", "c9", force=False, path="tool.py", text="pass\n" * 200 + "rows = load_rows(source)")
    [case] = cut([*BEFORE, *later], len(BEFORE) / (len(BEFORE) + 2))
    shown = case.extra["neededBy"]["load_rows"]
    assert shown.startswith("write tool.py pass") and shown.endswith("rows = load_rows(source)") and len(shown) < 100


def test_several_cuts_are_one_transcript():
    cases = cut([*BEFORE, *AFTER, agent("Done.")], 0.1, 0.4, 0.5, 1.0)
    assert [case.id for case in cases] == ["run@10%", "run@50%", "run"]
    assert {case.extra["transcript"] for case in cases} == {"run"}


def test_the_agents_own_summary_is_a_variant_at_equal_size():
    summary = "The loader in src/io.py must become lenient. " * 3
    messages = [*BEFORE, user(summary) | {"speaker": "summary"}, *AFTER]
    cases = evaluate({"messages": messages}, ["standard", "recorded"], tokenizer="estimate").cases
    at_summary = cases[cases["case"] == "1@summary1"].set_index("variant")
    assert at_summary["budget"].tolist() == [estimate(summary)] * 2
    assert at_summary["needed_identifiers"]["recorded"] == 0.5
    assert (cases["variant"] == "recorded").sum() == 1


def test_notes_have_nothing_to_cut():
    [case] = replay(Case("notes", Request(context="User: Keep the old port open.")), estimate)
    assert (case.id, case.labels.must_keep) == ("notes", ("Keep the old port open.",))
