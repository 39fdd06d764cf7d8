"""The embedded database: one SQLite file, shared by any number of threads and processes."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlite_utils

from tillkeeper.domain.errors import StorageError
from tillkeeper.stores.database import Database, Params, Release, Row
from tillkeeper.stores.file_locks import try_lock

BUSY_SECONDS = 60.0  # long enough to sit out the import of a million charges


class _Thread(threading.local):
    connection: sqlite3.Connection | None = None  # while it has a transaction open


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._locks = path.with_name(".locks")
        self._idle: list[sqlite3.Connection] = []
        self._thread = _Thread()
        self._closed = False

    def query(self, sql: str, params: Params = ()) -> list[Row]:
        with self.connection() as connection:
            cursor = connection.execute(sql, params)
            if not (rows := cursor.fetchall()):
                return []
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row)) for row in rows]  # noqa: B905

    def execute(self, sql: str, params: Params = ()) -> int:
        with self.connection() as connection:
            return connection.execute(sql, params).rowcount

    def execute_many(self, sql: str, rows: Iterable[Params]) -> None:
        with self.transaction(), self.connection() as connection:
            connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, lock: str | None = None, *, durable: bool = False) -> Iterator[None]:
        if self._thread.connection:
            yield
            return
        with self.connection() as connection:
            if durable:
                connection.execute("PRAGMA synchronous = FULL")
            self._thread.connection = connection
            try:
                connection.execute("BEGIN IMMEDIATE")  # one writer at a time, which covers any `lock`
                yield
                connection.execute("COMMIT")
            finally:
                self._thread.connection = None
                connection.rollback()
                if durable:
                    connection.execute("PRAGMA synchronous = NORMAL")

    def try_hold(self, kind: str, key: str) -> Release | None:
        return try_lock(self._locks, kind, key)

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """This thread's open transaction, or else a pooled connection."""
        bound = self._thread.connection
        try:
            connection = bound or self._borrow()
            try:
                yield connection
            finally:
                if not bound:
                    self._idle.append(connection)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self.path}: {error}. Nothing is paid unrecorded: clear the cause, then run `tillkeeper tick`"
            ) from error

    def _borrow(self) -> sqlite3.Connection:
        if self._closed:
            raise StorageError(f"the desk at {self.path.parent} is closed: open it again with Desk.open")
        try:
            return self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            sqlite_utils.Database(connection, execute_plugins=False).enable_wal()
            connection.execute("PRAGMA synchronous = NORMAL")
            return connection
