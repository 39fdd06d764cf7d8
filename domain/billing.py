"""What the desk needs from a billing system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol, runtime_checkable

from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Account, Customer, Plan, Subscription


@dataclass(frozen=True, slots=True)
class Action:
    """One write to the billing system."""

    name: str
    customer_id: str
    charge_id: str | None = None
    subscription_id: str | None = None
    plan_id: str | None = None
    amount: int | None = None  # minor units: to refund, to credit, or to invoice now for a plan change
    currency: str | None = None
    reason: str | None = None
    at_period_end: bool | None = None
    params: Mapping[str, Any] = field(default_factory=dict)  # the arguments of a user's own write tool
    terms: Mapping[str, Any] = field(default_factory=dict)  # what else a quote states: dates, plan names, the price
    priced_at: str = field(default="", compare=False)  # ISO time of the quote: prorate as of then
    id: str = field(default="", compare=False)  # the ledger's key, the same on every retry

    @property
    def args(self) -> dict[str, Any]:
        """The arguments as customers and reviewers see them, with the amount in major units."""
        names = ("charge_id", "subscription_id", "plan_id", "currency", "reason", "at_period_end")
        args = {name: value for name in names if (value := getattr(self, name)) is not None}
        if self.amount is not None and self.currency:
            args["amount"] = to_major(self.amount, self.currency)
        return args | dict(self.params)


@dataclass(frozen=True, slots=True)
class Receipt:
    """The billing system's word on an action."""

    reference: str  # its own id for the refund, credit, invoice or subscription
    status: Literal["succeeded", "pending", "failed"] = "succeeded"
    detail: str = ""


@runtime_checkable
class Billing(Protocol):
    """Reads raise `BillingUnavailable`. A write raises `BillingRefused` only when it certainly had no effect.

    A write need not be idempotent. It must leave `action.id` where `find_receipt` will find it: after any other
    error, or a crash, the gate waits `settle_seconds`, asks, and only then tries again.
    """

    settle_seconds: float
    """The longest that a write may still take effect after it was sent."""

    def account(self, customer_id: str, *, recent: int | None = None, include: Sequence[str] = ()) -> Account | None:
        """The customer's records as they are now, or `None` for an unknown customer.

        With `recent`, older charges, invoices and orders beyond that many may be left out (`complete=False`), but
        never one that `include` names, a charge's invoice, another charge on that invoice, or any refund.
        """

    def find_customers(self, email: str) -> list[Customer]: ...

    def preview_plan_change(self, subscription: Subscription, plan: Plan, at: datetime) -> int | None:
        """What a prorated change at that time would invoice, or `None` to invoice the rule's own amount."""

    def issue_refund(self, action: Action) -> Receipt: ...

    def credit_account(self, action: Action) -> Receipt: ...

    def change_plan(self, action: Action) -> Receipt: ...

    def cancel_subscription(self, action: Action) -> Receipt: ...

    def find_receipt(self, action: Action) -> Receipt | None:
        """The present state of an action, or `None` if it never took effect."""
