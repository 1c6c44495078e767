"""Write Claude Code logs whose usage follows a few plain rules, so that a bill can be worked out by hand."""

import json
from datetime import UTC, datetime, timedelta

from contextbath import Prices, simulate

PROMPT, OUTPUT, RESULT = 5000, 50, 1000
PRICES = Prices(input=3, cached=0.3, cache_write=4, output=15, cache_write_1h=6)
TASK = "Check every depot's ledger and tell me which are late."
NAME = "ledger_of_depot_7731"
QUICK = {"tokenizer": "estimate", "workers": 1, "progress": False}


def write_log(path, steps=12, model="claude-sonnet-4-6", pauses=(), misses=(), is_for_an_hour=False, task=TASK):
    """Each step reads about `RESULT` tokens. The first result shows `NAME`, and the last call uses it.

    The steps in `pauses` come after ten minutes, and those in `misses` find only the system prompt in the cache.
    """
    lines = [{"type": "user", "message": {"role": "user", "content": task}}]
    now, sent, context = datetime(2026, 4, 1, tzinfo=UTC), 0, PROMPT + len(task) // 4
    for step in range(steps):
        now += timedelta(seconds=600 if step in pauses else 10)
        read = PROMPT if step in misses else 0 if step in pauses and not is_for_an_hour else sent
        written = {f"ephemeral_{'1h' if is_for_an_hour else '5m'}_input_tokens": context - read}
        usage = {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation": written, "output_tokens": OUTPUT}
        command = f"show {NAME}" if step == steps - 1 else f"count {step}"
        use = {"type": "tool_use", "id": f"c{step}", "name": "Bash", "input": {"command": command}}
        reply = {"role": "assistant", "id": f"m{step}", "model": model, "content": [use], "usage": usage}
        rows = "".join(f"row {step * 100 + row:>5} was counted on time, twice\n" for row in range(RESULT // 9))
        text = f"{rows}opened {NAME}\n{rows[:36]}" if step == 0 else rows
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{step}", "content": text}]}
        lines += [
            {"type": "assistant", "timestamp": now.isoformat(), "message": reply},
            {"type": "user", "message": result},
        ]
        sent, context = context, context + len(command + text) // 4
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def forget(request, budget):
    return "Nothing is remembered."


def replayed(corpora, variants=forget, thresholds=4000, budgets=500, prices=PRICES, **options):
    return simulate(corpora, variants, thresholds, budgets, prices, **QUICK | options)


def row_of(*arguments, **options):
    [row] = replayed(*arguments, **options).sessions.to_dict("records")
    return row
