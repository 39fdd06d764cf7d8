"""A customer's billing records. Amounts are minor units, times are aware, and `None` is unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

Extra = Mapping[str, str]
"""Columns or metadata beyond ours. A policy can declare any of them as a typed fact."""

R = TypeVar("R")

ENDED = ("canceled", "incomplete_expired")


@dataclass(frozen=True, slots=True)
class Customer:
    id: str
    name: str | None = None
    email: str | None = None
    tier: str | None = None
    region: str | None = None
    note: str = ""
    balance: Decimal | None = None  # credit in the customer's favour, in major units
    extra: Extra = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    name: str
    interval: str | None
    amount: int | None
    currency: str | None
    extra: Extra = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Subscription:
    id: str
    customer_id: str
    plan_id: str | None
    status: str | None
    quantity: int | None
    unit_amount: int | None  # what a seat really costs, in its plan's currency
    period_start: datetime | None
    period_end: datetime | None
    cancel_at_period_end: bool | None = False
    next_plan_id: str | None = None  # None: no change is scheduled
    ended_at: datetime | None = None
    trial_end: datetime | None = None
    canceled_at: datetime | None = None
    needs_person: str | None = None  # why the desk must not change it, such as "it has metered prices"
    extra: Extra = field(default_factory=dict)

    @property
    def live(self) -> bool:
        return self.status not in ENDED


@dataclass(frozen=True, slots=True)
class Invoice:
    id: str
    customer_id: str
    subscription_id: str | None  # None: a one-off purchase
    issued_at: datetime | None
    amount: int
    currency: str
    description: str | None = None
    number: str | None = None
    status: str | None = None
    tax: int | None = None
    discount: int | None = None
    amount_due: int | None = None
    url: str | None = None
    billing_reason: str | None = None
    extra: Extra = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Charge:
    id: str
    customer_id: str
    invoice_id: str | None
    created_at: datetime
    amount: int
    currency: str
    status: str | None  # succeeded, pending or failed
    disputed: bool | None
    failure_reason: str | None = None
    last4: str | None = None
    extra: Extra = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Refund:
    id: str
    charge_id: str
    created_at: datetime | None
    amount: int
    currency: str
    status: str | None  # succeeded, pending or failed
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Order:
    id: str
    customer_id: str
    placed_at: datetime | None
    status: str | None
    carrier: str | None = None
    tracking: str | None = None


Record = Charge | Invoice | Refund | Order | Subscription


@dataclass(frozen=True)
class Account:
    """One customer's records, and nobody else's. Dated records are in order, the oldest first."""

    customer: Customer
    plans: Sequence[Plan] = ()  # every plan on sale, and those that the customer is on
    subscriptions: Sequence[Subscription] = ()
    invoices: Sequence[Invoice] = ()
    charges: Sequence[Charge] = ()
    refunds: Sequence[Refund] = ()
    orders: Sequence[Order] = ()
    complete: bool = True  # False when older charges, invoices or orders were left out

    @property
    def records(self) -> list[Record]:
        return [*self.charges, *self.invoices, *self.refunds, *self.orders, *self.subscriptions]

    @cached_property
    def _by_id(self) -> dict[tuple[type, str], object]:
        index: dict[tuple[type, str], object] = {(type(r), r.id): r for r in self.records}
        index |= {(Plan, plan.id): plan for plan in self.plans}
        return {(Invoice, invoice.number): invoice for invoice in self.invoices if invoice.number} | index

    @cached_property
    def _by_invoice(self) -> dict[str | None, list[Charge]]:
        index: dict[str | None, list[Charge]] = {}
        for charge in self.charges:
            index.setdefault(charge.invoice_id, []).append(charge)
        return index

    def get(self, kind: type[R], record_id: str | None) -> R | None:
        record = self._by_id.get((kind, record_id or ""))
        return record if isinstance(record, kind) else None

    @property
    def live_subscriptions(self) -> list[Subscription]:
        return [subscription for subscription in self.subscriptions if subscription.live]

    def charges_on(self, invoice_id: str | None) -> list[Charge]:
        return self._by_invoice.get(invoice_id, [])

    def refunds_of(self, charge: Charge) -> list[Refund]:
        """The refunds that count against a charge: all but the failed ones."""
        return [refund for refund in self.refunds if refund.charge_id == charge.id and refund.status != "failed"]

    def refunded(self, charge: Charge) -> int:
        return sum(refund.amount for refund in self.refunds_of(charge))

    def refundable(self, charge: Charge) -> int:
        return max(0, charge.amount - self.refunded(charge)) if charge.status == "succeeded" else 0

    def subscription_of(self, charge: Charge) -> Subscription | None:
        invoice = self.get(Invoice, charge.invoice_id)
        return self.get(Subscription, invoice.subscription_id) if invoice else None

    def original_of(self, charge: Charge) -> Charge | None:
        """The first succeeded charge of the same amount on the same invoice, if that is another charge."""
        if charge.invoice_id is None:
            return None
        twins = (c for c in self.charges_on(charge.invoice_id) if c.status == "succeeded" and same_sum(c, charge))
        first = next(twins, None)
        return None if first is None or first.id == charge.id else first

    def after_subscription_ended(self, charge: Charge) -> bool | None:
        invoice = self.get(Invoice, charge.invoice_id)
        if invoice and invoice.subscription_id is None:
            return False
        subscription = self.subscription_of(charge)
        if subscription is None:
            return False if all(s.live and s.ended_at is None for s in self.subscriptions) else None
        if subscription.ended_at is None:
            return False if subscription.live else None
        return charge.created_at > subscription.ended_at


def same_sum(one: Charge, other: Charge) -> bool:
    return (one.amount, one.currency) == (other.amount, other.currency)
