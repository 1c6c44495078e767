"""What both kinds of report are built from."""

import base64
import io
from collections.abc import Callable, Container, Sequence

import matplotlib
from matplotlib.figure import Figure

from contextbath.values import Json
from contextbath.workbench.corpora.quotes import holds, squeeze
from contextbath.workbench.passages import Passage, clipped

MOST_STALE, MOST_LOSSES = 4, 6
_DESCRIPTIONS = {
    "standard": "contextbath's built-in rules",
    "semantic": "contextbath's rules with a small language model",
    "keyword": "a plain filter on keywords",
    "talk": "the dialogue alone",
    "mask": "old tool results cleared",
    "tail": "the first message and the end",
    "recorded": "the agent's own summary",
    "langchain-trim": "LangChain's trimming of old messages",
    "langchain-clear": "LangChain's clearing of tool results",
    "llm-summary": "a language model's summary",
    "llm-summary-of-standard": "a language model's summary of contextbath's text",
}
# So much of a compact text fits beside the passages. A row holds about this many characters.
_OPENING_ROWS, _ENDING_ROWS, _ROW = 34, 10, 50


def described(variant: str, rule_sets: Container[str]) -> str:
    own = "your own rules" if variant in rule_sets else "your own compactor"
    return f"{variant} ({_DESCRIPTIONS.get(variant.partition(':')[0], own)})"


def chart(draw: Callable[[Figure, bool], object], height: float, narrow_height: float) -> Json:
    """It is drawn again for a phone, where the wide one's text would be too small to read."""
    return {"wide": _image(draw, (10, height), False), "narrow": _image(draw, (4.6, narrow_height), True)}


def before_and_after(passages: Sequence[Passage], compact: str, tokens_before: int, tokens_after: int) -> Json:
    """Both are abridged, and say so: a pane that scrolls could not be printed."""
    squeezed, lines = squeeze(compact), compact.split("\n")
    before = [
        passage._asdict() | {"lines": [(line, holds(squeezed, line.removesuffix("…"))) for line in passage.lines]}
        for passage in passages
    ]
    opening = _fitting(lines, _OPENING_ROWS)
    ending = _fitting(lines[len(opening) :][::-1], _ENDING_ROWS)[::-1]
    after = {"opening": "\n".join(opening), "skipped": len(lines) - len(opening + ending), "ending": "\n".join(ending)}
    return {"before": before, "tokens_before": tokens_before, "tokens_after": tokens_after} | after


def _fitting(lines: Sequence[str], rows: int) -> list[str]:
    """The first lines, until they fill about so many rows of a pane."""
    taken = []
    for line in lines:
        if rows > 0:
            taken.append(clipped(line, max(rows, _ENDING_ROWS) * _ROW))
            rows -= 1 + len(line) // _ROW
    return taken


def _image(draw: Callable[[Figure, bool], object], size: tuple[float, float], is_narrow: bool) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "contextbath", "font.size": 10.5 if is_narrow else 13}):
        figure = Figure(figsize=size, layout="constrained")
        draw(figure, is_narrow)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
