"""A decision's life in the ledger, from the quote to the receipt."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.decisions import Decision, Review

Status = Literal[
    # Open: waiting for the customer, the gate, a reviewer, staff or the billing system.
    "quoted",
    "lowered",  # a reviewer lowered what the customer had agreed to, so it is quoted again
    "ready",
    "pending",
    "approved",
    "running",
    "manual",
    "unknown",
    # Closed.
    "done",
    "failed",
    "bounced",  # done, and then a refund failed
    "declined",
    "explained",
    "referred",
    "moot",
    "shadow",
    "refused",  # by the customer
    "withdrawn",
    "rejected",
    "lapsed",
    "superseded",  # the records or the policy changed, and a new decision took its place
]
QUOTED: tuple[Status, ...] = ("quoted", "lowered")
UNDER_WAY: tuple[Status, ...] = ("ready", "approved", "running", "unknown")  # the gate can take these further by itself
OPEN: tuple[Status, ...] = (*QUOTED, *UNDER_WAY, "pending", "manual")

EntryStatus = Literal["reserved", "sent", "manual", "done", "failed", "released"]


@dataclass(frozen=True, slots=True)
class Entry:
    """One action in the ledger. `sent` without a receipt is an unknown outcome."""

    action: Action
    status: EntryStatus
    updated_at: str
    attempts: int = 0
    receipt: Receipt | None = None


@dataclass(frozen=True, slots=True)
class Proposal:
    id: str
    ticket_id: str
    decision: Decision
    status: Status
    created_at: str
    version: int = 1  # counts changes of status
    told: int = 0  # the version that the customer last heard of
    entries: Sequence[Entry] = ()  # present from the moment that its actions are reserved
    review: Review | None = None
    expires_at: str | None = None
    approved_by: Sequence[str] = ()
    note: str = ""  # the latest verdict or failure, for staff

    @property
    def customer_id(self) -> str:
        return self.decision.request.customer_id

    @property
    def quote_id(self) -> str:
        """What a yes must name. A lowered quote has its own, so that a yes to the first is no yes to it."""
        return f"{self.id}.{self.version}" if self.status == "lowered" else self.id

    @property
    def actions(self) -> list[Action]:
        """As they stand now: a reviewer may have lowered what was decided."""
        return [entry.action for entry in self.entries] or self.decision.actions

    def involves(self, name: str) -> bool:
        """Whoever proposed or approved it cannot approve it now."""
        return name.casefold() in map(str.casefold, [*self.approved_by, self.decision.request.staff or ""])


def key(*parts: object) -> str:
    """An id that is the same whenever the same thing is done again."""
    return sha256(repr(parts).encode()).hexdigest()[:16]
