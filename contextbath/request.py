"""The validated input."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, field_validator, model_validator

from contextbath.errors import InputError, describe
from contextbath.messages import Message, content_text, fields_of, parse_message
from contextbath.responses import is_item
from contextbath.values import Json, as_text, respell, unix_lines, well_formed

FIELDS = ("goal", "constraints", "context", "toolResults", "messages")


class ToolResult(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    content: str

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, raw: Any) -> Any:
        if isinstance(raw, str):
            raw = {"content": raw}
        if not isinstance(raw, Mapping):
            raise ValueError(f"expected an object with a name and content, got {type(raw).__name__}")
        data = respell(raw, ("name", "content"), refuse="field")
        return {"name": as_text(data.get("name")) or "tool", "content": content_text(data.get("content"))}


@dataclass(frozen=True)
class Given:
    """The messages as the caller wrote them. They take no part in a request's equality."""

    system: Any = field(default=None, compare=False)
    messages: Sequence[Any] = field(default=(), compare=False)
    origins: Sequence[int] = field(default=(), compare=False)
    """For each parsed message, the caller's message that it is from. That of `system` is -1. A file's have none."""


class Request(BaseModel):
    """A context to treat. Every field is optional, but at least one must hold text."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True)

    goal: str = ""
    constraints: tuple[str, ...] = ()
    context: str = ""
    tool_results: tuple[ToolResult, ...] = Field(default=(), alias="toolResults")
    messages: tuple[Message, ...] = ()
    _given: Given = PrivateAttr(default=Given())

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(describe(error)) from None

    @classmethod
    def of(cls, request: "Request | Mapping[str, Any]") -> "Request":
        """Validate a dict; pass a `Request` through."""
        if isinstance(request, Request):
            return request
        if not isinstance(request, Mapping):
            raise InputError(f"a request is an object with any of {', '.join(FIELDS)}; got {type(request).__name__}")
        return cls(**{well_formed(str(key)): value for key, value in request.items()})

    def to_dict(self) -> Json:
        """The request as JSON, with messages in OpenAI chat shape and empty fields left out."""
        fields = {
            "goal": self.goal,
            "constraints": list(self.constraints),
            "context": self.context,
            "toolResults": [result.model_dump() for result in self.tool_results],
            "messages": [message.to_dict() for message in self.messages],
        }
        return {name: value for name, value in fields.items() if value}

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        if update and "messages" in update:
            copy._given = Given()
        return copy

    def flatten(self) -> str:
        """The text whose tokens are "before". System messages are not part of it."""
        return "\n".join(text for text in self._texts() if text and not text.isspace())

    def _texts(self) -> Iterator[str]:
        yield self.goal
        yield from self.constraints
        yield self.context
        for message in self.messages:
            if message.role != "system":
                yield message.content
                yield "\n".join(text for call in message.tool_calls for _, text in call.values())
        yield from (f"{result.name}: {result.content}" for result in self.tool_results if result.content.strip())

    @model_validator(mode="wrap")
    @classmethod
    def _tidy(cls, raw: Any, validate: Callable[[Any], Self]) -> Self:
        if isinstance(raw, cls):
            return raw
        if not isinstance(raw, Mapping):
            raise ValueError(f"expected an object, got {type(raw).__name__}")
        data = respell(raw, (*FIELDS, "system"), refuse="field")
        system, given = data.pop("system", None), data.get("messages", ())
        if not isinstance(given, list | tuple):
            raise ValueError(f"messages: expected a list, got {type(given).__name__}")
        first = [] if system is None else parse_message({"role": "system", "content": system})
        messages, origins = parse_messages(given)
        request = validate(data | {"messages": [*first, *messages]})
        if system is not None or not all(isinstance(message, Message) for message in given):
            request._given = Given(system, tuple(given), (*[-1] * len(first), *origins))
        return request

    @field_validator("goal", "context", mode="before")
    @classmethod
    def _text(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and all(isinstance(line, str) for line in value):
            value = "\n".join(value)
        return unix_lines(well_formed(value)) if isinstance(value, str) else value

    @field_validator("constraints", mode="before")
    @classmethod
    def _constraints(cls, value: Any) -> Any:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list | tuple):
            return value
        texts = (cls._text(item) for item in items if item is not None)
        return [text for text in texts if not isinstance(text, str) or text.strip()]

    @field_validator("tool_results", mode="before")
    @classmethod
    def _results(cls, value: Any) -> Any:
        return [value] if isinstance(value, Mapping | str) else value

    @model_validator(mode="after")
    def _holds_text(self) -> Self:
        if not any(text.strip() for text in self._texts()):
            raise ValueError(f"the request holds no text: fill at least one of {', '.join(FIELDS)}")
        return self


def given_of(request: Request) -> Given:
    return request._given


def keep_body(request: Request, body: Json) -> None:
    """Remember the body of the API call that a reader made `request` from. It is parsed only if it is handed back."""
    request._given = Given(body.get("system"), body["messages"])


def as_given(request: Request) -> Request:
    """A request whose messages each know their origin, where that can be had."""
    given = request._given
    with contextlib.suppress(InputError):  # a reader may take what a request does not
        return (
            Request(system=given.system, messages=given.messages) if given.messages and not given.origins else request
        )
    return request.model_copy(update={"messages": request.messages})


def parse_messages(given: Sequence[Any], after_reply: bool = False) -> tuple[list[Message], list[int]]:
    """The messages, and the index in `given` of each. A Responses call joins the reply that it is part of."""
    messages: list[Message] = []
    origins: list[int] = []
    for index, raw in enumerate(given):
        try:
            fields = raw if isinstance(raw, Message) else fields_of(raw)
            parsed = parse_message(fields, after_reply=messages[-1].role != "system" if messages else after_reply)
        except ValueError as error:
            raise ValueError(f"messages[{index}]: {error}") from None
        is_call = bool(parsed and parsed[0].tool_calls) and isinstance(fields, Mapping) and is_item(fields)
        if is_call and messages and (reply := messages[-1]).role == "assistant":
            messages[-1] = reply.model_copy(update={"tool_calls": reply.tool_calls + parsed.pop(0).tool_calls})
        messages += parsed
        origins += [index] * len(parsed)
    return messages, origins
