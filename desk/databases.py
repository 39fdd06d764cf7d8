"""Which database a workspace runs on. It never has two: each would pay the same refund without knowing of the other."""

from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver

from tillkeeper.domain.errors import Conflict, InvalidInput
from tillkeeper.stores.checkpoints import Checkpoints
from tillkeeper.stores.database import Database
from tillkeeper.stores.seal import seal_of
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.workspace import DATABASE


def open_database(folder: Path, url: str | None) -> Database:
    file = folder / DATABASE
    if not url:
        db = SqliteDatabase(file)
        if seal := seal_of(db):
            db.close()
            raise Conflict(
                f"{file} was moved to {seal.destination}, and cannot be used again: "
                "run `tillkeeper postgres move` with that URL to finish the move"
            )
        return db
    if _in_use(file):
        raise Conflict(
            f"{file} holds this workspace's tickets or records, which PostgreSQL would know nothing of: "
            "bring them along with `tillkeeper postgres move URL`"
        )
    return open_postgres(url)


def open_postgres(url: str) -> Database:
    if not all(find_spec(name) for name in ("psycopg", "psycopg_pool", "procrastinate")):
        raise InvalidInput('PostgreSQL needs its extra: run pip install ".[postgres]" in the clone')
    from tillkeeper.stores.postgres import PostgresDatabase

    return PostgresDatabase(url)


def open_checkpoints(db: Database) -> BaseCheckpointSaver[Any]:
    if isinstance(db, SqliteDatabase):
        return Checkpoints(db)
    from tillkeeper.stores.postgres import PostgresDatabase
    from tillkeeper.stores.postgres_checkpoints import PostgresCheckpoints

    assert isinstance(db, PostgresDatabase)
    return PostgresCheckpoints(db)


def _in_use(file: Path) -> bool:
    if not file.exists() or not file.stat().st_size:
        return False
    with closing(SqliteDatabase(file)) as db:
        if seal_of(db) or not db.one("SELECT 1 FROM sqlite_master WHERE name = 'tickets'"):
            return False
        return any(db.one(f"SELECT 1 FROM {table} LIMIT 1") for table in ("tickets", "customers", "switches"))
