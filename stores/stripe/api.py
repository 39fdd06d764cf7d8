"""Requests through Stripe's SDK: plain JSON back, every page read, and errors sorted by what they prove."""

import random
import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from tillkeeper.domain.errors import BillingRefused, BillingUnavailable, InvalidInput

if TYPE_CHECKING:
    from stripe import StripeClient

Json = dict[str, Any]

API_VERSION = "2026-12-16.endive"  # the shapes that this package reads, whatever the account's or the client's default
TIMEOUT_SECONDS = 20.0
PAUSES = (0.25, 0.5, 1.0)
PAGE = 100
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Rejected(BillingUnavailable):
    """Stripe turned the request down, and did nothing."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def connect(key: str, api_base: str | None, timeout: float) -> "StripeClient":
    try:
        import stripe
    except ImportError:
        raise InvalidInput('Stripe billing needs its extra: run pip install ".[stripe]" in the clone') from None
    if not re.fullmatch(r"[sr]k\w+", key, re.ASCII):
        raise InvalidInput(
            "the Stripe API key is not a secret key (sk_...) or a restricted one (rk_...): copy it again"
        )
    base = urlsplit(api_base or "")
    if api_base and base.scheme != "https" and not (base.scheme == "http" and base.hostname in LOOPBACK):
        raise InvalidInput("the Stripe API base would carry the key unencrypted: start it with https://")
    stripe.enable_telemetry = False
    return stripe.StripeClient(
        key,
        base_addresses={"api": api_base.rstrip("/")} if api_base else None,
        http_client=stripe.RequestsClient(timeout=timeout),
    )


def path(*segments: str | None) -> str:
    """An address in which no id can name anything but itself."""
    if not all(part.strip(".") for segment in segments for part in (segment or "").split("/")):
        raise Rejected("Stripe has no record with such an id", 404)
    return "/v1/" + "/".join(quote(segment or "", safe="") for segment in segments)


class StripeApi:
    def __init__(self, client: "StripeClient") -> None:
        self._client = client
        # A key counts as live unless it says otherwise.
        self.live = not re.match(r"[a-z]+_test_", client._requestor.api_key or "")

    def get(self, address: str, **params: Any) -> Json:
        return self.send("get", address, params, harmless=True)

    def find(self, kind: str, record_id: str | None, **params: Any) -> Json | None:
        """One record, or `None` if there is no such record, or no longer."""
        try:
            record = self.get(path(kind, record_id), **params)
        except Rejected as error:
            # A customer can write any id, and /v1/charges/search is another endpoint, which answers 400.
            if error.status == 404 or record_id == "search":
                return None
            raise
        return None if record.get("deleted") else record

    def every(self, address: str, **params: Any) -> list[Json]:
        return list(self.rest(self.get(address, limit=PAGE, **params), address, **params))

    def rest(self, page: Json, address: str, **params: Any) -> Iterator[Json]:
        """A page's records, and those of the pages after it."""
        yield from page["data"]
        while page["has_more"]:
            page = self.get(address, limit=PAGE, starting_after=page["data"][-1]["id"], **params)
            yield from page["data"]

    def commit(self, address: str, params: Json, *, key: str | None = None, method: str = "post") -> Json:
        """Send a request before which the action has had no effect, so that a rejection refuses all of it."""
        try:
            return self.send(method, address, params | {"idempotency_key": key})
        except Rejected as error:
            raise BillingRefused(str(error)) from error

    def send(self, method: str, address: str, params: Json, *, harmless: bool = False) -> Json:
        """Anything is sent again after a 429, which Stripe did not act on; only a `harmless` request after a fault."""
        from stripe import IdempotencyError, RateLimitError, StripeError

        options = {"stripe_version": API_VERSION, "max_network_retries": 0}
        pauses = iter(PAUSES)
        while True:
            try:
                answer: Json = self._client.raw_request(method, address, **params, **options).data
                return answer
            except StripeError as error:
                status, busy = error.http_status or 0, isinstance(error, RateLimitError)
                if status == 401:
                    raise Rejected("Stripe does not accept the API key: check STRIPE_API_KEY", status) from None
                # A conflict over an idempotency key means that another request with that key did arrive.
                if status in (400, 402, 403, 404) and not busy and not isinstance(error, IdempotencyError):
                    raise Rejected(f"Stripe refused: {error.user_message}", status) from error
                pause = next(pauses, None) if busy or harmless else None
                if pause is None:
                    cause = f"answered {status}" if status else "did not answer"
                    raise BillingUnavailable(f"Stripe {cause} to {method.upper()} {address}: try later") from error
                time.sleep(pause * random.uniform(0.5, 1))
