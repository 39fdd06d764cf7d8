"""Everything in an embedded database, copied into an empty PostgreSQL one. The caller has a transaction on each."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, ChannelVersions, CheckpointTuple

from tillkeeper.domain.errors import Conflict
from tillkeeper.stores.checkpoints import Checkpoints
from tillkeeper.stores.postgres import PostgresDatabase
from tillkeeper.stores.seal import table_names
from tillkeeper.stores.sqlite import SqliteDatabase

NOT_COPIED = {"format", "moved_out", "checkpoints", "checkpoint_writes"}  # each database keeps these in its own way


def copy_tables(old: SqliteDatabase, new: PostgresDatabase) -> dict[str, int]:
    """Returns each table's count of rows."""
    tables = [name for name in table_names(old) if name not in NOT_COPIED]
    for table in tables:
        if not new.query("SELECT to_regclass(?) AS made", [f'"{table}"'])[0]["made"]:
            raise Conflict(f'{new.name} has no table "{table}", which {old.path} has: create it there, or drop it here')
        new.execute(f'LOCK TABLE "{table}" IN EXCLUSIVE MODE')
        if new.one(f'SELECT 1 FROM "{table}" LIMIT 1'):
            raise Conflict(f"{new.name} has {table} already: move the workspace into an empty database")
    counts = {table: _copy(old, new, table) for table in tables}
    # A number is never given twice, even if its row has since been deleted.
    for row in old.query("SELECT name, seq FROM sqlite_sequence"):
        sql = """SELECT setval(pg_get_serial_sequence(attrelid::regclass::text, attname), greatest(?::bigint, 1))
                 FROM pg_attribute WHERE attrelid = to_regclass(?) AND attidentity <> ''"""
        new.query(sql, [row["seq"], f'"{row["name"]}"'])
    return counts


def _copy(old: SqliteDatabase, new: PostgresDatabase, table: str) -> int:
    with old.connection() as source, new.connection() as target, target.cursor() as cursor:
        rows = source.execute(f'SELECT * FROM "{table}"')
        columns = ", ".join(f'"{column[0]}"' for column in rows.description)
        with cursor.copy(f'COPY "{table}" ({columns}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)
        return cursor.rowcount


def copy_checkpoints(old: SqliteDatabase, new: BaseCheckpointSaver[Any]) -> Iterator[str]:
    """Yields each ticket's id when its whole history is across."""
    source = Checkpoints(old)
    for row in old.query("SELECT DISTINCT thread_id FROM checkpoints"):
        for saved in source.list({"configurable": {"thread_id": row["thread_id"]}}):
            _put(saved, new)
        yield row["thread_id"]


def _put(saved: CheckpointTuple, new: BaseCheckpointSaver[Any]) -> None:
    def restated(versions: ChannelVersions) -> ChannelVersions:
        # PostgreSQL's saver counts in text, and keeps one value a version: two forks must not share one.
        return {channel: f"{int(number):032}.{saved.checkpoint['id']}" for channel, number in versions.items()}

    checkpoint = saved.checkpoint.copy()
    checkpoint["channel_versions"] = restated(checkpoint["channel_versions"])
    checkpoint["versions_seen"] = {node: restated(seen) for node, seen in checkpoint["versions_seen"].items()}
    root: RunnableConfig = {"configurable": saved.config["configurable"] | {"checkpoint_id": None}}
    new.put(saved.parent_config or root, checkpoint, saved.metadata, checkpoint["channel_versions"])
    for task_id, writes in groupby(saved.pending_writes or (), itemgetter(0)):
        new.put_writes(saved.config, [(channel, value) for _, channel, value in writes], task_id)
