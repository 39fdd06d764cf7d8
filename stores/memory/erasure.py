"""The rows that hold a customer's words, and the bytes that SQLite keeps after a row is deleted."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tillkeeper.domain.errors import StorageError
from tillkeeper.stores.checkpoints import Checkpoints
from tillkeeper.stores.database import Database
from tillkeeper.stores.seal import seal_of
from tillkeeper.stores.sqlite import SqliteDatabase

ERASED = "Erased: the customer was forgotten."
BY_TICKET = ("messages", "pins", "episodes")
BY_CUSTOMER = ("unfiled", "facts", "triples")


def tickets_of(db: Database, customer_id: str) -> list[str]:
    return [row["id"] for row in db.query("SELECT id FROM tickets WHERE customer_id = ? ORDER BY id", [customer_id])]


def unidentified_tickets(db: Database) -> dict[str, set[str]]:
    """The tickets that have no customer, by the address that wrote on them."""
    sql = """SELECT t.id, m.detail FROM tickets t JOIN messages m ON m.ticket_id = t.id
             WHERE t.customer_id IS NULL AND m.role = 'customer'"""
    found: dict[str, set[str]] = {}
    for row in db.query(sql):
        if email := json.loads(row["detail"]).get("requester", {}).get("email"):
            found.setdefault(email.strip().casefold(), set()).add(row["id"])
    return found


def erase_ticket(db: Database, ticket_id: str, by: str, now: str) -> Counter[str]:
    """The ticket's row stays, for the ledger. So does an open hand-off about an action that failed: money is owed."""
    with db.transaction(lock=ticket_id):
        erased = Counter({t: db.execute(f"DELETE FROM {t} WHERE ticket_id = ?", [ticket_id]) for t in BY_TICKET})
        db.execute("UPDATE handoffs SET reason = ?, summary = ? WHERE ticket_id = ?", [ERASED, ERASED, ticket_id])
        db.execute(
            """UPDATE handoffs SET status = 'closed', closed_at = ?, staff = coalesce(staff, ?)
               WHERE ticket_id = ? AND status = 'open' AND cause <> 'failed'""",
            [now, by, ticket_id],
        )
        db.execute("UPDATE proposals SET note = '' WHERE ticket_id = ?", [ticket_id])
        db.execute(
            """UPDATE tickets SET question = NULL, busy = 0, updated_at = ?, status = CASE
                   WHEN EXISTS (SELECT 1 FROM handoffs WHERE ticket_id = tickets.id AND status = 'open')
                   THEN 'handed_off'
                   WHEN EXISTS (SELECT 1 FROM proposals p WHERE p.ticket_id = tickets.id
                                AND p.status || '' IN ('manual', 'running', 'unknown'))
                   THEN 'waiting_staff' ELSE 'resolved' END
               WHERE id = ?""",
            [now, ticket_id],
        )
    return erased


def erase_customer(db: Database, customer_id: str) -> Counter[str]:
    with db.transaction(lock=customer_id, durable=True):
        return Counter({t: db.execute(f"DELETE FROM {t} WHERE customer_id = ?", [customer_id]) for t in BY_CUSTOMER})


def erase_from_moved_file(file: Path, customer_id: str, ticket_ids: Sequence[str], now: str) -> None:
    """A move to PostgreSQL leaves the embedded database behind, sealed, with everything in it."""
    if not file.exists() or not file.stat().st_size:
        return
    with closing(SqliteDatabase(file)) as old:
        if seal_of(old):
            with _unsealed(old):
                for ticket_id in ticket_ids:
                    Checkpoints(old).delete_thread(ticket_id)
                    erase_ticket(old, ticket_id, "desk", now)
                erase_customer(old, customer_id)
            scrub(old)


def scrub(db: Database) -> None:
    """PostgreSQL reuses the space of deleted rows in its own time."""
    if isinstance(db, SqliteDatabase):
        with db.connection() as connection:
            rewrite(connection)


def rewrite(connection: sqlite3.Connection) -> None:
    """`secure_delete` would not do: it misses the stale copies that moving a row between pages leaves behind."""
    connection.execute("VACUUM")
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise StorageError(
            "another program is reading the database, so erased words are still in its log: "
            "close that program, then run `tillkeeper tick`"
        )


@contextmanager
def _unsealed(db: SqliteDatabase) -> Iterator[None]:
    """Inside one transaction, so that nobody else ever sees the file without its seal."""
    with db.transaction(durable=True):
        triggers = db.query("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'moved_*'")
        for trigger in triggers:
            db.execute(f'DROP TRIGGER "{trigger["name"]}"')
        yield
        for trigger in triggers:
            db.execute(trigger["sql"])
