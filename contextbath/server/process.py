"""Start the server."""

import asyncio
import ipaddress
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import loky
import uvicorn
from fastapi import FastAPI

from contextbath.errors import InputError
from contextbath.rulesets.ruleset import BUILT_IN, Ruleset
from contextbath.server.app import ROUTE, create_app
from contextbath.treatment.api import check_rules

TOKEN_VARIABLE = "CONTEXTBATH_TOKEN"
# After a signal, requests have so long to finish, and clients so long in all to take their answers.
_GRACE_SECONDS, _LAST_SECONDS = 5, 7


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, closing: asyncio.Event) -> None:
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=_LAST_SECONDS)
        super().__init__(config)
        self._closing = closing

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._closing.set)
        await super().shutdown(sockets)


def run(host: str, port: int, rules: Sequence[str], workers: int | None, max_megabytes: float) -> None:
    if not max_megabytes > 0 or (workers is not None and workers < 1):
        raise InputError("--max-megabytes and --workers must be above zero")
    rulesets = {name: Ruleset.load(name) for name in BUILT_IN}
    given = [_offer(rulesets, place) for place in rules]
    # The route's published behaviour is the reference response, which `keyword` gives.
    default = given[0] if given else "keyword"
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    closing = asyncio.Event()
    app = create_app(rulesets, default, token, workers or loky.cpu_count(), max_megabytes, closing)
    with _listening(host, port) as listener:
        _announce(listener, default, bool(given), bool(token))
        _Server(app, closing).run([listener])


def _offer(rulesets: dict[str, Ruleset], place: str) -> str:
    """Add a rule set under its name, or its file's if that is taken, as by the built-in one that it was saved from."""
    ruleset = Ruleset.load(place)
    check_rules(ruleset)
    for name in (ruleset.name, Path(place).stem):
        if rulesets.setdefault(name, ruleset) == ruleset:
            return name
    raise InputError(f"{place}: another rule set is named {ruleset.name!r}; give this one its own `name`")


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from None


def _announce(listener: socket.socket, default: str, is_chosen: bool, has_token: bool) -> None:
    address, port = listener.getsockname()[:2]
    lines = [f"Listening: POST http://{f'[{address}]' if ':' in address else address}:{port}{ROUTE}"]
    remedy = "" if is_chosen else " For the better ones, add ?rules=standard or start with --rules standard."
    lines.append(f"The default rules are {default}.{remedy}")
    if not has_token and not ipaddress.ip_address(address).is_loopback:
        lines.append(f"warning: other machines can reach this, and it asks for no token; set {TOKEN_VARIABLE}")
    print("\n".join(lines), file=sys.stderr, flush=True)
