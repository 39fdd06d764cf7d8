"""A lean LangGraph checkpointer in the desk's own SQLite file: one compressed row a step, for sync and async runs."""

import builtins
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)

from tillkeeper.stores.database import Database, Row
from tillkeeper.stores.packing import compress, decompress
from tillkeeper.stores.threaded_writes import ThreadedWrites

Writes = Sequence[tuple[str, Any]]
Place = tuple[str, str]  # a thread and a namespace

_held: ContextVar[dict[Place, dict[str, Writes]] | None] = ContextVar("held writes", default=None)


@contextmanager
def one_commit_a_step(thread_id: str) -> Iterator[None]:
    """A task's result is stored inside the checkpoint that it leads to, and not by itself a moment earlier.

    Only for a run that has one task a step, saves on one thread, and is not stopped between a task and its checkpoint.
    """
    token = _held.set({(thread_id, ""): {}})
    try:
        yield
    finally:
        _held.reset(token)


class Checkpoints(ThreadedWrites):
    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        scoped: RunnableConfig = {"configurable": {"checkpoint_ns": "", **config["configurable"]}}
        return next(self.list(scoped, limit=1), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        given = config["configurable"] if config else {}
        conditions = {
            "thread_id = ?": given.get("thread_id"),
            "ns = ?": given.get("checkpoint_ns"),
            "id = ?": given.get("checkpoint_id"),
            "id < ?": before and get_checkpoint_id(before),
        }
        used = {condition: str(value) for condition, value in conditions.items() if value is not None}
        sql = f"SELECT * FROM checkpoints WHERE {' AND '.join(used) or 1} ORDER BY id DESC LIMIT ?"
        left = -1 if limit is None else limit
        for row in self._db.query(sql, [*used.values(), -1 if filter else left]):
            saved = self._saved(row)
            if left and all(saved.metadata.get(name) == value for name, value in (filter or {}).items()):
                left -= 1
                yield saved

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread, namespace = _place(config)
        results = _results(config)
        body = self._pack([checkpoint, get_checkpoint_metadata(config, metadata), results or {}])
        if results:
            results.clear()
        row = [thread, namespace, checkpoint["id"], get_checkpoint_id(config), body]
        self._db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", row)
        return _config(thread, namespace, checkpoint["id"])

    def put_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if _hold(config, writes, task_id):
            return
        # A task's ordinary writes share one row and are kept once. Errors, interrupts and resumes replace their own.
        slots: dict[int, builtins.list[tuple[str, Any]]] = {}
        for write in writes:
            slots.setdefault(WRITES_IDX_MAP.get(write[0], 0), []).append(write)
        for slot, written in slots.items():
            self._db.execute(
                f"INSERT OR {'REPLACE' if slot else 'IGNORE'} INTO checkpoint_writes VALUES (?, ?, ?, ?, ?, ?)",
                [*_place(config), get_checkpoint_id(config), task_id, slot, self._pack(written)],
            )

    def delete_thread(self, thread_id: str) -> None:
        with self._db.transaction():
            for table in ("checkpoints", "checkpoint_writes"):
                self._db.execute(f"DELETE FROM {table} WHERE thread_id = ?", [str(thread_id)])

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)  # a reader never waits in WAL mode

    async def aput_writes(self, config: RunnableConfig, writes: Writes, task_id: str, task_path: str = "") -> None:
        if not _hold(config, writes, task_id):
            await super().aput_writes(config, writes, task_id, task_path)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        for saved in self.list(config, filter=filter, before=before, limit=limit):
            yield saved

    def _saved(self, row: Row) -> CheckpointTuple:
        place = row["thread_id"], row["ns"]
        sql = """SELECT body FROM checkpoints WHERE thread_id = ? AND ns = ? AND id > ? AND parent_id = ?
                 ORDER BY id LIMIT 1"""
        child = self._db.one(sql, [*place, row["id"], row["id"]])
        carried = self._unpack(child["body"])[2:] if child else []  # format 1 carried none
        slots = {(task_id, 0): written for results in carried for task_id, written in results.items()}
        sql = "SELECT * FROM checkpoint_writes WHERE thread_id = ? AND ns = ? AND checkpoint_id = ?"
        for task in self._db.query(sql, [*place, row["id"]]):
            slots[task["task_id"], task["slot"]] = self._unpack(task["body"])
        writes = [(slot[0], channel, value) for slot in sorted(slots) for channel, value in slots[slot]]
        checkpoint, metadata = self._unpack(row["body"])[:2]
        parent = _config(*place, row["parent_id"]) if row["parent_id"] else None
        return CheckpointTuple(_config(*place, row["id"]), checkpoint, metadata, parent, writes)

    def _pack(self, value: object) -> bytes:
        kind, data = self.serde.dumps_typed(value)
        return kind.encode() + b":" + compress(data)

    def _unpack(self, body: bytes) -> Any:
        kind, _, data = body.partition(b":")
        return self.serde.loads_typed((kind.decode(), decompress(data)))


def _results(config: RunnableConfig) -> dict[str, Writes] | None:
    return (_held.get() or {}).get(_place(config))


def _hold(config: RunnableConfig, writes: Writes, task_id: str) -> bool:
    """No checkpoint follows an error, an interrupt or an answer to one, so those are never held."""
    results = _results(config)
    if results is None or any(channel in WRITES_IDX_MAP for channel, _ in writes):
        return False
    results[task_id] = list(writes)
    return True


def _place(config: RunnableConfig) -> Place:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns", "")


def _config(thread: str, namespace: str, checkpoint_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}}
