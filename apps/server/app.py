"""The application: its routes, its limits, and the work that it does by the clock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tillkeeper.apps.server import shapes, staff_routes, ticket_routes
from tillkeeper.apps.server.guard import Guard
from tillkeeper.apps.server.refusals import MEANINGS, refusal
from tillkeeper.apps.server.service import Post, Served, Service
from tillkeeper.apps.server.ticking import Job, repeating
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import TillkeeperError
from tillkeeper.webhook import signing_key

TICK_SECONDS = 5.0
DELIVERY_SECONDS = 0.25  # a customer may be waiting for the reply
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": shapes.Error, "description": meaning} for status, meaning in MEANINGS.items()
}


def create_app(desk: Desk, *, post: Post | None = None, tick_seconds: float | None = TICK_SECONDS) -> FastAPI:
    """The API and the inbox, as an ASGI application. The caller closes the desk.

    `post` takes each customer's message in place of the graph; when it returns None, the answer is 202.
    With `tick_seconds=None`, calling `desk.tick()` is left to cron or to workers.
    """

    jobs: list[Job] = [(desk.tick, tick_seconds)] if tick_seconds else []
    if jobs and desk.webhook.url:
        signing_key()  # refuses to start without one
        jobs.append((desk.webhook.deliver, DELIVERY_SECONDS))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with repeating(jobs):
            yield

    app = FastAPI(
        title="Tillkeeper",
        version=version("tillkeeper"),
        docs_url=None,  # these two pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    app.state.service = Service(desk, post)
    app.add_middleware(Guard)
    for kind in (TillkeeperError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refuse)
    app.get("/health", responses={503: REFUSALS[503]})(health)
    app.include_router(ticket_routes.router, responses=REFUSALS)
    app.include_router(staff_routes.router, responses=REFUSALS)
    return app


def health(service: Served) -> shapes.Health:
    """Whether the server can reach its database. It needs no credential."""
    service.desk.db.one("SELECT version FROM format")
    return shapes.Health(status="ok")


def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error).as_json()
