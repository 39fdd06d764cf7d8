"""Where the page for trying the desk runs: never where it could move real money or write to a real customer."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tillkeeper.apps.throwaway import throwaway_desk
from tillkeeper.desk import Desk
from tillkeeper.stores.copied_billing import CopiedBilling
from tillkeeper.stores.schema import migrate
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.tools.lookups import read_account

IDLE_SECONDS = 900


class Rehearsal:
    """One reviewer's temporary desk, with the workspace's handbook and a copy of each customer whom they try.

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
                    self._billing.copy(account)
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
        real, enter = self._real, self._opened.enter_context
        folder = Path(enter(TemporaryDirectory(prefix="tillkeeper-try-")))
        records = enter(closing(SqliteDatabase(folder / "records.db")))
        migrate(records)
        self._billing = CopiedBilling(records, real.clock, real.billing)
        self._desk = enter(throwaway_desk(real, self._billing))
        return self._desk


class Rehearsals:
    """Each reviewer has their own, so that nobody's fresh start clears a colleague's conversation."""

    def __init__(self, desk: Desk, *, on_a_copy: bool) -> None:
        self._desk, self._on_a_copy = desk, on_a_copy
        self._by_reviewer: dict[str, Rehearsal] = {}

    def of(self, reviewer: str) -> Rehearsal:
        return self._by_reviewer.setdefault(reviewer, Rehearsal(self._desk, on_a_copy=self._on_a_copy))

    def close_idle(self) -> None:
        for rehearsal in list(self._by_reviewer.values()):
            rehearsal.close_if_idle()

    def close(self) -> None:
        for rehearsal in list(self._by_reviewer.values()):
            rehearsal.close()
