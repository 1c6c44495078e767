import pytest

from contextbath import evaluate, plots, report
from contextbath.workbench.variants.resolve import KNOWN_VARIANTS
from tests.chat import agent, call, user

CHAT = [
    {"role": "system", "content": "Be brief."},
    user("Move the export to Parquet, and keep the old schedule."),
    *call("bash", "3 passed", command="pytest"),
    user("<system-reminder>Mind the list.</system-reminder>"),
    agent("The tests pass."),
    user("Ship it.") | {"speaker": "person"},
]


def talked(request, budget=None, tokenizer="estimate"):
    result = evaluate({"id": "x", "request": request, "labels": {}}, "talk", budget=budget, tokenizer=tokenizer)
    assert not result.cases[["failed", "over_budget"]].any(axis=None)
    return result.text("x")


def test_talk_is_the_dialogue_alone():
    assert talked({"messages": CHAT}) == f"{CHAT[1]['content']}\nThe tests pass.\nShip it."


def test_the_first_message_gets_a_quarter_and_the_end_the_rest():
    assert talked({"messages": CHAT}, 8) == "Move the \nhe tests pass.\nShip it."


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        ({"goal": "Ship.", "context": "Use polars.", "toolResults": "3 passed"}, "Ship.\nUse polars."),
        ({"toolResults": "3 passed"}, ""),
        ({"messages": [CHAT[0], *call("bash", "3 passed", command="pytest")]}, ""),
    ],
)
def test_talk_needs_no_dialogue(request_, text):
    assert talked(request_, 100) == text


@pytest.mark.parametrize("tokenizer", ["estimate", "o200k_base"])
@pytest.mark.parametrize("budget", [1, 3, 7, 40])
def test_talk_keeps_to_any_budget(budget, tokenizer):
    text = talked({"messages": [user("輸出を移す🙂" * 60), agent("完了しました。" * 60)]}, budget, tokenizer)
    assert text.endswith("。") or budget == 1


def test_talk_has_its_own_colour_and_a_description(evaluation, tmp_path):
    assert [plots.colour(name) for name in KNOWN_VARIANTS].count(plots.colour("talk")) == 1
    assert "talk (the dialogue alone)" in report(evaluation, tmp_path / "r.html").read_text(encoding="utf-8")
