"""The items of OpenAI's Responses API that are not messages, as chat messages."""

import warnings
from collections.abc import Mapping
from typing import Any

from contextbath.errors import InputWarning
from contextbath.values import Json, fold_key

# The provider needs these in every request, and they hold no text that could stand in for them.
STANDING_ITEMS = frozenset(
    {"compaction", "compactionsummary", "mcplisttools", "additionaltools", "configurationupdate"}
)
_SILENT_ITEMS = STANDING_ITEMS | {"reasoning", "itemreference"}
_ARGUMENT_KEYS = ("arguments", "input", "action", "actions", "operation", "code", "queries")


def is_item(fields: Mapping[Any, Any]) -> bool:
    """Any other object without a role is a message that lacks one."""
    kind = fields.get("type")
    if not isinstance(kind, str) or fold_key(kind) == "message":
        return False
    return fold_key(kind) in STANDING_ITEMS or not any(fold_key(key) == "role" for key in fields)


def as_chat(item: Mapping[Any, Any]) -> list[Json]:
    kind, call_id = fold_key(item["type"]), _first(item, "call_id", "approval_request_id", "id")
    if kind.endswith(("calloutput", "callresult", "searchoutput")):
        return [{"role": "tool", "tool_call_id": call_id, "content": _first(item, "output", "tools")}]
    if kind.endswith("approvalresponse"):
        return [{"role": "tool", "tool_call_id": call_id, "content": "approved" if item.get("approve") else "refused"}]
    if kind.endswith(("call", "approvalrequest")):
        name = item.get("name") or item["type"].lower().removesuffix("_call")
        call = {"id": call_id, "name": name, "arguments": _first(item, *_ARGUMENT_KEYS)}
        result = _first(item, "output", "outputs", "results", "error")  # of a tool that the provider ran
        answer = [{"role": "tool", "tool_call_id": call_id, "content": result}] if result else []
        return [{"role": "assistant", "tool_calls": [call]}, *answer]
    if kind not in _SILENT_ITEMS:
        if any(key in item for key in ("content", "text", "data", "kwargs")):
            raise ValueError("the message has no 'role'")
        warnings.warn(f"skipped: an item of the unknown type {item['type'][:80]!r}", InputWarning, stacklevel=2)
    return []


def _first(item: Mapping[Any, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)
