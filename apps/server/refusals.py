"""Each error as an HTTP status and one sentence."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound, TillkeeperError

STATUSES = ((NotFound, 404), (Conflict, 409), (InvalidInput, 422))
MEANINGS = {
    400: "The request cannot be read.",
    401: "The credential is missing, unknown or revoked.",
    403: "The credential has the other role.",
    404: "There is no such ticket, customer, approval or action.",
    409: "Somebody else owns it or has decided it.",
    413: "The request is too large.",
    422: "The input is refused, and nothing was stored.",
    429: "A rate limit is reached: see Retry-After.",
    503: "The database, the billing system or a model is out of reach: send the same request again later.",
}


@dataclass(frozen=True, slots=True)
class Refusal:
    status: int
    message: str
    headers: Mapping[str, str] | None = None

    def as_json(self) -> Response:
        return Response(json.dumps({"error": self.message}), self.status, self.headers, "application/json")


def refusal(error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        return Refusal(422, "; ".join(faults))
    for kind, status in STATUSES:
        if isinstance(error, kind):
            return Refusal(status, str(error))
    # These can name files and hosts, so the detail goes to the log alone.
    logging.getLogger(__name__).error("%s: %s", type(error).__name__, error)
    if isinstance(error, TillkeeperError):
        return Refusal(503, f"{type(error).__name__}: see the server's log, and send the same request again later")
    return Refusal(500, "the server failed: see its log. It is safe to send the same request again")
