"""Mask a request as it enters a treatment or an evaluation. All that is made from it then needs no masking."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel

from contextbath.messages import Message, ToolCall
from contextbath.request import Request
from contextbath.treatment.redact import redact
from contextbath.values import well_formed

_Part = TypeVar("_Part", bound=BaseModel)
Found = set[str] | None


def masked_request(request: Request, found: Found = None) -> Request:
    """The secrets are added to `found`. A part that holds none is shared, and not copied."""
    results = (
        _with(result, name=redact(result.name, "", found), content=redact(result.content, "", found))
        for result in request.tool_results
    )
    return _with(
        request,
        goal=redact(request.goal, "", found),
        constraints=tuple(redact(constraint, "", found) for constraint in request.constraints),
        context=redact(request.context, "", found),
        tool_results=tuple(results),
        messages=tuple(_masked_message(message, found) for message in request.messages),
    )


def masked_json(value: Any, name: str = "", found: Found = None) -> Any:
    """Keys are masked too. A value goes by its key, by the flag before it, or by the `name` beside it."""
    if isinstance(value, str):
        return redact(value, name, found)
    if isinstance(value, dict):
        masked: dict[Any, Any] = {}
        for key, item in value.items():
            own = str(value.get("name", value.get("key", name)) if key == "value" else key)
            shown = redact(key, "", found) if isinstance(key, str) else key
            masked[f"{shown} {len(masked)}" if shown in masked else shown] = masked_json(item, own, found)
        return masked
    if isinstance(value, list | tuple):
        names = [name, *(item if isinstance(item, str) and item.startswith("--") else name for item in value)]
        return [masked_json(item, own, found) for item, own in zip(value, names, strict=False)]
    if type(value) is int and (digits := redact(str(value), name, found)) != str(value):
        return digits
    return value


def _masked_message(message: Message, found: Found) -> Message:
    return _with(
        message,
        content=redact(message.content, "", found),
        name=message.name and redact(message.name, "", found),
        tool_call_id=message.tool_call_id and redact(message.tool_call_id, "", found),
        tool_calls=message.tool_calls and tuple([_masked_call(call, found) for call in message.tool_calls]),
    )


def _masked_call(call: ToolCall, found: Found) -> ToolCall:
    given = json.loads(call.arguments)
    masked = masked_json(given, "", found)
    arguments = call.arguments if masked == given else well_formed(json.dumps(masked, ensure_ascii=False))
    return _with(call, id=redact(call.id, "", found), name=redact(call.name, "", found), arguments=arguments)


def _with(part: _Part, **fields: Any) -> _Part:
    own = vars(part)
    return part if own | fields == own else part.model_copy(update=fields)
