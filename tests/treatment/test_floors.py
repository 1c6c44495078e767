"""The floors on outside corpora, by the outside yardstick. Those for links are in tests/links.

The built-in ranker has seen most of these cases, so this only guards against a fall. benchmarks/held_out.py measures.
"""

import pytest

FLOORS = {
    "handovers": {"probes": 95, "correctionKept": 95, "neverStale": 98, "neededIdentifiers": 80},
    "coding-runs": {"mustKeep": 95, "neededIdentifiers": 85, "neededLines": 60},
    "support-runs": {"mustKeep": 90, "neededIdentifiers": 82},
    "summarised-runs": {"mustKeep": 90},
    "ci-logs": {"mustKeep": 90},
    "rule-updates": {"mustKeep": 92},
    "bookings": {"mustKeep": 98},
    "working-notes": {"mustKeep": 97},
}


@pytest.mark.parametrize("corpus", FLOORS)
def test_floors(yardstick, corpus):
    figures = yardstick(corpus)
    assert figures["overBudget"] == 0
    assert {name: figures[name] for name, floor in FLOORS[corpus].items() if figures[name] < floor} == {}


@pytest.mark.parametrize("corpus", ["coding-runs", "summarised-runs", "ci-logs", "rule-updates"])
def test_the_text_is_mostly_running_input(yardstick, corpus):
    assert yardstick(corpus)["loose"] <= 25


def test_a_small_handover(yardstick):
    figures = yardstick("handovers", share=0.03)
    floors = {"probes": 83, "correctionKept": 80, "neverStale": 96, "neededIdentifiers": 50}
    assert {name: figures[name] for name, floor in floors.items() if figures[name] < floor} == {}
    assert max(figures["loose"], yardstick("handovers")["loose"]) <= 20


@pytest.mark.parametrize(("rival", "lead"), [("recorded", 10), ("mask", 5)])
def test_more_identifiers_than_a_summary_of_equal_size(yardstick, rival, lead):
    ours, theirs = (yardstick("summarised-runs", method)["neededIdentifiers"] for method in ("standard", rival))
    assert ours >= theirs + lead
