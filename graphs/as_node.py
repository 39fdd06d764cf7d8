"""The desk as one node of a user's own graph."""

from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.graphs.guarded import TicketGraph

READS = ("customer_id", "messages", "requester")
WRITES = ("status", "question", "citations", "classification", "silent")


def as_node(graph: TicketGraph) -> Runnable[Any, dict[str, Any]]:
    def tillkeeper(state: Any, config: RunnableConfig) -> dict[str, Any]:
        values = state if isinstance(state, Mapping) else vars(state)
        named = config.get("configurable", {})
        ticket_id = values.get("ticket_id") or named.get("thread_id")
        if ticket_id is None:
            raise InvalidInput('the desk needs a "ticket_id" in the state, or a "thread_id" in the config')
        if ticket_id == named.get("thread_id") and any(value is graph.checkpointer for value in named.values()):
            ticket_id = f"{ticket_id}/desk"  # two graphs cannot share a thread of one checkpointer
        out = graph.carry_on(str(ticket_id), {name: values[name] for name in READS if name in values})
        return {"messages": out["messages"][-1:]} | {name: out[name] for name in WRITES if name in out}

    return RunnableLambda(tillkeeper)
