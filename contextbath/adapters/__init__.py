"""A `Session` in each agent framework. A framework is imported only when its adapter is asked for."""

from typing import TYPE_CHECKING

from contextbath.errors import InputError, require
from contextbath.session.api import Session

if TYPE_CHECKING:
    from contextbath.adapters.langchain import SessionMiddleware
    from contextbath.adapters.openai_agents import SessionFilter
    from contextbath.adapters.pydantic_ai import SessionCapability


def for_langchain(session: Session, tool: str = "recall") -> "SessionMiddleware":
    """Middleware for `create_agent`, which brings a recall tool of the name `tool`."""
    require("langchain.agents.middleware", "langchain")
    from contextbath.adapters.langchain import SessionMiddleware

    return SessionMiddleware(_checked(session), tool)


def for_openai_agents(session: Session, tool: str = "recall") -> "SessionFilter":
    """A `call_model_input_filter` for the OpenAI Agents SDK. Its `tool` goes among the agent's tools."""
    require("agents.run", "openai-agents")
    from contextbath.adapters.openai_agents import SessionFilter

    return SessionFilter(_checked(session), tool)


def for_pydantic_ai(session: Session, tool: str = "recall") -> "SessionCapability":
    """A capability for a Pydantic AI agent, which brings a recall tool of the name `tool`."""
    require("pydantic_ai.capabilities", "pydantic-ai")
    from contextbath.adapters.pydantic_ai import SessionCapability

    return SessionCapability(_checked(session), tool)


def _checked(session: object) -> Session:
    if not isinstance(session, Session):
        raise InputError(f"session: expected a contextbath.Session, got {type(session).__name__}")
    return session
