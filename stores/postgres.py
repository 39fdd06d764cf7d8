"""The database of a team: PostgreSQL, shared by any number of machines.

A hold is an advisory lock, and everything that its holder says goes down the connection that has the lock. So when
that connection dies and somebody else takes the lock, the old holder cannot read or write another row.
"""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import count
from typing import Any

import psycopg

from tillkeeper.domain.errors import InvalidInput, StorageError
from tillkeeper.stores.database import Database, Params, Release, Row
from tillkeeper.stores.postgres_pool import Connection, Pool, connection_string
from tillkeeper.stores.postgres_url import without_password

HOLDERS = 16  # of each kind, in one process; the others wait their turn without a connection
OTHERS = 8  # connections for whoever holds nothing
KINDS = 8


@dataclass(eq=False)
class _Holder:
    """One call's locks and their connection. The threads that LangGraph starts for the call take turns on it."""

    db: "PostgresDatabase"
    connection: Connection
    seats: threading.Semaphore
    keys: set[int] = field(default_factory=set)  # once it is empty again, the connection is no longer theirs
    turn: threading.RLock = field(default_factory=threading.RLock)


_holders: ContextVar[tuple[_Holder, ...]] = ContextVar("tillkeeper_holders", default=())


class PostgresDatabase(Database):
    def __init__(self, url: str) -> None:
        self.name, self.conninfo = without_password(url), connection_string(url)
        self._thread, self._closed = threading.local(), False
        self._seats: dict[str, threading.Semaphore] = {}
        try:
            with psycopg.connect(self.conninfo) as first:
                self._schema, encoding = first.execute("SELECT current_schema(), getdatabaseencoding()").fetchall()[0]
        except psycopg.Error as error:
            raise StorageError(f"{self.name}: {_cause(error)}. Check the server, the URL and PGPASSWORD") from None
        if encoding != "UTF8":
            raise StorageError(f"{self.name} keeps text as {encoding}: create the database with ENCODING 'UTF8'")
        self._others = Pool(self.conninfo, OTHERS)
        # A ticket's steps can be run again, so only a `durable` transaction among them waits for the disk.
        self._holding = Pool(self.conninfo, HOLDERS * KINDS, "SET synchronous_commit = off")

    def query(self, sql: str, params: Params = ()) -> list[Row]:
        with self.connection() as connection, psycopg.RawCursor(connection) as cursor:
            cursor.execute(_numbered(sql) if params else sql, _plain(params))
            return cursor.fetchall() if cursor.rownumber is not None else []

    def execute(self, sql: str, params: Params = ()) -> int:
        with self.connection() as connection, psycopg.RawCursor(connection) as cursor:
            return cursor.execute(_numbered(sql) if params else sql, _plain(params)).rowcount

    def execute_many(self, sql: str, rows: Iterable[Params]) -> None:
        with self.transaction(), self.connection() as connection, psycopg.RawCursor(connection) as cursor:
            cursor.executemany(_numbered(sql), map(_plain, rows))

    @contextmanager
    def transaction(self, lock: str | None = None, *, durable: bool = False) -> Iterator[None]:
        """A nested one adds its own lock and durability to the outer one's, until that ends."""
        outer = getattr(self._thread, "connection", None)
        opening = ["BEGIN"] * (outer is None) + ["SET LOCAL synchronous_commit = on"] * durable
        if lock is not None:
            opening.append(f"SELECT pg_advisory_xact_lock({self._key('', lock)})")
        with self.connection() as connection:
            self._thread.connection = connection
            try:
                if opening:
                    connection.execute("; ".join(opening), prepare=False)
                yield
                if outer is None:
                    if connection.info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
                        raise psycopg.OperationalError("a statement of this transaction failed")
                    connection.commit()
            finally:
                self._thread.connection = outer
                if outer is None and not connection.closed:
                    connection.rollback()

    def try_hold(self, kind: str, key: str) -> Release | None:
        with self._errors():
            if holder := self._holder():
                with holder.turn:
                    if holder.keys:
                        return self._lock(holder, self._key(kind, key))
            # Each kind has its own seats, so that those who hold tickets never use up what their customers need.
            seats = self._seats.setdefault(kind, threading.Semaphore(HOLDERS))
            if not seats.acquire(blocking=False):
                return None
            try:
                holder = _Holder(self, self._holding.take(), seats)
            except BaseException:
                seats.release()
                raise
            try:
                return self._lock(holder, self._key(kind, key))
            finally:
                if holder.keys:
                    _holders.set((holder, *(other for other in _holders.get() if other.keys)))
                else:
                    self._leave(holder)

    def close(self) -> None:
        self._closed = True
        self._others.close()
        self._holding.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """This thread's open transaction, or else the connection that has this call's locks, or else a pooled one."""
        with self._errors():
            if bound := getattr(self._thread, "connection", None):
                yield bound
                return
            if holder := self._holder():
                with holder.turn:
                    if holder.keys:
                        yield holder.connection
                        return
            with self._others.lent() as connection:
                yield connection

    def _holder(self) -> _Holder | None:
        return next((holder for holder in _holders.get() if holder.db is self and holder.keys), None)

    def _lock(self, holder: _Holder, key: int) -> Release | None:
        if key in holder.keys:  # PostgreSQL would grant it to the same connection twice
            return None
        try:
            granted = holder.connection.execute("SELECT pg_try_advisory_lock(%s::bigint) AS ok", [key]).fetchall()
        except BaseException:
            holder.connection.close()  # it may have been granted all the same
            raise
        if not granted[0]["ok"]:
            return None
        holder.keys.add(key)
        return partial(self._unlock, holder, key)

    def _unlock(self, holder: _Holder, key: int) -> None:
        with holder.turn:
            try:
                holder.connection.execute("SELECT pg_advisory_unlock(%s::bigint)", [key])
            except psycopg.Error:
                holder.connection.close()  # which frees it too
            finally:
                holder.keys.remove(key)
                if not holder.keys:
                    self._leave(holder)

    def _leave(self, holder: _Holder) -> None:
        self._holding.give_back(holder.connection)
        holder.seats.release()

    def _key(self, kind: str, key: str) -> int:
        """Advisory locks belong to the whole database, in which each schema may be another workspace."""
        digest = blake2b(repr((self._schema, kind, key)).encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 1

    @contextmanager
    def _errors(self) -> Iterator[None]:
        if self._closed:
            raise StorageError(f"the desk on {self.name} is closed: open it again with Desk.open")
        try:
            yield
        except psycopg.IntegrityError:
            raise
        except psycopg.DataError as error:
            raise InvalidInput(f"PostgreSQL cannot store this value ({_cause(error)}): correct it") from None
        except psycopg.Error as error:
            raise StorageError(
                f"{self.name}: {_cause(error)}. Nothing is paid unrecorded: clear the cause, then run `tillkeeper tick`"
            ) from error


@lru_cache(maxsize=512)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"'[^']*'|\?", lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def _plain(params: Params) -> list[Any]:
    return [int(value) if type(value) is bool else value for value in params]


def _cause(error: psycopg.Error) -> str:
    """The first line alone: those after it may quote a customer's row."""
    return str(error).partition("\n")[0].rstrip(".")
