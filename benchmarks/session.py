"""What a `Session` costs and keeps over many rounds: python -m benchmarks.session [CASES] [--every N] [--share S]

CASES is a case file with `probes`. Each case is replayed call by call, at a threshold that gives at least
three compactions, the last of them at the end. What the model would then be sent is scored: the handover and the kept
messages. One treatment of the whole case gets the same budget, or as many tokens as the session took if that is more.
"""

import argparse
import itertools
import statistics
import time
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import contextbath
from benchmarks.inputs import SHAPES
from contextbath.cases import Case
from contextbath.readers import stream_cases
from contextbath.request import Request
from contextbath.treatment.tokens import estimate
from contextbath.values import Json
from contextbath.workbench.corpora.quotes import holds, squeeze

THRESHOLD, BUDGET, ROUNDS, LEAST_ROUNDS = 20_000, 2_000, 20, 3


def _steps() -> Iterator[list[Json]]:
    """An agent that works for ever, with about 2,000 tokens to a step."""
    notes, logs = SHAPES["notes"](10**6)["context"].split("\n"), SHAPES["logs"](3 * 10**6)["toolResults"][0]["content"]
    for step in itertools.count():
        function = {"name": "bash", "arguments": f'{{"command": "./job.sh {step}"}}'}
        call = {"id": f"call_{step}", "type": "function", "function": function}
        yield [
            *([{"role": "user", "content": f"Now look into job {step}."}] if step % 5 == 0 else []),
            {"role": "assistant", "content": " ".join(notes[3 * step : 3 * step + 3]), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": logs[7500 * step : 7500 * (step + 1)]},
        ]


def cost(is_whole: bool) -> None:
    """With `is_whole`, the caller passes its whole history each time, as the frameworks do."""
    session = contextbath.Session(threshold=THRESHOLD, budget=BUDGET)
    whole: list[Json] = []
    sent: list[Json] = []
    rounds: list[float] = []
    between: list[float] = []
    for step in _steps():
        whole += step
        started = time.process_time()
        sent = session.compact(whole if is_whole else sent + step)
        seconds = time.process_time() - started
        (rounds if len(session.rounds) > len(rounds) else between).append(seconds)
        if len(rounds) == ROUNDS:
            break
    started = time.process_time()
    contextbath.treat(whole, budget=BUDGET)
    afresh = time.process_time() - started
    early, late, idle = map(statistics.median, (rounds[2:7], rounds[-5:], between[-20:]))
    print(
        f"{'whole' if is_whole else 'replaced'} history: rounds 16-20 take {late / early:.2f} times rounds 3-7, and "
        f"{late / afresh:.2f} times treating it all afresh; a call between them takes {idle / late:.3f} of a round"
    )


def replay(case: Case, budget: int, least: int) -> tuple[str, int]:
    """The text that the model is sent after the last compaction, and the number of compactions."""
    messages = [message.to_dict() for message in case.request.messages]
    calls = [at for at, message in enumerate(messages) if message["role"] == "assistant" and at] + [len(messages)]
    size = estimate(case.request.flatten())
    for parts in (least, least + 1, 2 * least, 4 * least, 16 * least):
        session = contextbath.Session(threshold=budget + max(1, (size - budget) // parts), budget=budget)
        sent: list[Json] = []
        for start, stop in itertools.pairwise([0, *calls]):
            if stop == len(messages):
                session.threshold = 1  # else all that came since the last round would count as kept
            sent = session.compact(sent + messages[start:stop])
        if len(session.rounds) >= least:
            break
    return Request(messages=sent).flatten(), len(session.rounds)


def probes(case: Case, text: str) -> float:
    assert case.labels
    text = squeeze(text)
    return statistics.mean(any(holds(text, squeeze(q)) for q in probe.evidence) for probe in case.labels.probes)


class Compared(NamedTuple):
    session: float
    once: float
    rounds: int
    is_over: bool


def compare(case: Case, budget: int, least: int = LEAST_ROUNDS) -> Compared:
    text, rounds = replay(case, budget, least)
    once = contextbath.treat(case.request, budget=max(budget, estimate(text))).compact_context
    return Compared(probes(case, text), probes(case, once), rounds, estimate(text) > budget)


def quality(path: str, every: int, share: float | None, least: int) -> None:
    rows = [
        compare(case, round(share * estimate(case.request.flatten())) if share else case.budget or BUDGET, least)
        for case in itertools.islice(stream_cases([path]), 0, None, every)
        if case.labels and case.labels.probes
    ]
    enough = [row for row in rows if row.rounds >= least]
    session, once, rounds, over = map(statistics.mean, zip(*enough, strict=True))
    print(
        f"probes: {session:.1%} after {rounds:.1f} rounds, {once:.1%} in one treatment, on {len(enough)} cases "
        f"({len(rows) - len(enough)} too short for {least} rounds); unseen messages took {over:.0%} over the budget"
    )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("cases", nargs="?")
    flags.add_argument("--every", type=int, default=1, help="take a sample of the cases")
    flags.add_argument("--share", type=float, help="a budget as a share of each case, in place of its own")
    flags.add_argument("--rounds", type=int, default=LEAST_ROUNDS, help="the fewest compactions")
    arguments = flags.parse_args()
    warnings.simplefilter("ignore", contextbath.InputWarning)
    if arguments.cases:
        quality(arguments.cases, arguments.every, arguments.share, arguments.rounds)
    else:
        cost(is_whole=False)
        cost(is_whole=True)


if __name__ == "__main__":
    main()
