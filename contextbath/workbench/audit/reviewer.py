"""The widget in which a person answers the queue. It needs the `lab` extra."""

from html import escape

from contextbath.errors import InputError, require
from contextbath.treatment.render.view import FATE_COLOURS
from contextbath.workbench.audit.review import Review
from contextbath.workbench.markup import error_line, paragraph

_QUESTIONS = {
    "supersedes": "Does the later note replace the earlier?",
    "contradicts": "Do these contradict each other?",
}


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
            self._status.value = error_line(error)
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
        self._status.value = paragraph(f"<small>{progress}</small>")
        if is_over:
            self._card.value = paragraph("<b>The end of the queue.</b>")
            return
        entry = {key: escape(str(value)) for key, value in review.entries[at].items()}
        note = '<div style="padding:6px 10px;margin:6px 0;border-left:4px solid {}"><small>{}</small><br>{}</div>'
        self._card.value = paragraph(
            f"<b>{_QUESTIONS[entry['relation']]}</b>{' (answered before)' * (at in review.answered)}"
            + note.format(FATE_COLOURS["archive"], "Earlier", entry["old"])
            + note.format(FATE_COLOURS["keep"], "Later", entry["new"])
            + f"<small>A {entry['suspicion']} in {entry['case']}: {entry['why']}</small>"
        )
