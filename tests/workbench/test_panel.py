import json
import sys
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

import contextbath
from contextbath import plots
from contextbath.workbench.running.progress import progress_bar

SESSION = contextbath.bundled("samples/claude-code-billing.jsonl")


def opened(*arguments):
    box, controls, view = contextbath.panel(*arguments, tokenizer="estimate").children
    left, right, budget, transcript = controls.children
    return SimpleNamespace(box=box, left=left, right=right, budget=budget, transcript=transcript, view=view)


def test_both_sides_follow_the_controls():
    panel = opened()
    panel.box.value = "\n".join(f"Found that shard {number} is healthy." for number in range(40))
    panel.budget.value = 30
    assert "standard: 317 → 2" in panel.view.value and "talk: 317 → 30" in panel.view.value
    panel.left.value, panel.right.value = "keyword", "mask"
    assert 0 < panel.view.value.index("keyword: 317") < panel.view.value.index("mask: 317")
    panel.box.value = '{"gaol": "<i>"}'
    panel.budget.value = 40
    assert "did you mean" in panel.view.value and "317" not in panel.view.value


@pytest.mark.parametrize("given", [SESSION, str(SESSION), f' "{SESSION}"\n'])
def test_a_session_file_gives_the_figures_of_evaluate(given):
    panel = opened(given)
    panel.budget.value = 300
    figures = contextbath.evaluate(SESSION, ["standard", "talk"], budget=300, cuts=[1], tokenizer="estimate", workers=1)
    for row in figures.cases.itertuples():
        assert f"{row.variant}: {row.tokens_before:,} → {row.tokens_after:,} tokens" in panel.view.value
        assert f"it keeps {row.handover:.0%}" in panel.view.value


def test_a_mistyped_path_is_not_taken_for_a_note(tmp_path):
    assert "sesion.jsonl" in (shown := opened(tmp_path / "sesion.jsonl").view.value) and "→" not in shown


def test_one_of_several_transcripts_can_be_chosen(tmp_path):
    chats = [{"messages": [{"role": "user", "content": f"Repaint the {thing} today."}]} for thing in ("door", "gate")]
    (path := tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, chats)), encoding="utf-8")
    panel = opened(path)
    assert "door" in panel.view.value and panel.transcript.layout.display is None
    panel.transcript.index = 1
    assert "gate" in panel.view.value and "door" not in panel.view.value


def test_a_variant_that_raises_shows_its_error_beside_the_other():
    def broken(request, budget):
        raise RuntimeError("the <model> is away")

    shown = opened("We chose Redis.", [broken]).view.value
    assert "broken failed: RuntimeError: the &lt;model&gt; is away" in shown and "talk: 4 → 4" in shown


def test_a_baselines_text_is_masked_and_stays_text():
    key = "ghp_" + "a1B2" * 9
    shown = opened(f"Use <script>x</script> with {key} now.", ["talk", "tail"]).view.value
    assert "&lt;script&gt;" in shown and "<script>" not in shown and key not in shown


@pytest.mark.parametrize(("shell", "stream"), [(SimpleNamespace(kernel=object()), "out"), (None, "err")])
def test_progress_stays_off_stderr_in_a_notebook_only(shell, stream, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    progress_bar("cases", True, 3).close()
    assert [name for name, text in capsys.readouterr()._asdict().items() if text] == [stream]


def test_the_bars_of_omissions_add_up_to_what_handover_lacks():
    evaluation = contextbath.evaluate(SESSION.parent, ["talk", "mask"], budget=200, tokenizer="estimate", workers=1)
    bars = plots.omissions(evaluation, Figure().subplots()).containers
    lengths = [sum(bar.get_width() for bar in row) for row in zip(*bars, strict=True)]
    assert lengths == pytest.approx(list(100 - 100 * evaluation.summary()["handover"]))


def test_a_chart_with_nothing_to_score_says_so():
    notes = contextbath.evaluate({"context": "We chose Redis."}, "talk", tokenizer="estimate", workers=1)
    for draw in (plots.frontier, plots.omissions):
        assert "conversation" in draw(notes, ax=Figure().subplots()).texts[0].get_text()
    with pytest.raises(contextbath.InputError, match="no labels for probes"):
        plots.frontier(notes, "probes")
