"""The routes."""

import asyncio
import contextlib
import hmac
from collections.abc import AsyncIterator, Coroutine, Mapping
from typing import Annotated, Any, NoReturn, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from contextbath.errors import unknown_name
from contextbath.files import MEGABYTE
from contextbath.rulesets.ruleset import Ruleset
from contextbath.server import schema
from contextbath.server.work import Pools
from contextbath.treatment.tokens import ESTIMATE
from contextbath.version import __version__

ROUTE = "/api/v1/treatments/context-bath"
_Result = TypeVar("_Result")
_PARAMETERS = ("rules", "budget", "tokenizer")
_BEARER = HTTPBearer(auto_error=False)
_PROBLEMS = {
    400: "The body is not JSON.",
    413: "The body is over the limit.",
    422: "A field or parameter is wrong. The message names it.",
    500: "The treatment failed. The message gives only the kind of error.",
    503: "A worker stopped, or the server is stopping.",
}


def create_app(
    rulesets: Mapping[str, Ruleset],
    default: str,
    token: str,
    workers: int,
    max_megabytes: float,
    closing: asyncio.Event,
) -> FastAPI:
    """A request can name only the keys of `rulesets`. Once `closing` is set, unfinished requests are given up."""
    pools = Pools(workers)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with contextlib.closing(pools):
            await pools.warm_up(rulesets[default])
            yield

    def authorize(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> None:
        if not (given and hmac.compare_digest(given.credentials.encode("latin-1"), token.encode())):
            raise HTTPException(401, "Authorization: a valid bearer token is needed", {"WWW-Authenticate": "Bearer"})

    # FastAPI's own documentation pages load scripts from other hosts, so only the schema is served.
    app = FastAPI(title="contextbath", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_exception_handler(RequestValidationError, _name_the_parameter)
    problems = _PROBLEMS | ({401: "The bearer token is missing or wrong."} if token else {})
    responses: dict[int | str, dict[str, Any]] = {
        status: {"model": schema.Problem, "description": text} for status, text in problems.items()
    }

    @app.post(
        ROUTE,
        summary="Treat a context",
        description=f"Nothing is stored or logged. A body may have up to {max_megabytes:g} MB.",
        response_model=schema.TreatmentResponse,
        responses=responses,
        dependencies=[Depends(authorize)] if token else [],
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": schema.REQUEST}}}},
    )
    async def treat(
        request: Request,
        rules: str = Query(default, json_schema_extra={"enum": [*rulesets]}),
        budget: int | None = Query(None, ge=1, description="The most tokens that compactContext may take."),
        tokenizer: str = Query(ESTIMATE, description="estimate, or a tiktoken encoding or model name."),
    ) -> Response:
        for name in request.query_params:
            if name not in _PARAMETERS:
                raise HTTPException(422, unknown_name("parameter", name, _PARAMETERS))
        if rules not in rulesets:
            raise HTTPException(422, f"rules: {unknown_name('rule set', rules, rulesets)}")
        sent = await _unless(_body(request, max_megabytes), _closed(closing))
        work = pools.answer(sent, rulesets[rules], budget, tokenizer)
        status, body = await _unless(work, _closed(closing), _abandoned(request))
        return Response(body, status, media_type="application/json")

    @app.get("/healthz", summary="Check that the server answers")
    async def healthz() -> schema.Health:
        return schema.Health(status="ok", version=__version__)

    return app


async def _unless(work: Coroutine[Any, Any, _Result], *objections: Coroutine[Any, Any, NoReturn]) -> _Result:
    """The result of `work`, which is cancelled if one of the others raises first."""
    tasks: list[asyncio.Task[_Result]] = [asyncio.create_task(one) for one in (work, *objections)]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _closed(closing: asyncio.Event) -> NoReturn:
    await closing.wait()
    raise HTTPException(503, "the server is stopping; try again")


async def _abandoned(request: Request) -> NoReturn:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise HTTPException(400, "the client has gone")


async def _body(request: Request, max_megabytes: float) -> bytes:
    """A declared length is refused before any of the body is read, and an undeclared one as soon as it is too long."""
    limit = max_megabytes * MEGABYTE
    too_large = HTTPException(413, f"body: larger than the limit of {max_megabytes:g} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "body: the client stopped sending") from None
    return bytes(body)


def _name_the_parameter(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    fault = error.errors()[0]
    return JSONResponse({"detail": f"{fault['loc'][-1]}: {fault['msg']}"}, 422)
