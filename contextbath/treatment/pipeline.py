"""The main path. Each step is named here, in order, and none changes what an earlier one returned."""

from collections.abc import Iterator

from contextbath.messages import Message
from contextbath.request import Request
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment import markers, tokens
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.carry import NOTHING, Carry, join
from contextbath.treatment.carry.choose import choose, lasting
from contextbath.treatment.carry.pack import pack
from contextbath.treatment.events.calls import read_calls
from contextbath.treatment.events.outcomes import read_events
from contextbath.treatment.events.state import read_state
from contextbath.treatment.gather import gather
from contextbath.treatment.judge import judge
from contextbath.treatment.judge.notes import MOST_NOTES
from contextbath.treatment.judge.status import find_closers
from contextbath.treatment.links import find_links
from contextbath.treatment.masked import masked_request
from contextbath.treatment.model import PINNED_PARTS
from contextbath.treatment.rank import rank
from contextbath.treatment.record import Record
from contextbath.treatment.render import lay_out
from contextbath.treatment.render.handover import Handover
from contextbath.treatment.select import Selection, select
from contextbath.treatment.settle import revise, settle
from contextbath.treatment.split import split
from contextbath.treatment.split.bulk import find_bulk
from contextbath.treatment.split.replies import find_replies
from contextbath.treatment.ties import tie

# Keeps the arithmetic of selection within floating point.
_LARGEST_BUDGET = 10**12


def run(request: Request, rules: Ruleset, budget: int | None, tokenizer: str) -> Record:
    before, budget, room = _sizes(request, rules, budget, tokenizer)
    masked = _entered(request, rules)
    analysis = analyse(masked, rules, room)
    ties = tie(analysis)
    worth = rank(analysis, rules)
    layout = lay_out(analysis, rules)
    chosen = select(
        layout, ties, worth, rules, min(budget or _LARGEST_BUDGET, _LARGEST_BUDGET), tokens.counter(tokenizer)
    )
    return _record(request, masked, rules, tokenizer, before, budget, room, analysis, chosen)


def run_round(
    request: Request, earlier: Carry, rules: Ruleset, budget: int, tokenizer: str, preface: str = markers.PREFACE
) -> tuple[Record, Carry]:
    """Treat what is new together with what `earlier` rounds carried. The text always opens with `preface`."""
    count = tokens.counter(tokenizer)
    handed_over = [Message(role="user", content=earlier.handover)] if earlier.handover else []
    masked = _entered(request, rules)
    replaced, stored = (one.model_copy(update={"messages": (*handed_over, *one.messages)}) for one in (request, masked))
    before, _, room = _sizes(replaced, rules, budget, tokenizer)
    room = room or budget
    analysis = analyse(masked, rules, room, earlier)
    ties = tie(analysis)
    worth = rank(analysis, rules)
    layout = lay_out(analysis, rules)
    layout.lasting = lasting(analysis, worth, rules.selection)
    if isinstance(layout, Handover):
        layout.frame = []  # its own preface
    left = min(max(1, budget - count(f"{preface}\n\n") - 1), _LARGEST_BUDGET)
    body = select(layout, ties, worth, rules, left, count)
    text = f"{preface}\n\n{body.text}".rstrip("\n")
    carried = choose(analysis, ties, worth, body.kept, room, rules.selection)
    record = _record(
        replaced, stored, rules, tokenizer, before, budget, room, analysis, Selection(text, body.kept, count(text))
    )
    return record, pack(analysis, carried, earlier, len(request.messages), text)


def analyse(request: Request, rules: Ruleset, room: int | None = None, earlier: Carry = NOTHING) -> Analysis:
    """Of a request that is masked already. `room` is the budget in characters, which decides how finely it is split."""
    lexicon = rules.lexicon()
    sources = gather(request, earlier.messages, earlier.call_ids)
    calls = read_calls(sources)
    bulk = find_bulk(sources, calls, room, rules.selection.reach)
    document = join.join_documents(earlier, split(sources, room, bulk, lexicon))
    calls = join.join_calls(earlier, calls)
    judged = judge(document, calls, rules, join.known_verdicts(earlier))
    judged = judged._replace(verdicts=join.join_verdicts(earlier, judged.verdicts))
    events = read_events(document, calls, judged.verdicts, join.known_events(earlier))
    state = join.join_files(earlier, document, events, read_state(document, events))
    keeps_meaning = rules.layout != "plain"  # the baseline judges each sentence alone
    replies = find_replies(document, judged.readings) if keeps_meaning else {}
    closers = find_closers(judged.notes, lexicon, keeps_meaning)
    links = settle(document, judged, join.join_links(earlier, find_links(judged.notes, rules)), lexicon)
    verdicts = revise(document, judged.verdicts, links, closers, hands_on_kind=keeps_meaning)
    return Analysis(document, verdicts, judged.notes, judged.readings, links, closers, replies, events, state)


def _entered(request: Request, rules: Ruleset) -> Request:
    """Secrets are masked here, and no later step sees one."""
    return masked_request(request) if rules.mask_secrets else request


def _sizes(request: Request, rules: Ruleset, budget: int | None, tokenizer: str) -> tuple[int, int | None, int | None]:
    """The tokens of the input, the budget that applies, and that budget in characters."""
    whole = request.flatten()
    before = tokens.counter(tokenizer)(whole)
    budget = rules.budget.default(before) if budget is None else budget
    return before, budget, None if budget is None else budget * len(whole) // max(1, before)


def _record(
    request: Request,
    masked: Request,
    rules: Ruleset,
    tokenizer: str,
    before: int,
    budget: int | None,
    room: int | None,
    analysis: Analysis,
    chosen: Selection,
) -> Record:
    warnings = tuple(_warnings(analysis, chosen, rules, before, budget))
    decided = (analysis.document, analysis.verdicts, analysis.links, chosen.kept, masked)
    return Record(chosen.text, before, chosen.tokens, tokenizer, budget, warnings, room, request, rules, *decided)


def _warnings(analysis: Analysis, chosen: Selection, rules: Ruleset, before: int, budget: int | None) -> Iterator[str]:
    if budget is not None and chosen.tokens > budget:
        yield f"The goal and constraints alone take {chosen.tokens} tokens, over the budget of {budget}."
    elif chosen.tokens >= before:
        yield f"Nothing was saved: the input has {before} tokens and the compact text {chosen.tokens}."
    if not chosen.text and not (rules.rules or rules.selection.ranker):
        yield 'The compact text is empty: the rule set has no rules. Start its file with: extends = "standard"'
    elif not chosen.text:
        yield "The compact text is empty: nothing of substance fits the budget."
    if len(analysis.notes) >= MOST_NOTES:
        yield f"Corrections were sought only among the newest {MOST_NOTES:,} notes."
    for link in analysis.links:
        is_pinned = analysis.document.source_of(link.old).part in PINNED_PARTS
        if is_pinned and link.certainty != "rejected" and link.new not in chosen.kept:
            yield f"No room for {analysis.document.id_of(link.new)}, which may override a declared constraint."
