"""The records that a ticket last spoke of. They outlast the window of messages."""

import json
from collections.abc import Mapping, Sequence

from tillkeeper.stores.database import Database, to_json


class Pins:
    def __init__(self, db: Database) -> None:
        self._db = db

    def set(self, ticket_id: str, pins: Mapping[str, Sequence[str]]) -> None:
        """Ids by kind: charge, invoice, order or subscription. Each kind replaces the earlier pin of that kind."""
        sql = "INSERT INTO pins VALUES (?, ?, ?) ON CONFLICT (ticket_id, kind) DO UPDATE SET ids = excluded.ids"
        for kind, ids in pins.items():
            self._db.execute(sql, [ticket_id, kind, to_json(ids)])

    def of(self, ticket_id: str) -> dict[str, list[str]]:
        rows = self._db.query("SELECT kind, ids FROM pins WHERE ticket_id = ? ORDER BY kind", [ticket_id])
        return {row["kind"]: ids for row in rows if (ids := json.loads(row["ids"]))}
