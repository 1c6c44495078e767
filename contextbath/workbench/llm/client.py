"""A model by name, through Pydantic AI's direct requests.

Its agents check for a new release over the network and may be traced. A direct request does neither.
"""

import os
from typing import TYPE_CHECKING

from contextbath.errors import InputError, require
from contextbath.treatment.redact import MASK
from contextbath.values import leaves
from contextbath.workbench.running import limits
from contextbath.workbench.running.calls import CallError, Failure, HopelessError

if TYPE_CHECKING:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel

PROVIDERS = ("openai", "anthropic")
RETRIES = 4
_SHORTEST_KEY = 8
# Anthropic requires a limit. Other servers refuse one that is above their own, so they get none.
_ANTHROPIC_REPLY_TOKENS = 16_000


class Client:
    """An async function from a prompt to the reply. The provider's SDK retries, and honours `Retry-After`."""

    def __init__(self, provider: str, name: str) -> None:
        for module in ("pydantic_ai", provider):
            require(module, "judge")
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.settings import ModelSettings

        self._key, self._address = f"{provider.upper()}_API_KEY", f"{provider.upper()}_BASE_URL"
        address = os.environ.get(self._address)
        if address is not None and not address.lower().startswith(("http://", "https://")):
            raise InputError(f"{self._address}: expected an address that starts with http:// or https://")
        self._settings = ModelSettings(timeout=limits.timeout_seconds())
        if provider == "anthropic":
            self._settings["max_tokens"] = _ANTHROPIC_REPLY_TOKENS
        try:
            self._model = _model(provider, name)
        except UserError:
            raise InputError(f"{provider}:{name} needs a key: set {self._key}") from None
        except Exception as error:  # the SDK parses the environment's address, key and proxy
            raise InputError(f"{provider}:{name}: {Failure.of(error).reason}; check {self._address}") from None
        self._model.client.max_retries = RETRIES
        url = self._model.client.base_url
        self.host: str = url.netloc.decode()
        self.cache_key = f"{provider}:{name} at {self.host}{url.path}"

    async def __call__(self, prompt: str) -> str:
        from pydantic_ai import exceptions
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import ModelRequest

        messages = [ModelRequest.user_text_prompt(prompt)]
        try:
            async with self._model as model:
                response = await model_request(model, messages, model_settings=self._settings, instrument=False)
        except exceptions.ModelAuthenticationError as error:
            raise self._hopeless("refused the key", f"check {self._key}", error) from None
        except exceptions.ModelNotFoundError as error:
            raise self._hopeless("has no such model", f"check its name and {self._address}", error) from None
        except exceptions.ModelQuotaExceededError as error:
            raise self._hopeless("has no quota left for this key", "add to it and run again", error) from None
        except exceptions.ModelContextWindowExceededError:
            raise CallError("the prompt is too long for the model; lower CONTEXTBATH_LLM_INPUT_TOKENS") from None
        except exceptions.ModelConnectionError as error:
            if error.phase == "connect":
                raise self._hopeless("cannot be reached", f"check the network and {self._address}", error) from None
            if isinstance(error, exceptions.ModelTimeoutError):
                raise CallError("the call timed out; CONTEXTBATH_LLM_TIMEOUT sets the seconds") from None
            raise CallError(f"the connection broke off: {error}") from None
        except exceptions.ModelRateLimitError:
            raise CallError(
                "the rate limit was still reached after retries; lower CONTEXTBATH_LLM_CONCURRENCY"
            ) from None
        if response.finish_reason not in ("stop", None):
            raise CallError(f"the reply was cut off ({response.finish_reason})")
        return response.text or ""

    def _hopeless(self, fault: str, remedy: str, error: Exception) -> HopelessError:
        messages = (text for key, text in leaves(getattr(error, "body", None)) if key == "message")
        said = Failure.of(CallError(next(messages, error))).reason
        if len(key := os.environ.get(self._key, "")) >= _SHORTEST_KEY:  # a server may repeat it
            said = said.replace(key, MASK)
        return HopelessError(f"{self.host} {fault}; {remedy} ({said})")


def _model(provider: str, name: str) -> "AnthropicModel | OpenAIChatModel":
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel

        return AnthropicModel(name)
    from pydantic_ai.models.openai import OpenAIChatModel

    return OpenAIChatModel(name)  # Chat Completions is what compatible servers speak
