"""Compact an LLM agent's context without an LLM, and measure what that saves and loses.

The names in `__all__` are the public API. Every module under this package is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from contextbath.adapters import for_langchain, for_openai_agents, for_pydantic_ai
from contextbath.errors import InputError, InputWarning
from contextbath.readers import read
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.session.api import Session
from contextbath.treatment.api import Treatment, treat
from contextbath.version import __version__

if TYPE_CHECKING:
    from contextbath.workbench.audit.auditing import audit
    from contextbath.workbench.corpora.bundle import bundled
    from contextbath.workbench.measure.comparison import ablate, compare
    from contextbath.workbench.measure.evaluation import Evaluation
    from contextbath.workbench.measure.run import evaluate
    from contextbath.workbench.present import plots
    from contextbath.workbench.present.notebook import notebook_style
    from contextbath.workbench.present.panel import panel
    from contextbath.workbench.present.reporting import report
    from contextbath.workbench.simulate.cost import Prices
    from contextbath.workbench.simulate.run import simulate
    from contextbath.workbench.tune.tuning import tune

__all__ = [
    "Evaluation",
    "InputError",
    "InputWarning",
    "Prices",
    "Request",
    "Ruleset",
    "Session",
    "Treatment",
    "__version__",
    "ablate",
    "audit",
    "bundled",
    "compare",
    "evaluate",
    "for_langchain",
    "for_openai_agents",
    "for_pydantic_ai",
    "notebook_style",
    "panel",
    "plots",
    "read",
    "report",
    "simulate",
    "treat",
    "tune",
]

# The workbench loads on first use, so that an agent that only treats never loads pandas or matplotlib.
_WORKBENCH_MODULES = {
    "Evaluation": "measure.evaluation",
    "Prices": "simulate.cost",
    "ablate": "measure.comparison",
    "audit": "audit.auditing",
    "bundled": "corpora.bundle",
    "compare": "measure.comparison",
    "evaluate": "measure.run",
    "notebook_style": "present.notebook",
    "panel": "present.panel",
    "plots": "present.plots",
    "report": "present.reporting",
    "simulate": "simulate.run",
    "tune": "tune.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _WORKBENCH_MODULES:
        raise AttributeError(f"module 'contextbath' has no attribute {name!r}")
    module = importlib.import_module(f"contextbath.workbench.{_WORKBENCH_MODULES[name]}")
    return module if name == "plots" else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
