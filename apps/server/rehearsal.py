"""Where the page for trying the desk runs: never where it could move real money or write to a real customer."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tillkeeper.desk import Desk
from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Account, Plan
from tillkeeper.settings import Settings
from tillkeeper.stores.records.columns import AMOUNTS, TABLES
from tillkeeper.tools.lookups import read_account

SHARED = ("policies", "examples", "replies.toml", ".cache")  # linked, so that an edit can be tried at once
KEPT_SETTINGS = ("encoder", "embeddings", "chat_model", "investigation", "controls")
IDLE_SECONDS = 900


class Rehearsal:
    """A temporary sandbox with the workspace's handbook, and a copy of each customer who is tried.

    `on_a_copy=False` uses the desk itself, for one that holds nothing but sample records.
    """

    def __init__(self, desk: Desk, *, on_a_copy: bool) -> None:
        self._real, self.on_a_copy = desk, on_a_copy
        self._desk = None if on_a_copy else desk
        self._lock, self._opened, self._used = threading.RLock(), ExitStack(), 0.0

    @contextmanager
    def current(self) -> Iterator[Desk | None]:
        with self._lock:
            self._used = time.monotonic()
            yield self._desk

    @contextmanager
    def desk_for(self, ticket_id: str, customer_id: str | None) -> Iterator[Desk]:
        """A new conversation starts from the customer's records as they really are."""
        with self.current() as desk:
            if desk is None or (self.on_a_copy and not desk.tickets.find(ticket_id)):
                account = read_account(self._real.billing, customer_id, recent=None) if customer_id else None
                if desk is None or (customer_id and desk.tickets.of_customer(customer_id)):
                    desk = self._open()
                if account:
                    desk.import_records(_tables(account))
            yield desk

    def close_if_idle(self) -> None:
        with self._lock:
            if time.monotonic() - self._used > IDLE_SECONDS:
                self.close()

    def close(self) -> None:
        with self._lock:
            self._opened.close()
            self._desk = None if self.on_a_copy else self._desk

    def _open(self) -> Desk:
        self.close()
        real, folder = self._real, Path(self._opened.enter_context(TemporaryDirectory(prefix="tillkeeper-try-")))
        for name in SHARED:
            if (real.path / name).exists():
                (folder / name).symlink_to(real.path / name)
        kept = {name: getattr(real.settings, name) for name in KEPT_SETTINGS}
        harmless = real.parts.tools.harmless()
        settings = Settings(billing="sandbox").model_copy(update=kept)
        copy = Desk(folder, clock=real.clock, settings=settings, tools=harmless, chat_model=real.chat_model)
        self._desk = self._opened.enter_context(copy)
        return self._desk


def _tables(account: Account) -> dict[str, list[dict[str, str]]]:
    """Any billing system's records, as rows to import."""

    def row(table: str, record: Any) -> dict[str, str]:
        priced = account.get(Plan, record.plan_id) if table == "subscriptions" else record
        currency = getattr(priced, "currency", None)
        cells = {column: _cell(column, getattr(record, column), currency) for column in TABLES[table]}
        return {**getattr(record, "extra", {}), **cells}

    records = {table: [account.customer] if table == "customers" else getattr(account, table) for table in TABLES}
    return {table: [row(table, each) for each in found] for table, found in records.items() if found}


def _cell(column: str, value: object, currency: str | None) -> str:
    if column in AMOUNTS and isinstance(value, int):
        return to_major(value, currency) if currency else ""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.isoformat() if isinstance(value, datetime) else str(value)
