"""The live panel. It needs the `lab` extra."""

from collections.abc import Iterable
from html import escape
from typing import Any

from contextbath.errors import InputError, require
from contextbath.files import PathLike
from contextbath.readers import read_text_as_requests
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.treatment.api import treat
from contextbath.workbench.markup import error_line, paragraph

_SMALLEST_BUDGET = 20


def panel(
    text: str = "", rules: Iterable[PathLike | Ruleset] = ("standard", "keyword"), tokenizer: str | None = None
) -> Any:
    """A live view: paste notes, a request or a transcript, pick the rules and drag the budget."""
    widgets = require("ipywidgets", "lab")
    counted_with = tokenizer or tokens.default_tokenizer()
    choices = [(found.name, found) for found in map(Ruleset.load, rules)]
    box = widgets.Textarea(
        text, placeholder="Paste a context", rows=6, layout={"width": "99%"}, continuous_update=False
    )
    choice = widgets.Dropdown(options=choices, description="Rules")
    slider = widgets.IntSlider(
        min=_SMALLEST_BUDGET, description="Budget", continuous_update=False, layout={"width": "60%"}
    )
    view = widgets.HTML()

    def show(is_new_text: bool) -> None:
        try:
            request = read_text_as_requests(box.value)[0]
            if is_new_text:
                size = tokens.counter(counted_with)(request.flatten())
                slider.max = max(2 * _SMALLEST_BUDGET, 2 * size if size < 500 else size)
                slider.value = slider.max // 2
            treatment = treat(request, choice.value, slider.value, counted_with)
            view.value = "".join(paragraph(escape(warning)) for warning in treatment.warnings) + treatment._repr_html_()
        except InputError as error:
            view.value = error_line(error) if box.value.strip() else ""

    show(True)
    box.observe(lambda _: show(True), "value")
    for control in (choice, slider):
        control.observe(lambda _: show(False), "value")
    return widgets.VBox([box, widgets.HBox([choice, slider]), view])
