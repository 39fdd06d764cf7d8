"""LangGraph's PostgreSQL checkpointer, on the desk's own connections, for sync and async runs alike."""

import asyncio
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg import Cursor
from psycopg.rows import DictRow

from tillkeeper.stores.postgres import PostgresDatabase
from tillkeeper.stores.threaded_writes import ThreadedWrites


class PostgresCheckpoints(ThreadedWrites, PostgresSaver):
    def __init__(self, db: PostgresDatabase) -> None:
        super().__init__(cast(Any, None))
        self._db = db
        if not self._is_set_up():
            with db.hold("setup", "checkpoints"):  # not a transaction, since it builds its indexes concurrently
                self.setup()

    def _is_set_up(self) -> bool:
        made = self._db.query("SELECT to_regclass('checkpoint_migrations') AS made")[0]["made"]
        return bool(
            made and self._db.one("SELECT 1 FROM checkpoint_migrations WHERE v = ?", [len(self.MIGRATIONS) - 1])
        )

    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Generator[Cursor[DictRow], None, None]:
        """Whoever has lost the ticket's lock has lost this connection too, and cannot save a stale step."""
        with (
            self._db.connection() as connection,
            connection.pipeline() if pipeline else nullcontext(),
            connection.cursor(binary=True) as cursor,
        ):
            yield cursor

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        yield from tuple(super().list(config, **options))  # a slow reader must not keep the connection

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in await asyncio.to_thread(lambda: tuple(self.list(config, **options))):
            yield saved
