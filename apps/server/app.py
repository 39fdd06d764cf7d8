"""The application: its routes, its limits, and the work that it does by the clock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tillkeeper.apps.server import shapes, staff_routes, ticket_routes
from tillkeeper.apps.server.guard import Guard
from tillkeeper.apps.server.inbox import approvals, overview, queues, signing_in, tickets, trying
from tillkeeper.apps.server.inbox.visit import go, render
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


def create_app(
    desk: Desk, *, post: Post | None = None, tick_seconds: float | None = TICK_SECONDS, sample_records: bool = False
) -> FastAPI:
    """The API and the inbox, as an ASGI application. The caller closes the desk.

    `post` takes each customer's message in place of the graph; when it returns None, the answer is 202.
    With `tick_seconds=None`, calling `desk.tick()` is left to cron or to workers.
    `sample_records` says that no customer is real, so the page for trying the desk may use it, and not a copy.
    """

    service = Service(desk, post, sample_records=sample_records)
    jobs: list[Job] = [(desk.tick, tick_seconds)] if tick_seconds else []
    if (jobs or post) and desk.webhook.url:  # workers tick, but too seldom for a reply to wait on
        signing_key()  # refuses to start without one
        jobs.append((desk.webhook.deliver, DELIVERY_SECONDS))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(service.rehearsals):
            async with repeating([*jobs, (service.rehearsals.close_idle, 60)]):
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
    app.state.service = service
    app.add_middleware(Guard)
    for kind in (TillkeeperError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _refuse)
    app.get("/health", responses={503: REFUSALS[503]})(health)
    app.include_router(ticket_routes.router, responses=REFUSALS)
    app.include_router(staff_routes.router, responses=REFUSALS)
    for pages in (signing_in, approvals, queues, tickets, overview, trying):
        app.include_router(pages.router, include_in_schema=False)
    # An editable install is a tree of links.
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static"), follow_symlink=True))
    return app


def health(service: Served) -> shapes.Health:
    """Whether the server can reach its database. It needs no credential."""
    service.desk.db.one("SELECT version FROM format")
    return shapes.Health(status="ok")


def _refuse(request: Request, error: Exception) -> Response:
    refused, path = refusal(error), request.scope["path"]
    if path.startswith(("/v1/", "/health", "/openapi.json")):
        return refused.as_json()
    if refused.status == 401:
        return go(f"/sign-in?to={quote(path)}" if request.method == "GET" else "/sign-in")
    page = render("refusal", refused.status, title=HTTPStatus(refused.status).phrase, message=refused.message)
    page.headers.update(refused.headers or {})
    return page
