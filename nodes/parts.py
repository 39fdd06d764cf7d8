"""Everything that nodes work with. `Desk` wires it."""

import time
from dataclasses import dataclass, field

from tillkeeper.domain.billing import Billing
from tillkeeper.domain.time import Clock
from tillkeeper.models.chat.tiers import Chat
from tillkeeper.models.classifier import Classifier
from tillkeeper.nodes.state import Turn
from tillkeeper.nodes.templates import Templates
from tillkeeper.stores.memory.memory import Memory
from tillkeeper.stores.policies.search import PolicySearch
from tillkeeper.stores.policy import Policy
from tillkeeper.tools.catalogue import Catalogue
from tillkeeper.tools.gate import Gate
from tillkeeper.tools.lookups import Records

SHARED_FOR_SECONDS = 20.0


class TurnRecords:
    """One read of a customer's records serves the steps of a turn. The gate always reads again."""

    def __init__(self, billing: Billing) -> None:
        self._billing = billing
        self._read: dict[str, tuple[str, float, Records]] = {}

    def read(self, ticket_id: str, turn_id: str, customer_id: str) -> Records:
        for_turn, at, records = self._read.get(ticket_id, ("", 0.0, None))
        current = for_turn == turn_id and time.monotonic() - at < SHARED_FOR_SECONDS
        if records is None or not current or records.account.customer.id != customer_id:
            records = Records(self._billing, customer_id)
            self._read[ticket_id] = turn_id, time.monotonic(), records
        return records

    def of(self, turn: Turn) -> Records | None:
        return self.read(turn["ticket_id"], turn["id"], turn["customer_id"]) if turn["customer_id"] else None

    def drop(self, ticket_id: str) -> None:
        self._read.pop(ticket_id, None)


@dataclass(frozen=True)
class Parts:
    clock: Clock
    classifier: Classifier
    policy: Policy
    search: PolicySearch
    records: TurnRecords
    gate: Gate  # and, through it, the ledger, the tickets and the hand-offs
    memory: Memory
    chat: Chat | None
    tools: Catalogue  # the user's own
    templates: Templates = field(repr=False)
