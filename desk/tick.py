"""Everything that falls due with time, or that a crash left undone."""

import logging
from dataclasses import dataclass, field

from tillkeeper.domain.errors import StorageError
from tillkeeper.graphs.guarded import TicketGraph
from tillkeeper.stores.tickets import Message


@dataclass(frozen=True)
class Tick:
    replies: list[tuple[str, Message]] = field(default_factory=list)  # to send, each with its ticket's id
    errors: dict[str, str] = field(default_factory=dict)  # by ticket; the next tick tries these again


def tick(graph: TicketGraph) -> Tick:
    gate, done = graph.parts.gate, Tick()
    graph.parts.memory.tidy()
    gate.till.recheck_refunds()
    for ticket_id in dict.fromkeys([*gate.tickets.busy(), *gate.ledger.due_tickets()]):
        try:
            done.replies.extend((ticket_id, m) for m in graph.catch_up(ticket_id) if not m.detail.get("silent"))
        except StorageError:
            raise
        except Exception as error:  # one ticket's fault must not hold up the others
            logging.getLogger(__name__).warning("ticket %s is not finished: %r", ticket_id, error)
            done.errors[ticket_id] = str(error)
    return done
