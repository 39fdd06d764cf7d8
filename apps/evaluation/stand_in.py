"""A copy of a desk that can change nothing real: its own database, no webhook, and no working write tools."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from uuid import uuid4

from tillkeeper.desk import Desk
from tillkeeper.domain.billing import Billing
from tillkeeper.domain.errors import PolicyError
from tillkeeper.stores.sqlite import SqliteDatabase

ONLY_READ = ("policies", "examples", "replies.toml")


@dataclass
class SetClock:
    now: datetime

    def __call__(self) -> datetime:
        return self.now


class Cost(NamedTuple):
    model_calls: int = 0
    tokens: int = 0
    milliseconds: float = 0.0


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
    apart = {"billing": "sandbox", "database": None, "webhook": None, "controls": controls}
    options = (
        {"chat_model": desk.chat_model}
        | options
        | {"billing": billing, "database": None, "tools": desk.parts.tools.harmless()}
    )
    clock = SetClock(desk.clock())
    with TemporaryDirectory(prefix="tillkeeper-") as folder, closing(sqlite3.connect(":memory:")) as empty:
        _copy(desk.path, Path(folder))
        settings = desk.settings.model_copy(update=apart)
        with Desk(folder, settings=settings, clock=clock, **options) as copy:
            copy.parts.classifier.read("Hello")  # loads the model, which is no part of any ticket's time
            yield StandIn(copy, clock, empty)


def _copy(workspace: Path, folder: Path) -> None:
    for name in ONLY_READ:
        if (workspace / name).exists():
            (folder / name).symlink_to(workspace / name, target_is_directory=(workspace / name).is_dir())
    with suppress(OSError):  # it only saves embedding the handbook again
        shutil.copytree(workspace / ".cache", folder / ".cache")


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))] if values else 0.0


def costs_in_words(costs: list[Cost]) -> str:
    times = [cost.milliseconds for cost in costs]
    calls, tokens = sum(cost.model_calls for cost in costs), sum(cost.tokens for cost in costs)
    latency = f"{percentile(times, 0.5):,.0f} ms a ticket (median), {percentile(times, 0.95):,.0f} ms (95th percentile)"
    return f"{calls:,} chat-model calls, {tokens:,} tokens; {latency}."
