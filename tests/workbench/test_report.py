import io
from html.parser import HTMLParser

import pytest
from matplotlib.figure import Figure

from contextbath import InputError, Prices, Ruleset, compare, evaluate, plots, report, treat
from contextbath.workbench.simulate.cost import project
from tests.chat import call, user

HOSTILE = r"<script>alert(1)</script><img src=//x> $\frac{ {{ 7*7 }} $"


def tags(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.mark.parametrize(
    "draw", [plots.frontier, plots.spread, plots.tokens, plots.dropped, plots.losses, plots.corrections]
)
def test_a_plot_draws_on_the_axes_it_is_given(evaluation, draw):
    ax = Figure().subplots()
    assert draw(evaluation, ax=ax) is ax
    assert ax.has_data()
    assert "estimate" in ax.get_xlabel() or draw is plots.corrections


def test_a_variant_has_one_colour_everywhere(evaluation):
    curves = {line.get_label(): line for line in plots.frontier(evaluation, ax=Figure().subplots()).lines}
    [dots, *_] = plots.spread(evaluation, Figure().subplots()).lines
    difference = plots.differences(compare(evaluation, "tail", "standard"), Figure().subplots()).lines[-1]
    assert curves["standard"].get_color() == dots.get_color() == difference.get_color() != curves["tail"].get_color()
    assert list(curves["tail"].get_ydata()) == evaluation.frontier().query("variant == 'tail'")["handover"].tolist()


def test_the_report_says_the_result_and_asks_for_nothing(evaluation, tmp_path):
    page = report(evaluation, tmp_path / "r.html", prices=Prices(2, 0.2)).read_text(encoding="utf-8")
    figures = evaluation.summary().loc["standard"]
    assert f"standard removed {figures['reduction']:.0%} of the tokens and kept {figures['handover']:.0%}" in page
    assert "<h1>Use “standard”" in page and "Fewer tokens is not a saving of money" in page
    assert "Your prices" in page and "$" not in page[: page.index("</header>")]
    links = [value for _, attributes in tags(page) for key, value in attributes.items() if key in ("src", "href")]
    assert len(links) > 2
    assert all(link.startswith("data:") for link in links)
    assert report(evaluation, tmp_path / "r.html", prices=Prices(2, 0.2)).read_text(encoding="utf-8") == page


def test_transcript_text_stays_text(tmp_path):
    labels = {"mustKeep": [f"{HOSTILE} lost"], "superseded": [{"old": HOSTILE, "new": HOSTILE, "kind": HOSTILE}]}
    case = {"id": HOSTILE, "request": {"messages": [user(HOSTILE), *call(HOSTILE, HOSTILE)]}, "labels": labels}
    result = evaluate(case, {HOSTILE: "standard"}, tokenizer="estimate")
    page = report(result, tmp_path / "r.html", note=HOSTILE).read_text(encoding="utf-8")
    assert not [tag for tag, attributes in tags(page) if tag == "script" or attributes.get("src") == "//x"]
    assert "&lt;script&gt;" in page
    plots.tokens(result, "tool", ax=Figure().subplots()).figure.savefig(io.BytesIO())


def test_a_report_needs_neither_labels_nor_a_rule_set(tmp_path):
    page = report(evaluate({"context": "A note."}, "tail", tokenizer="estimate"), tmp_path / "r.html").read_text(
        encoding="utf-8"
    )
    assert "label no text as needed" in page


@pytest.mark.parametrize(
    ("after", "prices", "turns"),
    [
        (200, Prices(1), 1),
        (200, Prices(1, 0.1, 1.25), 3),
        (500, Prices(1, 0.1), 9),
        (1000, Prices(1), None),
        (1, Prices(1, 0), None),
    ],
)
def test_turns_until_a_compaction_pays_off(after, prices, turns):
    projection = project(1000, after, prices)
    assert projection.turns_to_pay_off == turns
    full, first, later = projection
    paid = [n for n in range(1, 50) if first + (n - 1) * later <= n * full + 1e-15]
    assert turns is None or paid[0] == turns


def test_a_negative_price_is_refused():
    with pytest.raises(InputError, match="cached price"):
        Prices(1, -1)


def test_the_report_on_an_evaluation_says_when_a_baseline_wins(runs, tmp_path):
    starved = Ruleset.load("standard").extend(name="starved", budget={"tokens": 60, "share": 0.01})
    result = evaluate(runs[:2], [starved, "talk"], tokenizer="estimate", workers=1, case_budgets=False)
    page = report(result, tmp_path / "r.html", least_quality=0).read_text(encoding="utf-8")
    assert "<h1>Use “talk”" in page and "A simple baseline wins" in page and "is about starved (your own rules)" in page
    assert "<h1>No method keeps 100%" in report(result, tmp_path / "r.html", least_quality=1).read_text(
        encoding="utf-8"
    )


def hardly_compacting(request, budget):
    return request.flatten().replace("  ", " ")


def over_budget(request, budget):
    return treat(request, budget=1200)


@pytest.mark.parametrize(("cheat", "budget"), [(hardly_compacting, 10**6), (over_budget, 300)])
def test_a_method_that_keeps_most_by_being_long_is_not_recommended(runs, tmp_path, cheat, budget):
    result = evaluate(runs[:2], [cheat, "talk"], tokenizer="estimate", workers=1, budget=budget)
    assert result.summary()["handover"].idxmax() == cheat.__name__ and result.summary()["reduction"].min() > 0
    assert "<h1>Use “talk”" in report(result, tmp_path / "r.html", least_quality=0.3).read_text(encoding="utf-8")


def test_an_evaluation_without_details_has_a_report(runs, tmp_path):
    result = evaluate(runs[:1], "standard", tokenizer="estimate", workers=1, details=False)
    page = report(result, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<h1>Use “standard”" in page and "Before and after" not in page
