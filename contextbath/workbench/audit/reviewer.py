"""The widget in which a person answers the queue. It needs the `lab` extra."""

from importlib.resources import files
from typing import Any

from contextbath.errors import require
from contextbath.values import Json
from contextbath.workbench.audit.desk import Desk
from contextbath.workbench.audit.review import Review


def widget_for(review: Review) -> Any:
    """Views travel as messages and not as the widget's state, so a notebook never stores a card that looks alive."""
    folder = files("contextbath.workbench.audit")
    assets = {"_esm": "reviewer.js", "_css": "reviewer.css"}
    members = {key: (folder / name).read_text(encoding="utf-8") for key, name in assets.items()}
    members["__repr__"] = lambda _: "<The reviewer. Run this cell in JupyterLab to use it.>"  # type: ignore[assignment]
    widget, desk = type("Reviewer", (require("anywidget", "lab").AnyWidget,), members)(), Desk(review)

    def reply(_: object, message: Json, __: object) -> None:
        widget.send(desk.act(message["action"], message.get("value"), message.get("turn")))

    widget.on_msg(reply)
    return widget
