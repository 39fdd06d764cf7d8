"""A throw-away desk on which tickets are played one at a time, each at its own moment and from a clean slate."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from tillkeeper.apps.evaluation.costs import Cost
from tillkeeper.apps.throwaway import throwaway_desk
from tillkeeper.desk import Desk
from tillkeeper.domain.billing import Billing
from tillkeeper.domain.errors import PolicyError
from tillkeeper.stores.sqlite import SqliteDatabase


@dataclass
class SetClock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


class StandIn:
    def __init__(self, desk: Desk, clock: SetClock, empty: sqlite3.Connection) -> None:
        assert isinstance(desk.db, SqliteDatabase)
        self.desk, self.clock, self._db, self._empty = desk, clock, desk.db, empty
        with self._db.connection() as connection:
            connection.backup(empty)
        self.start(clock.now)

    def start(self, now: datetime) -> None:
        """A new ticket, on a desk that remembers nothing."""
        with self._db.connection() as connection:
            self._empty.backup(connection)
        self.clock.now, self.ticket_id = now, uuid4().hex

    def say(self, customer_id: str | None, text: str, requester: dict[str, str] | None = None) -> dict[str, Any]:
        given = {"customer_id": customer_id, "messages": [("user", text)], "requester": requester}
        out: dict[str, Any] = self.desk.graph.invoke(given, {"configurable": {"thread_id": self.ticket_id}})
        return out

    def cost(self) -> Cost:
        ticket = self.desk.tickets.find(self.ticket_id)
        return Cost(ticket.model_calls, ticket.tokens, ticket.microseconds / 1000) if ticket else Cost()


@contextmanager
def stand_in(desk: Desk, billing: str | Billing, **options: Any) -> Iterator[StandIn]:
    """Rules run as they will once trusted, whatever the workspace's default mode. `options` are those of `Desk`."""
    if problems := desk.policy.current().problems:
        raise PolicyError("\n".join(problems))
    controls = desk.settings.controls.model_copy(update={"default_mode": "auto", "reviewer_limits": {}})
    clock = SetClock(desk.clock())
    with throwaway_desk(desk, billing, controls, clock=clock, **options) as copy:
        copy.parts.classifier.read("Hello")  # loads the model, which is no part of any ticket's time
        with closing(sqlite3.connect(":memory:")) as empty:
            yield StandIn(copy, clock, empty)
