"""Forget a customer: erase their words, withdraw what is pending, and keep the financial record.

The request is stored first and every step can be repeated, so `tick` finishes one that was cut short.
"""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from langgraph.checkpoint.base import BaseCheckpointSaver

from tillkeeper.domain.errors import InvalidInput, NotFound, StorageError, TillkeeperError
from tillkeeper.domain.proposals import OPEN
from tillkeeper.domain.staff import staff_name
from tillkeeper.domain.time import stamp
from tillkeeper.graphs.door import check_id
from tillkeeper.graphs.guarded import TicketGraph
from tillkeeper.stores.memory import erasure
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.unteaching import unteach
from tillkeeper.workspace import DATABASE


@dataclass(frozen=True, slots=True)
class Forgotten:
    tickets: int = 0
    messages: int = 0
    facts: int = 0
    examples: int = 0
    withdrawn: int = 0  # proposals
    under_way: int = 0  # proposals that staff or the billing system already have, which go on
    checkpoints_elsewhere: int = 0  # tickets with replies of which this desk's checkpointer knew nothing


class Forgetting:
    def __init__(self, workspace: Path, graph: TicketGraph) -> None:
        self._workspace, self._parts, self._gate = workspace, graph.parts, graph.parts.gate
        self._db, self._saver = self._gate.db, cast(BaseCheckpointSaver[Any], graph.checkpointer)

    def forget(self, customer_ids: Sequence[str], by: str) -> Forgotten:
        by, customers = staff_name(by), dict.fromkeys(check_id(each, "a customer's id") for each in customer_ids)
        if not customers:
            raise InvalidInput("name the customer to forget")
        for customer_id in customers:
            if not self._is_known(customer_id):
                raise NotFound(f'unknown customer "{customer_id}": check the id. Nobody was forgotten')
        with self._db.transaction(durable=True):
            for customer_id in customers:
                self._db.insert("forgettings", {"customer_id": customer_id, "asked_by": by, "asked_at": self._now()})
        with self._db.hold("forgetting", ""):
            return self._finish()

    def tick(self) -> dict[str, str]:
        """Its part of `desk.tick()`. A failure is reported, and must not stop the rest."""
        if not self._unfinished() or (release := self._db.try_hold("forgetting", "")) is None:
            return {}
        try:
            self._finish()
        except (TillkeeperError, OSError) as error:
            return {"(forget)": str(error)}
        finally:
            release()
        return {}

    def _finish(self) -> Forgotten:
        requests, counts = self._unfinished(), Counter[str]()
        unidentified = erasure.unidentified_tickets(self._db) if requests else {}
        for request in requests:
            counts += self._erase(request["customer_id"], request["asked_by"], unidentified)
        if requests:
            erasure.scrub(self._db)
            self._scrub_saver()
            done = [[self._now(), request["seq"]] for request in requests]
            self._db.execute_many("UPDATE forgettings SET finished_at = ? WHERE seq = ?", done)
        return Forgotten(**{name: counts[name] for name in Forgotten.__annotations__})

    def _erase(self, customer_id: str, by: str, unidentified: dict[str, set[str]]) -> Counter[str]:
        tickets = erasure.tickets_of(self._db, customer_id)
        account = self._gate.billing.account(customer_id, recent=1) if unidentified else None
        if account and account.customer.email:
            tickets += sorted(unidentified.get(account.customer.email.strip().casefold(), ()))
        # Examples are known by their words, so they must go before the messages do.
        said = (m.text for each in tickets for m in self._gate.tickets.messages(each) if m.role == "customer")
        counts = Counter(tickets=len(tickets), examples=unteach(self._workspace, said))
        if not isinstance(self._db, SqliteDatabase):
            erasure.erase_from_moved_file(self._workspace / DATABASE, customer_id, tickets, self._now())
        for ticket_id in tickets:
            with self._db.hold("ticket", ticket_id):  # a turn in flight ends first, and is then erased whole
                counts += self._withdraw(ticket_id, by) + self._erase_ticket(ticket_id, by)
        self._parts.memory.filing.file(customer_id)  # so that these facts are counted too
        return counts + erasure.erase_customer(self._db, customer_id)

    def _withdraw(self, ticket_id: str, by: str) -> Counter[str]:
        counts = Counter[str]()
        for proposal in self._gate.ledger.unfinished(ticket_id):
            if proposal.status in OPEN:
                proposal = self._gate.withdraw(proposal, by, "The customer was forgotten.")
                counts["under_way" if proposal.status in OPEN else "withdrawn"] += 1
            if proposal.status not in ("failed", "bounced"):  # which the next tick must still put before a person
                self._gate.ledger.mark_told(proposal.id, proposal.version)
        return counts

    def _erase_ticket(self, ticket_id: str, by: str) -> Counter[str]:
        replied = self._db.one("SELECT 1 FROM messages WHERE ticket_id = ? AND role = 'desk' LIMIT 1", [ticket_id])
        saved = self._saver.get_tuple({"configurable": {"thread_id": ticket_id}})
        try:
            self._saver.delete_thread(ticket_id)
        except NotImplementedError:
            name = type(self._saver).__name__
            raise StorageError(f"the checkpointer {name} has no delete_thread: add it, then forget again") from None
        self._parts.records.drop(ticket_id)
        erased = erasure.erase_ticket(self._db, ticket_id, by, self._now())
        return erased + Counter(checkpoints_elsewhere=int(bool(replied) and saved is None))

    def _scrub_saver(self) -> None:
        """LangGraph's own `SqliteSaver` keeps a file of its own."""
        if isinstance(connection := getattr(self._saver, "conn", None), sqlite3.Connection):
            with getattr(self._saver, "lock", nullcontext()):
                erasure.rewrite(connection)

    def _is_known(self, customer_id: str) -> bool:
        tables = "tickets", "facts", "forgettings"
        seen = any(self._db.one(f"SELECT 1 FROM {t} WHERE customer_id = ? LIMIT 1", [customer_id]) for t in tables)
        return seen or self._gate.billing.account(customer_id, recent=1) is not None

    def _unfinished(self) -> list[dict[str, Any]]:
        return self._db.query("SELECT * FROM forgettings WHERE finished_at IS NULL ORDER BY seq")

    def _now(self) -> str:
        return stamp(self._gate.clock())
