"""A long job in each provider's shape, and the two ways in which callers keep a history."""

import itertools
import json

from contextbath import Request
from contextbath.treatment.tokens import estimate
from tests.chat import agent, call, user

SYSTEM = {"role": "system", "content": "You are a careful stock keeper."}
TASK = ["Move the stock lists of every depot to the new ledger.", "The auditors need it by Friday."]
RULE = "Never write to the production bucket."
WOODS = ["oak", "elm", "ash", "fir", "yew", "bay", "fig", "pine", "teak", "larch", "cedar", "maple", "birch", "alder"]
THINGS = ["shelf", "crate", "barrel", "pallet", "ladder", "trolley", "cabinet"]
OPENING = " ".join([*TASK, RULE])


def needle(step, owner="walnut"):
    return f"the {owner}{step} chest is under stair {step * 7}"


def listing(step, owner="walnut", lines=40):
    """About 400 tokens that do not fold, with one line to look for."""
    pairs = itertools.islice(itertools.cycle(itertools.product(WOODS, THINGS, WOODS)), step * 53, step * 53 + lines)
    rows = [f"the {a} {thing} leans on the {b} wall" for a, thing, b in pairs]
    return "\n".join([*rows[: lines * 2 // 3], needle(step, owner), *rows[lines * 2 // 3 :]])


def chat(step, result):
    made, answer = call("fs.list", result, f"call|{step}", depot=step)
    made["tool_calls"][0]["extra_content"] = {"signature": f"sig{step}"}
    return [made | {"content": None, "name": "keeper"}, answer]


def responses(step, result):
    return [
        {"type": "reasoning", "id": f"rs_{step}", "summary": [], "encrypted_content": "Zm9v" * 500},
        {"type": "function_call", "call_id": f"c{step}", "name": "fs.list", "arguments": json.dumps({"depot": step})},
        {"type": "function_call_output", "call_id": f"c{step}", "output": result},
    ]


def anthropic(step, result):
    thinking = {"type": "thinking", "thinking": "The next depot.", "signature": "Zm9v" * 500}
    use = {"type": "tool_use", "id": f"toolu_{step}", "name": "fs.list", "input": {"depot": step}}
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "Zm9v" * 500}}
    answer = {"type": "tool_result", "tool_use_id": use["id"], "content": [{"type": "text", "text": result}, image]}
    answer["cache_control"] = {"type": "ephemeral"}
    return [{"role": "assistant", "content": [thinking, use]}, {"role": "user", "content": [answer]}]


def job(steps, shape=chat, owner="walnut", said=None):
    """What is added before each model call."""
    yield [SYSTEM, user(OPENING)]
    for step in range(steps):
        yield shape(step, listing(step, owner))
        if step % 2:
            report = f"Found that depot {step} has {step * 311} late rows."
            yield [agent(report), user((said or {}).get(step, f"Please go on with the {WOODS[step % 14]} depot."))]


def run(session, additions, is_whole=False):
    """The whole history, and what was sent at each call."""
    whole, sent = [], [[]]
    for added in additions:
        whole += added
        sent.append(session.compact(whole if is_whole else sent[-1] + added))
    return whole, sent[1:]


def size(messages):
    return estimate(Request(messages=messages).flatten())


def unquoted(answer):
    return "\n".join(line[1:] for line in answer.split("\n") if line.startswith(" "))
