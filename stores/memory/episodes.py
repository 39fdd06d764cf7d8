"""What each of a customer's tickets was about."""

from dataclasses import dataclass

from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database


@dataclass(frozen=True, slots=True)
class Episode:
    ticket_id: str
    topic: str  # an intent
    at: str


class Episodes:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(self, customer_id: str, ticket_id: str, topic: str) -> None:
        row = {"customer_id": customer_id, "ticket_id": ticket_id, "topic": topic, "at": stamp(self._clock())}
        self._db.insert("episodes", row)

    def recall(self, customer_id: str, limit: int = 10) -> list[Episode]:
        """The latest first."""
        sql = "SELECT ticket_id, topic, at FROM episodes WHERE customer_id = ? ORDER BY seq DESC LIMIT ?"
        return [Episode(**row) for row in self._db.query(sql, [customer_id, limit])]

    def topics(self, ticket_id: str) -> list[str]:
        """In the order in which they first came up."""
        sql = "SELECT topic FROM episodes WHERE ticket_id = ? ORDER BY seq"
        return [row["topic"] for row in self._db.query(sql, [ticket_id])]
