"""What the panel shows: each variant's text for one context, what it left out, and its reasons."""

import functools
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from contextbath.cases import Case
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.treatment.api import treat
from contextbath.treatment.redact import redact
from contextbath.treatment.render import view
from contextbath.workbench.corpora.replay import replay
from contextbath.workbench.measure.fairness import Wording
from contextbath.workbench.measure.handover import Handover
from contextbath.workbench.variants.resolve import Variant

_PARTS = {"said": "The person said", "reported": "The agent reported", "standing": "How things stand"}
_MOST_OMISSIONS, _LONGEST_QUOTE, _REMEMBERED = 5, 300, 8


class _Column(NamedTuple):
    """The markup of one variant."""

    result: str
    omissions: str = ""
    reasons: str = ""


class Pair:
    def __init__(self, case: Case, tokenizer: str) -> None:
        self._tokenizer, self._count = tokenizer, tokens.counter(tokenizer)
        # As in `evaluate`, the context starts at the agent's last summary.
        self._case = case = next(replay(case, self._count, [1])) if case.labels is None else case
        self._handover = Handover(case.request, {})
        self.tokens = self._count(case.request.flatten())
        # Choosing another variant on one side does not run the other side again.
        self._column = functools.lru_cache(_REMEMBERED)(self._new_column)

    def page(self, variants: Sequence[Variant], budget: int) -> str:
        names = [variant.name for variant in variants]
        results, omissions, reasons = zip(*(self._column(variant, budget) for variant in variants), strict=True)
        rows = (
            ("{}", results, ""),
            ("The costliest things that {} left out", omissions, "Nothing."),
            ("What {} did with each line", reasons, "Only a rule set gives reasons."),
        )
        shown = (
            view.panes(
                [(title.format(name), cell or view.remark(blank)) for name, cell in zip(names, cells, strict=True)]
            )
            for title, cells, blank in rows
            if any(cells)
        )
        return view.framed("".join(shown))

    def _new_column(self, variant: Variant, budget: int) -> _Column:
        try:
            text, remarks, reasons = self._run(variant, budget)
        except Exception as error:  # a widget's callback would hide it
            failure = view.remark(redact(f"{variant.name} failed: {type(error).__name__}: {error}"))
            return _Column(failure, view.remark("It failed."))
        missed = sorted(self._handover.omissions(text), key=attrgetter("weight"), reverse=True)
        figures = [f"{variant.name}: {view.change(self.tokens, self._count(text), self._tokenizer)}."]
        if (figure := self._handover.figure(missed)) is not None:
            figures.append(f"Handover: it keeps {figure:.0%} of what a successor must know.")
        omissions = (
            view.remark(f"{_PARTS[point.part]}: {point.quotes[0][:_LONGEST_QUOTE]}")
            for point in missed[:_MOST_OMISSIONS]
        )
        return _Column(
            "".join(map(view.remark, [*figures, *remarks])) + view.verbatim(text), "".join(omissions), reasons
        )

    def _run(self, variant: Variant, budget: int) -> tuple[str, Sequence[str], str]:
        """The compact text, any warnings, and the markup of the reasons."""
        if isinstance(variant.method, Ruleset):
            treatment = treat(self._case.request, variant.method, budget, self._tokenizer)
            reasons = view.fates(list(treatment.fragments()), treatment.rules)
            return treatment.compact_context, treatment.warnings, reasons
        text = variant.method(self._case, budget, self._count)
        if text is None:
            return "", ["It does not apply to this context."], ""
        remarks = [f"It is over the budget of {budget:,}."] * (self._count(text) > budget)
        if not variant.is_extractive and Wording(self._case.request.flatten()).is_paraphrased_in(text):
            remarks.append("It is unfairly scored: it mostly paraphrases, and the figure looks for quotes.")
        return redact(text), remarks, ""
