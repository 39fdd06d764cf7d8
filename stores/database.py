"""The one seam between the stores and their database. Above it, SQL is portable, with `?` for parameters."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import Any

from tillkeeper.domain.errors import StorageError

Row = dict[str, Any]
Params = Sequence[Any]
Release = Callable[[], None]

HOLD_SECONDS = 120.0


class Database(ABC):
    """Safe to share between threads. Statements made inside `transaction` on the same thread belong to it."""

    @abstractmethod
    def query(self, sql: str, params: Params = ()) -> list[Row]: ...

    @abstractmethod
    def execute(self, sql: str, params: Params = ()) -> int:
        """Run one statement, and return how many rows it changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Params]) -> None: ...

    @abstractmethod
    def transaction(self, lock: str | None = None, *, durable: bool = False) -> AbstractContextManager[None]:
        """All or nothing, and alone among the transactions that name the same `lock`. A nested one joins the outer.

        Every commit survives a killed process. A `durable` one also waits for the disk, and so survives a power cut.
        """

    @abstractmethod
    def try_hold(self, kind: str, key: str) -> Release | None:
        """Take a lock that spans transactions and processes and dies with its holder; `None` if it is taken."""

    @abstractmethod
    def close(self) -> None: ...

    def one(self, sql: str, params: Params = ()) -> Row | None:
        rows = self.query(sql, params)
        return rows[0] if rows else None

    def insert(self, table: str, row: Mapping[str, Any]) -> bool:
        """Add a row. Returns False, and changes nothing, if one with the same key is there."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks(row)}) ON CONFLICT DO NOTHING"
        return self.execute(sql, list(row.values())) == 1

    @contextmanager
    def hold(self, kind: str, key: str) -> Iterator[None]:
        """Wait for `try_hold`. Hold a ticket before its customer, and never two of one kind."""
        pauses = _pauses(kind, key)
        while (release := self.try_hold(kind, key)) is None:
            time.sleep(next(pauses))
        try:
            yield
        finally:
            release()

    @asynccontextmanager
    async def ahold(self, kind: str, key: str) -> AsyncIterator[None]:
        pauses = _pauses(kind, key)
        while (release := self.try_hold(kind, key)) is None:
            await asyncio.sleep(next(pauses))
        try:
            yield
        finally:
            release()


def _pauses(kind: str, key: str) -> Iterator[float]:
    deadline, pause = time.monotonic() + HOLD_SECONDS, 0.001
    while time.monotonic() < deadline:
        yield pause
        pause = min(pause * 1.5, 0.05)
    raise StorageError(f"{kind} {key} has been busy in another call for {HOLD_SECONDS:.0f} seconds: try again later")


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


to_json: Callable[[object], str] = json.JSONEncoder(separators=(",", ":")).encode
