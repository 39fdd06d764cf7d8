"""Which runs of the graph a call needs. Work that a crash left unfinished is run first, and unseen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command, StateSnapshot

from tillkeeper.domain.errors import Conflict, InvalidInput
from tillkeeper.domain.proposals import UNDER_WAY
from tillkeeper.graphs.door import Letter, accept, graph_input
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.review import RECORDED
from tillkeeper.nodes.state import CARRIED
from tillkeeper.tools.gate import is_overdue
from tillkeeper.tools.verdicts import record_verdict

# The input with which the desk wakes a ticket, after it has changed the ledger or a hand-off.
WAKE: Command[Any] = Command(goto="wake the ticket")


@dataclass(frozen=True, slots=True)
class Run:
    input: Any
    shown: bool = True  # its steps go to the caller, under the caller's config


@dataclass(frozen=True)
class Runs:
    """The caller holds the ticket, and carries out each run before it asks for the next."""

    parts: Parts
    graph: Pregel[Any, Any, Any, Any]
    ticket_id: str

    @property
    def config(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.ticket_id}}

    def plan(self, given: Letter | Command[Any] | None, checkpoint_id: str | None) -> Iterator[Run]:
        if checkpoint_id and checkpoint_id != self._state().config["configurable"].get("checkpoint_id"):
            if given is not None:
                raise InvalidInput("a ticket goes on from where it stands: leave checkpoint_id out of the config")
            yield from self._catch_up()
            yield Run(None)  # a replay: a turn that has had its reply decides nothing and does nothing
        elif isinstance(given, Letter):
            yield from self._message(given)
        elif given is None or given is WAKE:
            unsettled = self.parts.gate.tickets.get(self.ticket_id).busy and not self._state().tasks
            yield from self._catch_up()
            yield self._wake() if given or unsettled else self._go_on()
        else:
            yield from self._resume(given)

    def _message(self, letter: Letter) -> Iterator[Run]:
        tickets = self.parts.gate.tickets
        before = tickets.find(self.ticket_id)
        fresh = accept(self.parts, self.ticket_id, letter)
        if before and before.busy:
            yield from self._finish(leaving=letter.id if fresh else None)
        if fresh:
            message = tickets.message(self.ticket_id, letter.id)
            yield Run(letter.rest | graph_input(tickets.get(self.ticket_id), message))
        else:
            yield self._go_on()

    def _resume(self, command: Command[Any]) -> Iterator[Run]:
        yield from self._catch_up()
        state, answer = self._state(), command.resume
        if any(task.interrupts and task.name != "review" for task in state.tasks):
            yield Run(command)  # the pause is that of a user's own node
            return
        if command.update or command.goto:
            raise InvalidInput("an approval is answered with Command(resume=...) alone: it cannot update the ticket")
        for pause in state.interrupts:
            if isinstance(answer, Mapping) and isinstance(inner := answer.get(pause.id), Mapping):
                answer = {"approval_id": pause.value["approval_id"], **inner}
        try:
            record_verdict(self.parts.gate, self.ticket_id, answer)
        except Conflict:
            if self._is_due():  # it has lapsed, or an earlier verdict is still to be carried out
                yield Run(self._wake().input, shown=False)
            raise
        self.parts.gate.tickets.begin(self.ticket_id)
        yield Run(Command(resume=RECORDED)) if state.interrupts and _is_whole(state) else self._wake()

    def _catch_up(self) -> Iterator[Run]:
        if self.parts.gate.tickets.get(self.ticket_id).busy:
            yield from self._finish(leaving=None)

    def _finish(self, leaving: str | None) -> Iterator[Run]:
        tickets, state = self.parts.gate.tickets, self._state()
        if state.tasks and not state.interrupts:
            yield Run(None, shown=False)
        for message in tickets.unanswered(self.ticket_id):
            if message.id != leaving:
                yield Run(graph_input(tickets.get(self.ticket_id), message), shown=False)

    def _go_on(self) -> Run:
        return Run(None) if _is_whole(self._state()) and not self._is_due() else self._wake()

    def _wake(self) -> Run:
        self.parts.gate.tickets.begin(self.ticket_id)
        return Run(graph_input(self.parts.gate.tickets.get(self.ticket_id)))

    def _is_due(self) -> bool:
        now = self.parts.clock()
        return any(
            p.told < p.version or p.status in UNDER_WAY or (p.status in ("pending", "lowered") and is_overdue(p, now))
            for p in self.parts.gate.ledger.unfinished(self.ticket_id)
        )

    def _state(self) -> StateSnapshot:
        return self.graph.get_state(self.config)


def _is_whole(state: StateSnapshot) -> bool:
    """A checkpoint that is lost, or was saved under other field names, cannot be resumed. The ledger reopens it."""
    return state.values.keys() >= set(CARRIED)
