"""The notebook widgets: the reviewer and the live panel. They need the `lab` extra."""

from collections.abc import Iterable
from html import escape
from typing import Any

from contextbath.errors import InputError, require
from contextbath.files import PathLike
from contextbath.readers import read_text_as_requests
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import tokens
from contextbath.treatment.api import treat
from contextbath.treatment.render.view import FATE_COLOURS
from contextbath.workbench.review import Review

_QUESTIONS = {
    "supersedes": "Does the later note replace the earlier?",
    "contradicts": "Do these contradict each other?",
}
_SMALLEST_BUDGET = 20


def _text(markup: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore" style="font-size:15px;line-height:1.5">{markup}</div>'


def _error(error: InputError) -> str:
    return _text(f'<b style="color:{FATE_COLOURS["discard"]}">{escape(str(error))}</b>')


class Reviewer:
    def __init__(self, review: Review) -> None:
        widgets = require("ipywidgets", "lab")
        self._review, self._at = review, -1
        self._card, self._status = widgets.HTML(), widgets.HTML()
        actions = {
            "Confirm": lambda: self._answer(True),
            "Reject": lambda: self._answer(False),
            "Skip": self._advance,
            "Back": lambda: self._show(max(0, self._at - 1)),
        }
        styles = {"Confirm": "primary", "Reject": "warning"}
        self._buttons = [widgets.Button(description=name, button_style=styles.get(name, "")) for name in actions]
        for button, action in zip(self._buttons, actions.values(), strict=True):
            button.on_click(lambda _, action=action: action())
        self.widget = widgets.VBox([widgets.HBox(self._buttons), self._status, self._card])
        self._advance()

    def _answer(self, is_linked: bool) -> None:
        try:
            self._review.answer(self._at, is_linked)
        except InputError as error:
            self._status.value = _error(error)
        else:
            self._advance()

    def _advance(self) -> None:
        size = len(self._review.entries)
        self._show(next((at for at in range(self._at + 1, size) if at not in self._review.answered), size))

    def _show(self, at: int) -> None:
        self._at, review = at, self._review
        is_over = at >= len(review.entries)
        for button in self._buttons[:3]:
            button.disabled = is_over
        progress = f"{len(review.answered)} of {len(review.entries)} answered, saved in {escape(review.path.name)}"
        self._status.value = _text(f"<small>{progress}</small>")
        if is_over:
            self._card.value = _text("<b>The end of the queue.</b>")
            return
        entry = {key: escape(str(value)) for key, value in review.entries[at].items()}
        note = '<div style="padding:6px 10px;margin:6px 0;border-left:4px solid {}"><small>{}</small><br>{}</div>'
        self._card.value = _text(
            f"<b>{_QUESTIONS[entry['relation']]}</b>{' (answered before)' * (at in review.answered)}"
            + note.format(FATE_COLOURS["archive"], "Earlier", entry["old"])
            + note.format(FATE_COLOURS["keep"], "Later", entry["new"])
            + f"<small>A {entry['suspicion']} in {entry['case']}: {entry['why']}</small>"
        )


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
            view.value = "".join(_text(escape(warning)) for warning in treatment.warnings) + treatment._repr_html_()
        except InputError as error:
            view.value = _error(error) if box.value.strip() else ""

    show(True)
    box.observe(lambda _: show(True), "value")
    for control in (choice, slider):
        control.observe(lambda _: show(False), "value")
    return widgets.VBox([box, widgets.HBox([choice, slider]), view])
