"""`desk.graph`: the compiled graph, with one call at a time on a ticket and its input checked at the door."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import Context
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, merge_configs
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.graphs.door import Letter, check_id, read_letter
from tillkeeper.graphs.drawing import Drawing
from tillkeeper.graphs.runs import Run, Runs
from tillkeeper.nodes.parts import Parts
from tillkeeper.stores.checkpoints import one_commit_a_step
from tillkeeper.stores.tickets import Message

RECURSION_LIMIT = 100


class TicketGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """`invoke`, `ainvoke`, `batch` and `with_config` all pass through `stream` or `astream`."""

    def __init__(self, *, parts: Parts, serial: bool, **compiled: Any) -> None:
        super().__init__(**compiled)
        self.parts = parts
        self.serial = serial  # no two nodes run side by side, so checkpoints can be saved more cheaply

    @classmethod
    def guarding(cls, compiled: CompiledStateGraph[Any, Any, Any, Any], parts: Parts, *, serial: bool) -> "TicketGraph":
        fields = {name: value for name, value in vars(compiled).items() if name != "__orig_class__"}
        return cls(parts=parts, serial=serial, **fields).with_config(recursion_limit=RECURSION_LIMIT)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        with self._unwatched(config):
            return super().invoke(input, config, **options)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        with self._unwatched(config):
            return await super().ainvoke(input, config, **options)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        runs, given, checkpoint_id = self._admit(input, config)
        with self.parts.gate.db.hold("ticket", runs.ticket_id):
            started = time.perf_counter()
            for run in runs.plan(given, checkpoint_id):
                for step in super().stream(run.input, **self._arguments(run, runs, config, options)):
                    if run.shown:
                        yield step
            self.parts.gate.tickets.finish(runs.ticket_id, time.perf_counter() - started)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        runs, given, checkpoint_id = await asyncio.to_thread(self._admit, input, config)
        async with self.parts.gate.db.ahold("ticket", runs.ticket_id):
            started, plan = time.perf_counter(), runs.plan(given, checkpoint_id)
            while run := await asyncio.to_thread(next, plan, None):
                async for step in super().astream(run.input, **self._arguments(run, runs, config, options)):
                    if run.shown:
                        yield step
            await asyncio.to_thread(self.parts.gate.tickets.finish, runs.ticket_id, time.perf_counter() - started)

    def carry_on(self, ticket_id: str, given: Any = None) -> dict[str, Any]:
        """`invoke` on the ticket's own thread, even when called from inside a node of another graph."""
        return Context().run(lambda: dict(self.invoke(given, {"configurable": {"thread_id": ticket_id}})))

    def catch_up(self, ticket_id: str) -> list[Message]:
        """Do what is due on a ticket. Returns the replies that no other call has returned, or will."""
        runs, tickets = Runs(self.parts, self, ticket_id), self.parts.gate.tickets
        with self.parts.gate.db.hold("ticket", ticket_id):
            started = time.perf_counter()
            for run in runs.plan(None, None):
                Context().run(list, super().stream(run.input, **self._arguments(run, runs, None, {})))
            replies = tickets.unreturned(ticket_id)
            tickets.finish(ticket_id, time.perf_counter() - started)
        return replies

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """LangGraph would send the graph to a web service to be drawn."""
        return Drawing(self)._repr_mimebundle_()

    def _named(self, config: RunnableConfig | None) -> dict[str, Any]:
        return (self.config or {}).get("configurable", {}) | ensure_config(config)["configurable"]

    def _unwatched(self, config: RunnableConfig | None) -> AbstractContextManager[None]:
        """Unlike the reader of a stream, the caller of `invoke` cannot stop between a node and its checkpoint."""
        return one_commit_a_step(str(self._named(config).get("thread_id"))) if self.serial else nullcontext()

    def _admit(
        self, given: Any, config: RunnableConfig | None
    ) -> tuple[Runs, Letter | Command[Any] | None, str | None]:
        named = self._named(config)
        if "thread_id" not in named:
            raise InvalidInput('a ticket needs an id: pass {"configurable": {"thread_id": "T-1"}} as the config')
        if named.get("checkpoint_ns"):
            raise InvalidInput("to use the desk inside another graph, add desk.as_node() to it, not desk.graph")
        ticket_id = check_id(named["thread_id"], "thread_id")
        checked = given if isinstance(given, Letter | Command | None) else read_letter(self.parts, ticket_id, given)
        return Runs(self.parts, self, ticket_id), checked, named.get("checkpoint_id")

    def _arguments(
        self, run: Run, runs: Runs, config: RunnableConfig | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        """Whatever the caller asks, each step is saved before the next begins."""
        # The ticket's id replaces the caller's thread_id, which may be a number: PostgreSQL compares only text.
        ours = runs.config | RunnableConfig(max_concurrency=1) if self.serial else runs.config
        given = options | {"config": merge_configs(config, ours)} if run.shown else {"config": ours}
        return given | {"durability": "sync"}
