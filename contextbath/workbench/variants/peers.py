"""LangChain's own compactors as variants. They need the `peers` extra."""

import json
from collections.abc import Sequence
from typing import Any

from contextbath.cases import Case
from contextbath.request import Request
from contextbath.treatment.tokens import Counter
from contextbath.values import leaves

_KEPT_RESULTS = 3


def trim(case: Case, budget: int | None, count: Counter) -> str:
    """`trim_messages`, keeping the last whole messages that fit."""
    from langchain_core.messages import trim_messages

    messages = _messages(case.request)
    if budget is not None:
        messages = trim_messages(messages, max_tokens=budget, strategy="last", token_counter=lambda m: count(_text(m)))
    return _text(messages)


def clear(case: Case, budget: int | None, count: Counter) -> str:
    """`ClearToolUsesEdit`, which clears all but the last three results once the budget is passed, and no more."""
    from langchain.agents.middleware import ClearToolUsesEdit

    messages = _messages(case.request)
    edit = ClearToolUsesEdit(trigger=budget or 0, keep=_KEPT_RESULTS)
    edit.apply(messages, count_tokens=lambda found: count(_text(list(found))))
    return _text(messages)


def _messages(request: Request) -> list[Any]:
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    declared = ("\n".join([request.goal, *request.constraints]).strip(), request.context)
    messages: list[Any] = [HumanMessage(text) for text in declared if text]
    for message in request.messages:
        if message.role == "tool":
            messages.append(ToolMessage(message.content, tool_call_id=message.tool_call_id))
        elif message.role == "assistant":
            calls = [{"id": c.id, "name": c.name, "args": {"": json.loads(c.arguments)}} for c in message.tool_calls]
            messages.append(AIMessage(message.content, tool_calls=calls))
        elif message.role == "user":
            messages.append(HumanMessage(message.content))
    for number, result in enumerate(request.tool_results):
        call = {"id": f"result-{number}", "name": result.name, "args": {}}
        messages += [AIMessage("", tool_calls=[call]), ToolMessage(result.content, tool_call_id=call["id"])]
    return messages


def _text(messages: Sequence[Any]) -> str:
    texts = []
    for message in messages:
        texts.append(message.content)
        texts += [text for call in getattr(message, "tool_calls", ()) for _, text in leaves(call["args"])]
    return "\n".join(filter(None, texts))
