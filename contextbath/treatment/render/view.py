"""Show a treatment: each line of the input with its fate and reason, beside the compact text. Also as plain text."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from itertools import groupby, islice

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.model import Entry
from contextbath.treatment.record import Record
from contextbath.treatment.render.reasons import FATES, has_value, reason

# Okabe and Ito's blue, orange and vermilion. Fate also shows in a sign and a word, for print and the colour-blind.
FATE_COLOURS = {"keep": "#0072B2", "archive": "#E69F00", "discard": "#D55E00"}
_SIGNS = {"keep": "●", "archive": "○", "discard": "×"}
_KEY = {"keep": "kept", "archive": "archived: left out, but can be fetched", "discard": "discarded: of no further use"}
_SPEAKERS = {"person": "The person", "agent": "The agent", "notes": "Notes", "summary": "An earlier summary"}
_TOOLS = {"paste": "Pasted text", "harness": "The program that runs the agent", "": "Tool output"}
_EXAMPLES = {"keep": 6, "archive": 2, "discard": 2}
_MOST_DETAILED_ROWS, _MOST_ROWS, _LONGEST_LINE, _LONGEST_TEXT = 300, 2000, 400, 60_000
# Styles are inline, since JupyterLab drops a style sheet from a notebook that it has not yet run.
_TINTS = {"keep": "#DDECF5", "archive": "#FCF2DD", "discard": "#F9EADD"}
_MARKS = {fate: f"background:{_TINTS[fate]};border-left:4px solid {hue}" for fate, hue in FATE_COLOURS.items()}
_FRAME = "font:14px/1.45 sans-serif;color:#1a1a1a;background:#fff;padding:8px;text-align:left;word-break:break-word"
_ROW = "display:flex;flex-wrap:wrap;gap:16px;margin-top:8px"
_PANE = "flex-grow:1;flex-basis:300px;min-width:0;border:1px solid #d0d4d9;border-radius:4px"
_QUOTED = "font:12.5px/1.45 monospace;white-space:pre-wrap"
_PRINT = "@media print{.cb-pane{max-height:none!important;overflow:visible!important}}"


def headline(treatment: Record) -> str:
    return f"{treatment.rules.name}: {change(treatment.tokens_before, treatment.tokens_after, treatment.tokenizer)}"


def change(before: int, after: int, tokenizer: str) -> str:
    share = f"{abs(1 - after / before) if before else 0:.0%} {'more' if 0 < before < after else 'fewer'}"
    return f"{before:,} → {after:,} tokens ({share}), counted with {tokenizer}"


def side_by_side(title: str, entries: Sequence[Entry], compact: str, rules: Ruleset | None = None) -> str:
    key = " ".join(
        f'<span style="display:inline-block;margin-top:4px;padding:1px 8px;{mark}">{_SIGNS[fate]} {_KEY[fate]}</span>'
        for fate, mark in _MARKS.items()
    )
    both = panes([("Before", fates(entries, rules)), ("After", verbatim(compact))])
    return framed(f"<b>{escape(title)}</b><div>{key}</div>{both}")


def framed(markup: str) -> str:
    """The classes keep MathJax from reading dollar signs in a transcript as mathematics."""
    return f'<div class="cb tex2jax_ignore mathjax_ignore" style="{_FRAME}"><style>{_PRINT}</style>{markup}</div>'


def panes(titled: Sequence[tuple[str, str]]) -> str:
    """Each title with its markup, in a row."""
    row = "".join(
        f'<div style="{_PANE}"><div style="padding:6px 8px;background:#f1f3f5"><b>{escape(title)}</b></div>'
        f'<div class="cb-pane" style="max-height:690px;overflow:auto">{markup}</div></div>'
        for title, markup in titled
    )
    return f'<div class="cb-panes" style="{_ROW}">{row}</div>'


def remark(text: str) -> str:
    return f'<div style="padding:3px 8px">{escape(text)}</div>'


def verbatim(text: str) -> str:
    shown = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}\n(and more)"
    return f'<div style="padding:6px 8px;{_QUOTED}">{escape(shown)}</div>'


def fates(entries: Sequence[Entry], rules: Ruleset | None = None) -> str:
    """Every sentence with its reason. Tool output is grouped by reason, and more coarsely where there is much."""
    texts = {entry.id: entry.text for entry in entries if not _is_output(entry)}
    why = partial(reason, texts=texts, rules=rules)
    # Pasted and injected text stands under a call that nobody made.
    entries = [entry for entry in entries if not (entry.kind == "call" and entry.tool in ("paste", "harness"))]
    rows = list(islice(_rows(entries, why, is_brief=False), _MOST_DETAILED_ROWS + 1))
    if len(rows) > _MOST_DETAILED_ROWS:
        rows = list(islice(_rows(entries, why, is_brief=True), _MOST_ROWS + 1))
    if len(rows) > _MOST_ROWS:
        rows[-1] = remark("The rest is not shown here.")
    return "".join(rows)


def explanation(treatment: Record) -> str:
    lines = [headline(treatment), ""]
    for entry in treatment.fragments():
        why = f"{entry.rule}: {entry.evidence}" if entry.evidence else entry.rule
        if entry.fate == "archive" and (is_wanted := has_value(entry, treatment.rules)) is not None:
            why += f"; no room in the budget of {treatment.budget}" if is_wanted else "; its kind has the weight 0"
        lines.append(f"{entry.fate:<8}{entry.id:<14} {entry.kind} ({why})\n        {' '.join(entry.text.split())}")
    for link in treatment.links:
        old, new = map(treatment.document.id_of, (link.old, link.new))
        lines.append(f"link    {new} {link.relation} {old}: {link.certainty} ({link.rule}: {link.why})")
    return "\n".join(lines)


def _rows(entries: Sequence[Entry], why: Callable[[Entry], str], is_brief: bool) -> Iterator[str]:
    for who, stretch in groupby(entries, partial(_who, is_brief=is_brief)):
        yield f'<div style="padding:6px 8px 2px"><b>{escape(who)}</b></div>'
        alike: dict[object, list[Entry]] = {}
        calls = 0
        for at, entry in enumerate(stretch):
            calls += entry.kind == "call" and not is_brief
            shared = (entry.fate, entry.kind) if is_brief else (calls, entry.fate, why(entry))
            alike.setdefault(shared if _is_output(entry) else at, []).append(entry)
        for group in alike.values():
            yield _row(group, 1 if is_brief else _EXAMPLES[group[0].fate], why(group[0]))


def _row(group: list[Entry], examples: int, why: str) -> str:
    fate, more = group[0].fate, len(group) - examples
    texts = (f"{entry.text[:_LONGEST_LINE]}{'…' * (len(entry.text) > _LONGEST_LINE)}" for entry in group[:examples])
    lines = escape("\n".join(texts))
    rest = f"<div><i>and {more:,} more like it</i></div>" * (more > 0)
    return (
        f'<div class="cb-line cb-{fate}" style="margin-top:1px;padding:3px 8px;font-size:12.5px;{_MARKS[fate]}">'
        f'<div style="{_QUOTED}">{lines}</div>{rest}<b>{_SIGNS[fate]} {FATES[fate]}:</b> {escape(why)}</div>'
    )


def _is_output(entry: Entry) -> bool:
    return bool(entry.tool) or entry.speaker not in _SPEAKERS


def _who(entry: Entry, is_brief: bool) -> str:
    if entry.rule == "pinned":
        return "Goal and constraints"
    if not _is_output(entry):
        return _SPEAKERS[entry.speaker]
    return _TOOLS.get(entry.tool) or ("Tool calls and their output" if is_brief else f"Tool: {entry.tool}")
