"""Deliver the outbox to the webhook: signed as Standard Webhooks, at least once, and in order for a ticket."""

import base64
import hmac
import json
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.outbox import Event
from tillkeeper.told import public_state
from tillkeeper.tools.gate import Gate

if TYPE_CHECKING:
    import httpx2

SECRET = "TILLKEEPER_WEBHOOK_SECRET"
MIN_KEY_BYTES = 24
AT_ONCE = 8  # requests, each for another ticket
TIMEOUT_SECONDS = 10.0
SHORT_ANSWER = 10_000  # bytes
PASS_SECONDS = 10.0  # after this, the rest waits for the next tick


class Webhook:
    def __init__(self, gate: Gate, url: str | None) -> None:
        self._gate, self.url = gate, url

    def tick(self) -> dict[str, str]:
        """Its part of `desk.tick()`. A missing secret is reported, and must not stop the rest."""
        if self.url is not None:
            self._gate.outbox.warn_of_lapses()
        try:
            self.deliver()
        except InvalidInput as error:
            logging.getLogger(__name__).error("%s", error)
            return {"(webhook)": str(error)}
        return {}

    def deliver(self) -> int:
        """Send what is due, and return how many events arrived. While one process sends, the others pass."""
        outbox = self._gate.outbox
        if self.url is None or not outbox.due(1):
            return 0
        key, client = signing_key(), self._client
        if (release := self._gate.db.try_hold("webhook", "deliver")) is None:
            return 0
        delivered, deadline = 0, time.monotonic() + PASS_SECONDS
        try:
            with ThreadPoolExecutor(AT_ONCE) as pool:
                while time.monotonic() < deadline and (events := outbox.due(2 * AT_ONCE)):
                    delivered += sum(pool.map(lambda event: self._send(event, client, key), events))
        finally:
            release()
        return delivered

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> "httpx2.Client":
        import httpx2

        return httpx2.Client(timeout=TIMEOUT_SECONDS, headers={"User-Agent": "tillkeeper"})

    def _send(self, event: Event, client: "httpx2.Client", key: bytes) -> bool:
        import httpx2

        outbox = self._gate.outbox
        if (data := self._data(event)) is None:
            outbox.end(event, "dropped")
            return False
        body = json.dumps({"type": event.kind, "timestamp": event.at, "data": data}).encode()
        try:
            with client.stream("POST", self.url or "", content=body, headers=_signed(event.id, body, key)) as response:
                error = None if response.is_success else f"HTTP {response.status_code}"
                if int(response.headers.get("content-length", SHORT_ANSWER)) < SHORT_ANSWER:
                    response.read()  # which lets the connection be used again
        except (httpx2.HTTPError, httpx2.InvalidURL) as fault:
            error = type(fault).__name__
        if error:
            logging.getLogger(__name__).warning("the webhook did not take event %s: %s", event.id, error)
            outbox.put_off(event, error)
        else:
            outbox.end(event, "delivered")
        return not error

    def _data(self, event: Event) -> dict[str, Any] | None:
        """Read when it is sent, so that the outbox holds no prose. None if there is no longer anything to tell."""
        tickets = self._gate.tickets
        if (ticket := tickets.find(event.ticket_id)) is None:
            return None
        if event.kind == "reply":
            if (reply := tickets.message(ticket.id, event.data["message_id"])) is None:
                return None
            asked = tickets.message(ticket.id, reply.id.removeprefix("re:")) if reply.role == "desk" else None
            return public_state(tickets, ticket.id, reply) | {"in_reply_to": asked and asked.id}
        data = {"ticket_id": ticket.id, "customer_id": ticket.customer_id, **event.data}
        if proposal := self._gate.ledger.get(event.data.get("approval_id", "")):
            moot = event.kind == "approval_lapsing" and proposal.status != "pending"
            return None if moot else data | {"expires_at": proposal.expires_at, "pending": proposal.status == "pending"}
        return data


def signing_key() -> bytes:
    try:
        key = base64.b64decode(os.environ.get(SECRET, "").strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < MIN_KEY_BYTES:
        fault = f"is not base64 of at least {MIN_KEY_BYTES} bytes" if os.environ.get(SECRET) else "is not set"
        raise InvalidInput(f"{SECRET} {fault}, so no event can be signed: make one with `tillkeeper webhook secret`")
    return key


def _signed(event_id: str, body: bytes, key: bytes) -> dict[str, str]:
    now = str(int(time.time()))  # the receiver compares it with its own clock
    signature = base64.b64encode(hmac.digest(key, f"{event_id}.{now}.".encode() + body, "sha256")).decode()
    signed = {"webhook-id": event_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    return signed | {"Content-Type": "application/json"}
