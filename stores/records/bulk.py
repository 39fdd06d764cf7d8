"""SQLite's help for a large import, which has the database to itself and should give it back soon."""

from collections.abc import Iterator
from contextlib import contextmanager

from tillkeeper.stores.database import Database
from tillkeeper.stores.sqlite import SqliteDatabase

LARGE = 20_000  # rows
CACHE_KB = 50_000


@contextmanager
def in_bulk(db: Database, table: str, rows: int) -> Iterator[None]:
    """Inside a transaction, so readers keep the indexes throughout and a failure brings them back."""
    if rows < LARGE or not isinstance(db, SqliteDatabase):
        yield
        return
    usual = db.query("PRAGMA cache_size")[0]["cache_size"]
    indexes = []
    # Sorting once beats as many insertions at random, unless the table is far larger than the import.
    if rows * 5 > db.query(f"SELECT count(*) AS n FROM {table}")[0]["n"]:
        sql = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ? AND sql IS NOT NULL"
        indexes = db.query(sql, [table])
    db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
    try:
        for index in indexes:
            db.execute(f"DROP INDEX {index['name']}")
        yield
        for index in indexes:
            db.execute(index["sql"])
    finally:
        db.execute(f"PRAGMA cache_size = {usual}")
