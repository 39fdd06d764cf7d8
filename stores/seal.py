"""The mark on an embedded database that has moved. It stops even a process that has the file open already."""

from dataclasses import dataclass
from uuid import uuid4

from tillkeeper.stores.sqlite import SqliteDatabase

REFUSAL = "this workspace has moved to PostgreSQL: start this process again"


@dataclass(frozen=True, slots=True)
class Seal:
    id: str
    destination: str  # a URL without its password


def seal_of(db: SqliteDatabase) -> Seal | None:
    sealed = db.one("SELECT 1 FROM sqlite_master WHERE name = 'moved_out'")
    return Seal(**db.query("SELECT id, destination FROM moved_out")[0]) if sealed else None


def put_seal(db: SqliteDatabase, destination: str) -> Seal:
    """From this transaction's commit on, no row can be added, changed or deleted."""
    seal = Seal(uuid4().hex, destination)
    with db.transaction(durable=True):
        db.execute("CREATE TABLE moved_out (id TEXT NOT NULL, destination TEXT NOT NULL)")
        db.insert("moved_out", {"id": seal.id, "destination": destination})
        for table in table_names(db):
            for change in ("INSERT", "UPDATE", "DELETE"):
                db.execute(
                    f'CREATE TRIGGER "moved_{table}_{change}" BEFORE {change} ON "{table}" '
                    f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
    return seal


def table_names(db: SqliteDatabase) -> list[str]:
    """In the order of their making, so each after any that it refers to."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY rowid"
    return [row["name"] for row in db.query(sql)]
