"""The floors for links on outside corpora, by the outside yardstick.

The weights were fitted on `rule-updates` and `bookings` too. benchmarks/link_weights.py gives their held-out figures.
"""

import pytest

FLOORS = {
    ("working-notes", "correctionRecall"): (65, 75),
    ("working-notes", "correctionPrecision"): (80, 82),
    ("working-notes", "retiredRecall"): (40, 50),
    ("working-notes", "retiredPrecision"): (95, 95),
    ("working-notes", "contradictionRecall"): (60, 70),
    ("working-notes", "contradictionPrecision"): (80, 80),
    ("rule-updates", "correctionRecall"): (70, 75),
    ("bookings", "correctionRecall"): (50, 55),
    ("working-notes", "mustKeep"): (97, 97),
    ("rule-updates", "mustKeep"): (92, 92),
    ("bookings", "mustKeep"): (98, 98),
}
RULES = ("standard", "semantic")


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(("corpus", "figure"), FLOORS)
def test_floors(yardstick, corpus, figure, rules):
    assert yardstick(corpus, rules)[figure] >= FLOORS[corpus, figure][RULES.index(rules)]
