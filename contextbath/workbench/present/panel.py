"""The live panel: two variants side by side on one context. It needs the `lab` extra."""

import os
import re
import warnings
from html import escape
from typing import Any

from contextbath.cases import Case
from contextbath.errors import InputError, InputWarning, require
from contextbath.files import PathLike
from contextbath.readers import read_text_as_requests, stream_cases
from contextbath.treatment import tokens
from contextbath.workbench.markup import error_line, paragraph
from contextbath.workbench.present.pair import Pair
from contextbath.workbench.variants.resolve import Specs, Variant, resolve

_BASELINES = ("talk", "mask", "tail")
_SMALLEST_BUDGET, _USUAL_BUDGET = 20, 2000
_LOG_NAME = re.compile(r"\S+\.(?:jsonl?|traj|gz|zst|csv|parquet|md|txt)")


def panel(text: PathLike = "", rules: Specs = ("standard", "talk", "keyword"), tokenizer: str | None = None) -> Any:
    """A live view of two variants. `text` is notes, a request, a transcript, or the path of a file that holds one.

    `rules` are the variants to choose from, as for `evaluate`, and the first two are shown. The baselines are added.
    """
    counted_with = tokenizer or tokens.default_tokenizer()
    tokens.counter(counted_with)
    given = resolve(rules)
    added = [baseline for baseline in resolve(_BASELINES) if baseline.name not in {own.name for own in given}]
    return _Panel(os.fspath(text), [*given, *added], counted_with).widget


class _Panel:
    def __init__(self, text: str, variants: list[Variant], tokenizer: str) -> None:
        widgets = require("ipywidgets", "lab")
        self._variants, self._tokenizer = {variant.name: variant for variant in variants}, tokenizer
        self._cases: list[Case] = []
        self._pair: Pair | None = None
        self._remarks, self._is_resetting = "", False
        hint = "Paste a context, or the path of a session file"
        self._box = widgets.Textarea(text, placeholder=hint, rows=4, layout={"width": "99%"}, continuous_update=False)
        self._sides = [
            widgets.Dropdown(options=list(self._variants), index=at, description=side, layout={"width": "230px"})
            for at, side in enumerate(("Left", "Right"))
        ]
        self._budget = widgets.IntSlider(
            min=_SMALLEST_BUDGET, description="Budget", continuous_update=False, layout={"flex": "1 1 300px"}
        )
        self._choice = widgets.Dropdown(description="Transcript", layout={"width": "99%", "display": "none"})
        self._view = widgets.HTML()
        controls = widgets.HBox([*self._sides, self._budget, self._choice], layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox([self._box, controls, self._view])
        self._read()
        self._box.observe(lambda _: self._read(), "value")
        self._choice.observe(lambda _: None if self._is_resetting else self._open(), "index")
        for control in (*self._sides, self._budget):
            control.observe(lambda _: None if self._is_resetting else self._show(), "value")

    def _read(self) -> None:
        self._pair, self._cases, self._view.value = None, [], ""
        with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
            try:
                self._cases = _cases_in(self._box.value)
            except InputError as error:
                self._view.value = error_line(error)
        self._remarks = "".join(paragraph(escape(str(warning.message))) for warning in caught or ())
        self._is_resetting = True
        self._choice.options = [case.id for case in self._cases]
        self._choice.index = 0 if self._cases else None
        self._choice.layout.display = None if len(self._cases) > 1 else "none"
        self._is_resetting = False
        if self._cases:
            self._open()

    def _open(self) -> None:
        self._pair = Pair(self._cases[self._choice.index], self._tokenizer)
        size = self._pair.tokens
        self._is_resetting = True
        self._budget.max = max(2 * _SMALLEST_BUDGET, 2 * size if size < 500 else size)
        self._budget.value = min(self._budget.max // 2, _USUAL_BUDGET)
        self._is_resetting = False
        self._show()

    def _show(self) -> None:
        if self._pair:
            chosen = [self._variants[side.value] for side in self._sides]
            self._view.value = self._remarks + self._pair.page(chosen, self._budget.value)


def _cases_in(text: str) -> list[Case]:
    """One line that names a file is that file. So is a mistyped name of a log, which would else pass for a note."""
    line = text.strip().strip("\"'")
    if not line:
        return []
    is_there = "\n" not in line and os.path.isfile(os.path.expanduser(line))  # noqa: PTH111, PTH113 (never raise)
    is_folder = os.sep in line and "\n" not in line and os.path.isdir(os.path.expanduser(line))  # noqa: PTH111, PTH112
    if is_there or is_folder or _LOG_NAME.fullmatch(line):
        return list(stream_cases([line]))
    return [Case(str(number), request) for number, request in enumerate(read_text_as_requests(text), 1)]
