"""The main job on the bundled sessions."""

from pathlib import Path
from typing import Any

from contextbath.files import PathLike
from contextbath.workbench.corpora.bundle import bundled
from contextbath.workbench.present.reporting import report
from contextbath.workbench.simulate.run import simulate
from contextbath.workbench.simulate.simulation import Simulation

# They are shorter than many real sessions, so the grid is lower than the default.
THRESHOLDS, BUDGETS = (20_000, 40_000, 80_000), (2_000, 8_000)
# An outage needs no knowledge of code to follow.
SHOWN = "checkout-incident.jsonl.gz"


def demo(out: PathLike, **options: Any) -> tuple[Simulation, Path]:
    simulation = simulate(bundled("sessions"), thresholds=THRESHOLDS, budgets=BUDGETS, **options)
    case = SHOWN if SHOWN in set(simulation.compactions["transcript"]) else None
    return simulation, report(simulation, out, case=case)
