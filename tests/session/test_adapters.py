"""Each framework's own agent loop, on a scripted model."""

import asyncio
import itertools
import json
import re
import sys

import pytest

import contextbath
from contextbath.session.index import RECALLED
from tests.session.support import OPENING, RULE, SYSTEM, TASK, listing, needle, unquoted
from tests.session.test_compact import small

STEPS = 14
pytestmark = pytest.mark.filterwarnings("ignore:A pending call")
sync_and_async = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


class Script:
    """Lists the depots, recalls a line of the first by words and then its whole result by id, and answers."""

    def __init__(self, owner):
        self.owner, self.requests, self.recalled = owner, [], []

    def reply(self, request, last_result):
        """`request` has a text for each message. Gives a tool and its arguments, or None and the answer."""
        self.requests.append(request)
        step = len(self.requests) - 1
        if step < STEPS:
            return "stock", {"owner": self.owner, "depot": step}
        if step == STEPS:
            return "recall", {"query": "chest under stair 7"}
        self.recalled.append(last_result)
        if step == STEPS + 1:
            return "recall", {"query": re.search(r"^\[(t\w+)\.", last_result, re.MULTILINE)[1]}
        return None, "Done."

    def check(self, others=()):
        changes = [after for before, after in itertools.pairwise(self.requests) if after[: len(before)] != before]
        assert 3 <= len(changes) <= STEPS / 2
        for request in changes:
            [handover] = [text for text in request if "[Compacted history" in text]
            assert RULE in handover and "Call recall with" in handover and len(request) < 8
        assert all(SYSTEM["content"] in request[0] for request in self.requests)
        by_words, by_id = self.recalled[:2]
        assert by_words.startswith(RECALLED) and needle(1, self.owner) in by_words
        assert unquoted(by_id) == listing(1, self.owner) and not any(other in by_words for other in others)


def stock(owner: str, depot: int) -> str:
    """List a depot."""
    return listing(depot, owner)


def converse(invoke, ainvoke, is_async):
    """Two conversations that open alike share the adapter: one after the other, or both at once."""
    scripts = [Script("walnut"), Script("quince")]

    async def both():
        return await asyncio.gather(*map(ainvoke, scripts))

    results = asyncio.run(both()) if is_async else list(map(invoke, scripts))
    for script, other in zip(scripts, reversed(scripts), strict=True):
        script.check([other.owner])
    return results


@sync_and_async
def test_langchain(is_async):
    pytest.importorskip("langchain")
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langgraph.checkpoint.memory import InMemorySaver

    class Model(BaseChatModel):
        script: Script
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            assert {tool.name: list(tool.args) for tool in tools} == {"recall": ["query"], "stock": ["owner", "depot"]}
            return self

        def _generate(self, messages, *_, **__):
            tool, said = self.script.reply([m.model_dump_json() for m in messages], messages[-1].content)
            call = {"id": f"c{len(self.script.requests)}", "name": tool, "args": said}
            reply = AIMessage("", tool_calls=[call]) if tool else AIMessage(said)
            return ChatResult(generations=[ChatGeneration(message=reply)])

    middleware, saver = contextbath.for_langchain(small()), InMemorySaver()

    def start(script, method, text=OPENING):
        settings = {"system_prompt": SYSTEM["content"], "checkpointer": saver}
        agent = create_agent(Model(script=script), [stock], middleware=[middleware], **settings)
        return getattr(agent, method)({"messages": [("user", text)]}, {"configurable": {"thread_id": script.owner}})

    results = converse(lambda s: start(s, "invoke"), lambda s: start(s, "ainvoke"), is_async)
    assert [len(result["messages"]) for result in results] == [2 * STEPS + 6] * 2


@pytest.mark.parametrize("way", ["sync", "async", "streamed"])
def test_openai_agents(way):
    agents = pytest.importorskip("agents")
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    bath = contextbath.for_openai_agents(small())
    config = agents.RunConfig(call_model_input_filter=bath, tracing_disabled=True)

    def start(script, method):
        def respond(call):
            assert call.tools[1].params_json_schema["required"] == ["query"]
            request = [call.system_instructions, *map(json.dumps, call.input)]
            tool, said = script.reply(request, call.input[-1].get("output"))
            return [function_call(tool, said, call_id=f"c{len(script.requests)}") if tool else assistant_message(said)]

        model = ScriptedModel([ModelStep.respond(respond)] * (STEPS + 3))
        tools = [agents.function_tool(stock), bath.tool]
        agent = agents.Agent(name="Keeper", instructions=SYSTEM["content"], model=model, tools=tools)
        return getattr(agents.Runner, method)(agent, OPENING, run_config=config, max_turns=50)

    async def later(script):
        if way == "async":
            return await start(script, "run")
        result = start(script, "run_streamed")
        assert [event async for event in result.stream_events()]
        return result

    results = converse(lambda script: start(script, "run_sync"), later, way != "sync")
    assert [len(result.to_input_list()) for result in results] == [2 * STEPS + 6] * 2


@sync_and_async
def test_pydantic_ai(is_async):
    pydantic_ai = pytest.importorskip("pydantic_ai")
    from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    capability = contextbath.for_pydantic_ai(small())
    agent = pydantic_ai.Agent(system_prompt=SYSTEM["content"], tools=[stock], capabilities=[capability])

    def model(script):
        def respond(messages, info):
            assert {tool.name for tool in info.function_tools} == {"recall", "stock"}
            assert all(isinstance(m.parts[0], ThinkingPart) for m in messages if m.kind == "response")
            tool, said = script.reply([repr(m.parts) for m in messages], messages[-1].parts[-1].content)
            return ModelResponse(
                [ThinkingPart("Next.", signature="s"), ToolCallPart(tool, said) if tool else TextPart(said)]
            )

        return FunctionModel(respond)

    results = converse(
        lambda s: agent.run_sync(OPENING, model=model(s)), lambda s: agent.run(OPENING, model=model(s)), is_async
    )
    assert [len(result.all_messages()) for result in results] == [2 * STEPS + 6] * 2

    def go_on(messages, info):
        assert info.instructions == "Be brief." and "[Compacted history" in repr(messages[0].parts)
        return ModelResponse([TextPart(messages[-1].parts[-1].content)])

    kind, rounds = pydantic_ai.messages.ModelMessagesTypeAdapter, len(capability.session._store.lineage(None))
    history = kind.validate_json(results[0].all_messages_json())
    again = agent.run_sync("Thanks.", model=FunctionModel(go_on), message_history=history, instructions="Be brief.")
    assert again.output == "Thanks." and len(capability.session._store.lineage(None)) <= rounds + 1


@pytest.mark.filterwarnings("ignore:.*RetryPromptPart")
def test_pydantic_ais_parts_keep_their_speakers():
    parts = pytest.importorskip("pydantic_ai.messages")
    picture = parts.BinaryContent(b"\x89PNG" * 900, media_type="image/png")
    found = [{"url": "https://example.org/depots", "encrypted_content": "QUJD" * 900}]
    searched = [
        parts.NativeToolCallPart("web_search", {"q": "depots"}, "s"),
        parts.NativeToolReturnPart("web_search", found, "s"),
    ]
    history = [
        parts.ModelRequest([parts.UserPromptPart([OPENING, picture, parts.CachePoint()])]),
        parts.ModelResponse([*searched, parts.ToolCallPart("stock", '{"depot": ', "a")]),
        parts.ModelRequest([parts.RetryPromptPart("The depot is missing.", tool_name="stock", tool_call_id="a")]),
        parts.ModelResponse([parts.TextPart(listing(1, lines=300))]),
        parts.ModelRequest([parts.RetryPromptPart("Always answer in JSON."), parts.UserPromptPart("Use metres.")]),
        parts.ModelResponse([parts.TextPart(listing(2, lines=100))]),
        parts.ModelRequest([parts.UserPromptPart("Go on.")]),
    ]
    session = small()
    assert contextbath.for_pydantic_ai(session)._compacted(history)[1:] == history[-1:]
    speakers = {entry.text: entry.speaker for entry in session.rounds[0].fragments()}
    said = {text for text, speaker in speakers.items() if speaker == "person"}
    assert said == {*TASK, RULE, "[file]", "Use metres."} and speakers["The depot is missing."] == "tool"
    assert "example.org" in str(speakers) and "QUJD" not in str(speakers)


@pytest.mark.parametrize(
    ("extra", "module"),
    [
        ("langchain", "langchain.agents.middleware"),
        ("openai-agents", "agents.run"),
        ("pydantic-ai", "pydantic_ai.capabilities"),
    ],
)
def test_a_missing_framework_names_its_extra(monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(contextbath.InputError, match=f"the '{extra}' extra"):
        getattr(contextbath, f"for_{extra.replace('-', '_')}")(small())
