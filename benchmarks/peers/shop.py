"""What a peer's tools work on: the same handbook under the same encoder, and records in SQLite."""

import json
import sqlite3
import threading
from pathlib import Path

import faiss

from tillkeeper.models.encoder import LocalEncoder

INSTRUCTIONS = (
    "You are a billing agent. Check the policy and the customer's charges, then refund what the policy allows."
)
APPROVAL_ABOVE = 100


class Shop:
    def __init__(self, path: Path, passages: list[str], charges: list[dict[str, str]]) -> None:
        self.customer_id = ""  # of the ticket being played
        self._encoder, self._passages, self._lock = LocalEncoder(), passages, threading.Lock()
        vectors = self._encoder.encode(passages)
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("""PRAGMA journal_mode = WAL;
            CREATE TABLE charges (customer_id, body); CREATE INDEX by_customer ON charges (customer_id);
            CREATE TABLE refunds (charge_id, amount)""")
        with self._db:
            self._db.executemany(
                "INSERT INTO charges VALUES (?, ?)", [(c["customer_id"], json.dumps(c)) for c in charges]
            )

    def search_policy(self, query: str) -> str:
        """Find the passages of the policy that bear on a question."""
        _, found = self._index.search(self._encoder.encode([query]), 3)
        return "\n\n".join(self._passages[number] for number in found[0])

    def list_charges(self) -> str:
        """The customer's charges."""
        with self._lock:
            rows = self._db.execute("SELECT body FROM charges WHERE customer_id = ?", [self.customer_id]).fetchall()
        return f"[{','.join(body for (body,) in rows)}]"

    def issue_refund(self, charge_id: str, amount: str) -> str:
        """Refund a charge."""
        with self._lock, self._db:
            self._db.execute("INSERT INTO refunds VALUES (?, ?)", [charge_id, amount])
        return "refunded"

    def refunds(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM refunds").fetchone()[0])
