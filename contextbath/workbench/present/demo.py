"""The main job on the bundled corpora."""

from pathlib import Path
from typing import Any

from contextbath.files import PathLike
from contextbath.workbench.corpora.bundle import bundled
from contextbath.workbench.measure.evaluation import Evaluation
from contextbath.workbench.measure.run import evaluate
from contextbath.workbench.present.reporting import report
from contextbath.workbench.simulate.cost import Prices

NOTE = (
    "These figures come from the cases bundled with contextbath, which are model-written and model-labelled. "
    "Corrections are scored on a separate test split of short notes and chats."
)


def demo(out: PathLike, prices: Prices | None, **options: Any) -> tuple[Evaluation, Evaluation, Path]:
    """The evaluations of the agent runs and of the corrections, and the report on both."""
    runs = evaluate(bundled("agent-runs.jsonl"), sweep=True, **options)
    corrections = evaluate([bundled("example.jsonl"), bundled("corrections/test")], ["standard", "keyword"], **options)
    return runs, corrections, report(runs, out, prices=prices, corrections=corrections, note=NOTE)
