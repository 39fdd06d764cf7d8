"""Signing in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from tillkeeper.apps.server.inbox.visit import COOKIE, Acting, check_origin, go, render
from tillkeeper.apps.server.service import Served
from tillkeeper.stores.credentials import SIGN_IN_LASTS

router = APIRouter()
OWN_PAGE = re.compile(r"/[a-z]+(/[\w%.~-]+)?", re.ASCII)


@router.get("/sign-in")
def sign_in_page(to: str = "") -> Response:
    return render("sign_in", to=to, error="")


@router.post("/sign-in", dependencies=[Depends(check_origin)])
def sign_in(
    request: Request, service: Served, secret: Annotated[str, Form()] = "", to: Annotated[str, Form()] = ""
) -> Response:
    credential = service.credentials.holder(secret.strip())
    if credential is None or credential.role != "reviewer":
        fault = "That is an integration's credential." if credential else "That credential is unknown or revoked."
        return render("sign_in", 401, to=to, error=fault)
    service.requests.count(credential.name)
    response = go(to if OWN_PAGE.fullmatch(to) else "/approvals")
    # The origin tells of TLS even when a proxy does not.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    cookie, seconds = service.credentials.sign_in(secret.strip()), int(SIGN_IN_LASTS.total_seconds())
    response.set_cookie(COOKIE, cookie, max_age=seconds, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(visit: Acting) -> Response:
    visit.service.credentials.sign_out(visit.cookie)
    response = go("/sign-in")
    response.delete_cookie(COOKIE)
    return response
