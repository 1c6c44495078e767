"""The OpenAI Agents SDK's input filter. Only the request changes: the run keeps the whole history."""

import asyncio
from contextvars import ContextVar
from typing import Any

from agents import FunctionTool, RunContextWrapper, function_tool
from agents.run import CallModelData, ModelInputData

from contextbath.session.api import Session
from contextbath.session.recall import TOOL_DESCRIPTION

# A tool is told only how its run began. It runs in a copy of the context in which its turn's filter ran.
_HISTORY: ContextVar[list[Any]] = ContextVar("history")


class SessionFilter:
    def __init__(self, session: Session, name: str) -> None:
        async def recall(run: RunContextWrapper[Any], query: str) -> str:
            history = _HISTORY.get([])
            is_this_run = history[:1] == run.turn_input[:1]  # one that resumes at a call has had no filter yet
            return await asyncio.to_thread(session.recall, query, messages=history if is_this_run else run.turn_input)

        self.session = session
        self.tool: FunctionTool = function_tool(recall, name_override=name, description_override=TOOL_DESCRIPTION)

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        history = data.model_data.input
        _HISTORY.set(history)
        name = self.tool.name if any(tool.name == self.tool.name for tool in data.agent.tools) else None
        compacted = await asyncio.to_thread(self.session.compact, history, recall_tool=name)
        return ModelInputData(input=compacted, instructions=data.model_data.instructions)
