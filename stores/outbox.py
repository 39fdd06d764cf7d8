"""Events for the user's own systems. Add one in the transaction that makes it true."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from tillkeeper.domain.proposals import key
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database, Row, to_json

WARNING_AT_MOST = timedelta(hours=24)  # an approval is about to lapse with a quarter of its time left, or this if less
PAUSES = (5, 30, 120, 600, 1800, *[3600] * 72)  # seconds after each failure: three days in all
COLUMNS = "id, kind, ticket_id, data, at, status, attempts, error"


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    kind: str
    ticket_id: str
    data: dict[str, str]
    at: str
    status: str
    attempts: int
    error: str


class Outbox:
    def __init__(self, db: Database, clock: Clock, *, enabled: bool) -> None:
        self._db, self._clock, self.enabled = db, clock, enabled

    def add(self, kind: str, ticket_id: str, **ids: str) -> None:
        """Adding the same event again changes nothing."""
        if self.enabled:
            event = {"id": key(kind, ticket_id, ids), "kind": kind, "ticket_id": ticket_id, "data": to_json(ids)}
            self._db.insert("outbox", event | {"at": stamp(self._clock())})

    def warn_of_lapses(self) -> None:
        now = self._clock()
        sql = """SELECT p.id, p.ticket_id, p.expires_at,
                        (SELECT min(at) FROM audit WHERE proposal_id = p.id AND event = 'pending') AS since
                 FROM proposals p WHERE status = 'pending' AND expires_at > ? AND expires_at <= ?"""
        for row in self._db.query(sql, [stamp(now), stamp(now + WARNING_AT_MOST)]):
            since, until = datetime.fromisoformat(row["since"]), datetime.fromisoformat(row["expires_at"])
            event = key("approval_lapsing", row["ticket_id"], {"approval_id": row["id"]})
            if until - now <= (until - since) / 4 and not self._db.one("SELECT id FROM outbox WHERE id = ?", [event]):
                self.add("approval_lapsing", row["ticket_id"], approval_id=row["id"])

    def due(self, limit: int) -> list[Event]:
        """Only each ticket's oldest waiting event, so that a ticket's events arrive in order."""
        sql = f"""SELECT {COLUMNS} FROM outbox o WHERE status = 'waiting' AND next_at <= ? AND o.seq = (
                      SELECT min(seq) FROM outbox WHERE status = 'waiting' AND ticket_id = o.ticket_id
                  ) ORDER BY seq LIMIT ?"""
        return [_event(row) for row in self._db.query(sql, [stamp(self._clock()), limit])]

    def end(self, event: Event, status: str) -> None:
        self._db.execute("UPDATE outbox SET status = ?, error = '' WHERE id = ?", [status, event.id])

    def put_off(self, event: Event, error: str) -> None:
        pause = PAUSES[event.attempts] if event.attempts < len(PAUSES) else 0
        later = stamp(self._clock() + timedelta(seconds=pause))
        sql = "UPDATE outbox SET status = ?, attempts = attempts + 1, next_at = ?, error = ? WHERE id = ?"
        self._db.execute(sql, ["waiting" if pause else "failed", later, error, event.id])

    def undelivered(self, limit: int = 100) -> list[Event]:
        sql = f"SELECT {COLUMNS} FROM outbox WHERE status IN ('waiting', 'failed') ORDER BY seq LIMIT ?"
        return [_event(row) for row in self._db.query(sql, [limit])]

    def count_stuck(self) -> int:
        """Events that have been refused more than once."""
        sql = "SELECT count(*) AS n FROM outbox WHERE status IN ('waiting', 'failed') AND attempts > 1"
        return int(self._db.query(sql)[0]["n"])

    def retry(self) -> int:
        """Make every undelivered event due now, those given up on too."""
        sql = "UPDATE outbox SET status = 'waiting', attempts = 0, next_at = '' WHERE status IN ('waiting', 'failed')"
        return self._db.execute(sql)


def _event(row: Row) -> Event:
    return Event(**row | {"data": json.loads(row["data"])})
