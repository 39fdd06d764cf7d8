"""Long-term memory: one fact a key for each customer, until it is superseded or expires."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tillkeeper.domain.time import Clock, stamp
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.database import Database, Row, to_json
from tillkeeper.stores.memory.deeds import Claim

KEPT_DAYS = 400  # long enough to span a yearly renewal
COLUMNS = ("customer_id", "key", "text", "source", "at", "expires_at", "ticket_id", "staff_only", "claim")
PUT = f"""INSERT INTO facts ({", ".join(COLUMNS)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
          ON CONFLICT (customer_id, key) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in COLUMNS[2:])},
          encoder = NULL, vector = NULL WHERE excluded.at >= facts.at"""


@dataclass(frozen=True, slots=True)
class Fact:
    customer_id: str
    key: str
    text: str
    source: str  # "customer" (they confirmed it), "desk" (it has the receipt) or "staff:NAME"
    at: str
    expires_at: str
    ticket_id: str | None = None
    staff_only: bool = False  # never given to a chat model
    claim: Claim | None = None


class FactStore:
    def __init__(self, db: Database, clock: Clock, encoder: Encoder) -> None:
        self._db, self._clock, self._encoder = db, clock, encoder

    def put(self, fact: Fact) -> None:
        """Supersedes the fact with the same key, unless that one is the later."""
        plain = [getattr(fact, name) for name in COLUMNS[:-2]]
        self._db.execute(PUT, [*plain, int(fact.staff_only), fact.claim and to_json(fact.claim)])

    def remove(self, customer_id: str, key: str) -> bool:
        return bool(self._db.execute("DELETE FROM facts WHERE customer_id = ? AND key = ?", [customer_id, key]))

    def current(self, customer_id: str) -> list[Fact]:
        """The latest first."""
        sql = f"SELECT {', '.join(COLUMNS)} FROM facts WHERE customer_id = ? AND expires_at > ? ORDER BY at DESC, key"
        return [_fact(row) for row in self._db.query(sql, [customer_id, stamp(self._clock())])]

    def expire(self) -> None:
        now = stamp(self._clock())
        if self._db.one("SELECT 1 FROM facts WHERE expires_at <= ? LIMIT 1", [now]):  # a read holds up no writer
            self._db.execute("DELETE FROM facts WHERE expires_at <= ?", [now])

    def nearest(self, facts: Sequence[Fact], query: str, k: int) -> list[Fact]:
        """The `k` of one customer's facts that are closest in meaning, the closest first."""
        import faiss

        vectors = np.frombuffer(b"".join(self._vectors(facts)), "<f2").reshape(len(facts), -1).astype(np.float32)
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        _, rows = index.search(self._encoder.encode([query]), min(k, len(facts)))
        return [facts[row] for row in rows[0]]

    def _vectors(self, facts: Sequence[Fact]) -> list[bytes]:
        customer_id, name = facts[0].customer_id, self._encoder.name
        rows = self._db.query(
            "SELECT text, vector FROM facts WHERE customer_id = ? AND encoder = ?", [customer_id, name]
        )
        known = {row["text"]: bytes(row["vector"]) for row in rows}
        if new := [fact for fact in facts if fact.text not in known]:
            texts = [fact.text for fact in new]
            known.update(zip(texts, map(bytes, self._encoder.encode(texts).astype("<f2")), strict=True))
            self._db.execute_many(
                "UPDATE facts SET encoder = ?, vector = ? WHERE customer_id = ? AND key = ? AND text = ?",
                [[name, known[fact.text], customer_id, fact.key, fact.text] for fact in new],
            )
        return [known[fact.text] for fact in facts]


def _fact(row: Row) -> Fact:
    parsed: Row = {"staff_only": bool(row["staff_only"]), "claim": row["claim"] and json.loads(row["claim"])}
    return Fact(**row | parsed)
