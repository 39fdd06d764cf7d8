"""The steps that a ticket took, read from its checkpoints."""

from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from typing import Any

from langgraph.pregel import Pregel


@dataclass(frozen=True, slots=True)
class Step:
    node: str
    at: str  # by the machine's clock
    milliseconds: float | None  # None while it is paused, and for a pause that has ended
    wrote: dict[str, Any]  # its update to the state
    opens_a_call: bool = False


def steps(graph: Pregel[Any, Any, Any, Any], ticket_id: str, last: int | None = None) -> list[Step]:
    """In order, the oldest first. `last` reads only that many checkpoints."""
    history = list(graph.get_state_history({"configurable": {"thread_id": ticket_id}}, limit=last))[::-1]
    found: list[Step] = []
    opening = False
    for before, after in zip_longest(history, history[1:]):
        if not before.created_at:
            continue
        for task in before.tasks:
            if task.name == "__start__":
                opening = True
                continue
            took = None
            if after and after.created_at and not task.interrupts:
                spent = datetime.fromisoformat(after.created_at) - datetime.fromisoformat(before.created_at)
                took = round(spent.total_seconds() * 1000, 2)
            wrote = task.result if isinstance(task.result, dict) else {}
            found.append(Step(task.name, before.created_at, took, wrote, opening))
            opening = False
    return found
