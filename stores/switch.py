"""The one switch that stops all automatic actions, in every process at once."""

from tillkeeper.domain.staff import staff_name
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database
from tillkeeper.stores.ledger import Ledger


class Switch:
    def __init__(self, db: Database, clock: Clock, ledger: Ledger) -> None:
        self._db, self._clock, self._ledger = db, clock, ledger

    @property
    def stopped(self) -> bool:
        return self._db.one("SELECT 1 AS found FROM switches WHERE name = 'stop'") is not None

    def stop(self, by: str) -> None:
        """From now on, a person approves every action."""
        by = staff_name(by)
        with self._db.transaction(lock="switch", durable=True):
            if self._db.insert("switches", {"name": "stop", "set_by": by, "set_at": stamp(self._clock())}):
                self._ledger.audit("", "automation_stopped", by)

    def start(self, by: str) -> None:
        by = staff_name(by)
        with self._db.transaction(lock="switch", durable=True):
            if self._db.execute("DELETE FROM switches WHERE name = 'stop'"):
                self._ledger.audit("", "automation_started", by)
