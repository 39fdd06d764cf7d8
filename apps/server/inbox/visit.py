"""A signed-in reviewer's request, and the page that answers it."""

import hmac
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlsplit

from fastapi import Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tillkeeper.apps.server.inbox import words
from tillkeeper.apps.server.service import Served, Service
from tillkeeper.desk import Desk
from tillkeeper.domain.money import display

COOKIE = "tillkeeper"
PAGE = 50  # rows
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"money": display, "segment": lambda text: quote(text, safe=""), "count": "{:,}".format}
for _word in (words.cause, words.deed, words.deeds, words.moment, words.particulars, words.plain, words.span):
    TEMPLATES.filters[_word.__name__] = _word
TEMPLATES.filters["date"] = words.short_date


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(TEMPLATES.get_template(f"{template}.html").render(values), status)


def go(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


@dataclass(frozen=True)
class Visit:
    service: Service
    reviewer: str
    cookie: str

    @property
    def desk(self) -> Desk:
        return self.service.desk

    @property
    def csrf(self) -> str:
        """Only a page served to this very browser can know it."""
        return hmac.new(self.cookie.encode(), b"form", "sha256").hexdigest()

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        desk = self.desk
        waiting = {
            "approvals": desk.approvals.count(),
            "handoffs": desk.handoffs.count(),
            "manual": desk.manual.count(),
        }
        frame = {"tab": template, "reviewer": self.reviewer, "csrf": self.csrf, "now": desk.clock(), "error": ""}
        frame |= {"waiting": waiting, "stopped": desk.automation.stopped, "page_size": PAGE}
        return render(template, status, **frame | {"stuck": desk.parts.gate.outbox.count_stuck()} | values)


def check_origin(request: Request) -> None:
    """Browsers say where a request comes from. Another port of the same host is another origin, and shares cookies."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    ours = site in ("same-origin", "none") if site else not origin or urlsplit(origin).netloc == request.url.netloc
    if not ours:
        raise HTTPException(403, "this form was sent from another site, so nothing was done")


def _viewing(request: Request, service: Served) -> Visit:
    cookie = request.cookies.get(COOKIE, "")
    credential = service.credentials.signed_in(cookie) if cookie else None
    if credential is None or credential.role != "reviewer":
        raise HTTPException(401, "sign in first")
    service.requests.count(credential.name)
    return Visit(service, credential.name, cookie)


Viewing = Annotated[Visit, Depends(_viewing)]


async def _acting(request: Request, visit: Viewing, csrf: Annotated[str, Form()] = "") -> Visit:
    check_origin(request)
    if not hmac.compare_digest(csrf.encode(errors="replace"), visit.csrf.encode()):
        raise HTTPException(403, "this form is out of date, so nothing was done: go back, reload, and try again")
    return visit


Acting = Annotated[Visit, Depends(_acting)]
