"""Tickets that a person has taken, or is to take."""

from dataclasses import dataclass

from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database


@dataclass(frozen=True, slots=True)
class Handoff:
    id: str
    ticket_id: str
    customer_id: str | None
    cause: str  # one word to count by: human, alarm, unanswered, rule, lapsed, shadow, ...
    reason: str
    summary: str
    status: str  # open, closed or returned
    opened_at: str
    closed_at: str | None = None
    staff: str | None = None  # who has answered it or taken it over


class HandoffStore:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(
        self, handoff_id: str, ticket_id: str, customer_id: str | None, cause: str, reason: str, summary: str
    ) -> bool:
        """Returns False if this hand-off was made before, or the ticket has an open one."""
        row = {"id": handoff_id, "ticket_id": ticket_id, "customer_id": customer_id, "cause": cause, "reason": reason}
        return self._db.insert("handoffs", row | {"summary": summary, "opened_at": stamp(self._clock())})

    def get(self, handoff_id: str) -> Handoff | None:
        row = self._db.one("SELECT * FROM handoffs WHERE id = ?", [handoff_id])
        return Handoff(**row) if row else None

    def open_on(self, ticket_id: str) -> Handoff | None:
        row = self._db.one("SELECT * FROM handoffs WHERE ticket_id = ? AND status = 'open'", [ticket_id])
        return Handoff(**row) if row else None

    def of_ticket(self, ticket_id: str) -> list[Handoff]:
        rows = self._db.query("SELECT * FROM handoffs WHERE ticket_id = ? ORDER BY opened_at", [ticket_id])
        return [Handoff(**row) for row in rows]

    def pending(self, limit: int | None = None, offset: int = 0) -> list[Handoff]:
        sql = "SELECT * FROM handoffs WHERE status = 'open' ORDER BY opened_at, id LIMIT ? OFFSET ?"
        return [Handoff(**row) for row in self._db.query(sql, [2**31 - 1 if limit is None else limit, offset])]

    def count(self) -> int:
        return int(self._db.query("SELECT count(*) AS n FROM handoffs WHERE status = 'open'")[0]["n"])

    def assign(self, handoff_id: str, staff: str) -> None:
        self._db.execute("UPDATE handoffs SET staff = ? WHERE id = ?", [staff, handoff_id])

    def end(self, handoff_id: str, status: str, staff: str) -> None:
        sql = "UPDATE handoffs SET status = ?, staff = ?, closed_at = ? WHERE id = ? AND status = 'open'"
        self._db.execute(sql, [status, staff, stamp(self._clock()), handoff_id])
