"""What somebody asks of the desk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tillkeeper.domain.billing import Action

ABOUT_A_CHARGE = ("duplicate_charge", "charged_after_cancel", "refund_request")
ABOUT_A_SUBSCRIPTION = ("change_plan", "cancel_subscription")
KINDS = (*ABOUT_A_CHARGE, "credit_request", *ABOUT_A_SUBSCRIPTION)
LOOKUPS = (
    "refund_status",
    "payment_status",
    "payment_failed",
    "invoice_lookup",
    "explain_charge",
    "subscription_status",
    "order_status",
    "ticket_history",
)
EXCEPTION = "exception"  # actions that staff or a model propose outside the rules; a person always approves them


@dataclass(frozen=True, slots=True)
class Request:
    kind: str  # one of KINDS, EXCEPTION, or the name of a user's own write tool
    customer_id: str
    asked_at: str  # windows are judged at this time, however long consent or approval takes
    charge_ids: Sequence[str] = ()
    subscription_id: str | None = None
    plan_id: str | None = None
    priced_at: str = ""  # when the time left was last counted, if later than `asked_at`
    requester: Mapping[str, str] = field(default_factory=dict)
    args: Mapping[str, Any] = field(default_factory=dict)  # of a user's own write tool
    actions: Sequence[Action] = ()  # of an exception
    by: str = "customer"  # or "model", or "staff:NAME"
    reason: str = ""  # why staff make an exception
    inferred: bool = False  # a chat model read it, or its charge is a guess, so the customer must confirm it

    @property
    def staff(self) -> str | None:
        return self.by.removeprefix("staff:") if self.by.startswith("staff:") else None
