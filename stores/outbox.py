"""Events for the user's own systems. Add one in the transaction that makes it true."""

from tillkeeper.domain.proposals import key
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database, to_json


class Outbox:
    def __init__(self, db: Database, clock: Clock, *, enabled: bool) -> None:
        self._db, self._clock, self.enabled = db, clock, enabled

    def add(self, kind: str, ticket_id: str, **ids: str) -> None:
        """Adding the same event again changes nothing."""
        if self.enabled:
            event = {"id": key(kind, ticket_id, ids), "kind": kind, "ticket_id": ticket_id, "data": to_json(ids)}
            self._db.insert("outbox", event | {"at": stamp(self._clock())})
