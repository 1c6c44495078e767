"""LangChain's agent middleware. Only the request changes: the agent's state keeps the whole history."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools import ToolRuntime, tool

from contextbath.session.api import Session
from contextbath.session.recall import TOOL_DESCRIPTION


class SessionMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, session: Session, name: str) -> None:
        @tool(name, description=TOOL_DESCRIPTION)
        def recall(query: str, runtime: ToolRuntime[Any, Any]) -> str:
            return session.recall(query, messages=runtime.state["messages"])

        self.session, self.tools = session, [recall]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._compacted(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._compacted, request))

    def _compacted(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        return request.override(messages=self.session.compact(request.messages, recall_tool=self.tools[0].name))
