"""OpenTelemetry spans, as OTLP, Jaeger, Tempo, Zipkin, Phoenix and the console exporter save them."""

from collections.abc import Iterator

from contextbath.readers.fields import Fields
from contextbath.readers.recorder import moment
from contextbath.readers.traces import conventions
from contextbath.readers.traces.attributes import Attributes
from contextbath.readers.traces.steps import Step

_HOLDERS = ("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans")
_COLUMN = "attributes."


def owns(value: Fields) -> bool:
    return next(_spans(value), None) is not None


def name_of(values: list[Fields]) -> str:
    spans = (span for value in values for span in _spans(value))
    is_openinference = any(_attributes(span).get("openinference.span.kind", "llm.input_messages") for span in spans)
    return "openinference" if is_openinference else "opentelemetry"


def steps(value: Fields) -> Iterator[tuple[Step, str]]:
    """Each with the id of its parent."""
    for span in _spans(value):
        parents = [span.text("parentSpanId", "parentId"), *(link.text("spanID") for link in span.peek("references"))]
        yield _step(span, value.place), next(filter(None, parents), "")


def _spans(value: Fields) -> Iterator[Fields]:
    if _id(value, "trace") and (_id(value, "span") or value.has("id", "tags", "duration")):
        if value.has_any("name", "operationName", "attributes") and not value.has("role"):
            yield value
    elif value.has("trace"):
        yield from _spans(value.child("trace"))
    else:
        for inner in (inner for key in _HOLDERS for inner in value.peek(key)):
            yield from _spans(inner)


def _id(span: Fields, of: str) -> str:
    return span.text(f"{of}Id", f"context.{of}_id") or span.child("context").text(f"{of}_id")


def _attributes(span: Fields, *more: object) -> Attributes:
    columns = {key[len(_COLUMN) :]: value for key, value in span.raw.items() if key.lower().startswith(_COLUMN)}
    return Attributes(span.get("attributes", "tags"), columns, *more)


def _step(span: Fields, place: str) -> Step:
    logged = [
        (event.text("name"), event.get("attributes", "fields")) for event in span.peek("events") + span.peek("logs")
    ]
    found = _attributes(span, *(given for _, given in logged))
    bodies = [(name, Attributes(given)) for name, given in logged] + [("", body) for body in found.listed("events")]
    events = [(name or body.text("event.name", "event"), body) for name, body in bodies]
    start = moment(span.get("startTimeUnixNano", "startTime", "timestamp"))
    step = Step(
        kind="other",
        trace=_id(span, "trace"),
        session=found.text("gen_ai.conversation.id", "session.id"),
        id=_id(span, "span") or span.text("id"),
        start=start.timestamp() if start else 0,
        given=found.get("input.value"),
        returned=found.get("output.value"),
        place=place,
    )
    kind = (found.text("openinference.span.kind") or span.text("span_kind")).lower()
    if kind == "tool" or found.text("gen_ai.operation.name") == "execute_tool" or found.text("ai.toolcall.name"):
        status = (
            span.child("status").text("code", "status_code")
            or span.text("status_code")
            or found.text("otel.status_code")
        )
        error = span.child("status").text("message", "description") or span.text("status_message")
        result = found.get(
            "gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", "ai.toolcall.result"
        )
        return step._replace(
            kind="tool",
            name=found.text("gen_ai.tool.name", "tool.name", "ai.toolcall.name") or span.text("name", "operationName"),
            call_id=found.text("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolcall.id"),
            given=found.get(
                "gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "tool_arguments", "ai.toolcall.args"
            )
            or step.given,
            returned=result or step.returned or error or None,
            failed=status == "2" or "error" in status.lower(),
        )
    prompt, reply = conventions.prompt_of(found, events), conventions.reply_of(found, events)
    if not (prompt or reply or kind == "llm"):
        return step
    model = found.text("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id")
    given, returned = prompt or step.given, reply or step.returned
    return step._replace(kind="model", given=given, returned=returned, name=model, usage=conventions.usage_of(found))
