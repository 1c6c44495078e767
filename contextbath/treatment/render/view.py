"""Show a treatment: the input coloured by fate beside the compact text, and the same as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby

from contextbath.treatment.model import Entry
from contextbath.treatment.record import Record

# Okabe and Ito's blue, orange and vermilion. Fate also shows in a sign, for print and for the colour-blind.
FATE_COLOURS = {"keep": "#0072B2", "archive": "#E69F00", "discard": "#D55E00"}
_SIGNS = {"keep": "●", "archive": "○", "discard": "×"}
_LONGEST_RUN, _MOST_LINES, _LONGEST_LINE, _LONGEST_TEXT = 8, 600, 400, 60_000
_STYLE = (
    ".cb{font:14px/1.45 system-ui,sans-serif;color:#1a1a1a;background:#fff;padding:8px;text-align:left}"
    ".cb-panes{display:grid;grid-template-columns:1fr 1fr;gap:16px;margin-top:8px}"
    ".cb-pane{min-width:0;max-height:640px;overflow:auto;border:1px solid #d0d4d9;border-radius:4px}"
    ".cb .cb-pane>b{display:block;padding:6px 8px;background:#f1f3f5;position:sticky;top:0}"
    ".cb .cb-line,.cb pre{font:12.5px/1.45 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap;"
    "overflow-wrap:anywhere;word-break:normal;margin:0;padding:1px 8px;color:#1a1a1a}"
    ".cb pre{background:#fff;padding:6px 8px}"
    ".cb small{float:right;color:#555;padding-left:8px;font-family:system-ui,sans-serif}"
    ".cb-key{padding:1px 8px;margin-right:6px}.cb-discard span{text-decoration:line-through #0006}"
) + "".join(f".cb-{fate}{{background:{hue}22;border-left:4px solid {hue}}}" for fate, hue in FATE_COLOURS.items())


def headline(treatment: Record) -> str:
    change = f"{abs(treatment.reduction):.0%} {'fewer' if treatment.reduction >= 0 else 'more'}"
    counts = f"{treatment.tokens_before:,} → {treatment.tokens_after:,} tokens"
    return f"{treatment.rules.name}: {counts} ({change}), counted with {treatment.tokenizer}"


def side_by_side(title: str, entries: Sequence[Entry], compact: str) -> str:
    """The classes keep MathJax from reading dollar signs in a transcript as mathematics."""
    key = "".join(f'<span class="cb-key cb-{fate}">{sign} {fate}</span>' for fate, sign in _SIGNS.items())
    shown = compact if len(compact) <= _LONGEST_TEXT else f"{compact[:_LONGEST_TEXT]}\n(and more)"
    return (
        f'<div class="cb tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style><b>{escape(title)}</b> &nbsp; {key}'
        f'<div class="cb-panes"><div class="cb-pane"><b>Before</b>{"".join(_lines(entries))}</div>'
        f'<div class="cb-pane"><b>After</b><pre>{escape(shown)}</pre></div></div></div>'
    )


def explanation(treatment: Record) -> str:
    lines = [headline(treatment), ""]
    weights = treatment.rules.weights.model_dump()
    for entry in treatment.fragments():
        reason = f"{entry.rule}: {entry.evidence}" if entry.evidence else entry.rule
        if entry.fate == "archive" and entry.kind in weights:
            is_in_turns = (
                entry.kind == "narration" and entry.speaker != "notes" and treatment.rules.layout == "handover"
            )
            has_value = weights[entry.kind] or is_in_turns
            reason += f"; no room in the budget of {treatment.budget}" if has_value else "; its kind has the weight 0"
        lines.append(f"{entry.fate:<8}{entry.id:<14} {entry.kind} ({reason})\n        {' '.join(entry.text.split())}")
    for link in treatment.links:
        old, new = map(treatment.document.id_of, (link.old, link.new))
        lines.append(f"link    {new} {link.relation} {old}: {link.certainty} ({link.rule}: {link.why})")
    return "\n".join(lines)


def _lines(entries: Iterable[Entry]) -> Iterator[str]:
    """Long runs of tool lines with one fate are shortened, so that a page stays a page."""
    shown = 0
    for (fate, is_tool), group in groupby(entries, key=lambda entry: (entry.fate, bool(entry.tool))):
        run = list(group)
        head = run[: _LONGEST_RUN // 2] if is_tool and len(run) > _LONGEST_RUN else run[:_MOST_LINES]
        for entry in head:
            text = entry.text if len(entry.text) <= _LONGEST_LINE else f"{entry.text[:_LONGEST_LINE]}…"
            tip = escape(f"{entry.id}, {entry.speaker}. {entry.rule}: {entry.evidence}")
            kind = f"<small>{escape(entry.kind)}</small>"
            yield f'<div class="cb-line cb-{fate}" title="{tip}">{kind}{_SIGNS[fate]} <span>{escape(text)}</span></div>'
        if len(head) < len(run):
            yield f'<div class="cb-line cb-{fate}"><i>and {len(run) - len(head):,} more</i></div>'
        shown += len(head) + 1
        if shown > _MOST_LINES:
            yield '<div class="cb-line"><i>The rest is not shown here.</i></div>'
            return
