"""A customer's records as they stood at an earlier time, as far as today's records can tell."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from dateutil.relativedelta import relativedelta

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.records import Account, Customer, Plan, Subscription
from tillkeeper.domain.time import day

MONTHS = {"month": 1, "year": 12}
Noted = TypeVar("Noted", Customer, Subscription)


@dataclass
class Rewind:
    """What the customer paid counts up to `at`; what staff may have done in answer, only before `answered_from`."""

    at: datetime
    answered_from: datetime
    guesses: set[str] = field(default_factory=set)  # what the records could not settle

    def account(self, today: Account) -> Account:
        charges = [charge for charge in today.charges if charge.created_at <= self.at]
        paid = {charge.id for charge in charges}
        billed = {charge.invoice_id for charge in charges}
        refunds = [refund for refund in today.refunds if refund.charge_id in paid]
        if any(refund.created_at is None for refund in refunds):
            self.guesses.add("a refund has no date, and is taken to be later")
        if any(charge.disputed for charge in charges[-3:]):
            self.guesses.add("a dispute has no date, and is taken to be earlier")
        return replace(
            today,
            customer=self._without_later_dates(today.customer),
            subscriptions=[self._subscription(s, today) for s in today.subscriptions if self._had_begun(s, today)],
            invoices=[i for i in today.invoices if i.id in billed or not self._is_later(i.issued_at)],
            charges=charges,
            refunds=[refund for refund in refunds if refund.created_at and refund.created_at < self.answered_from],
            orders=[order for order in today.orders if not self._is_later(order.placed_at)],
        )

    def _is_later(self, moment: datetime | None) -> bool:
        return moment is not None and moment > self.at

    def _had_begun(self, subscription: Subscription, today: Account) -> bool:
        issued = (invoice.issued_at for invoice in today.invoices if invoice.subscription_id == subscription.id)
        return not self._is_later(subscription.period_start) or not all(map(self._is_later, issued))

    def _subscription(self, now: Subscription, today: Account) -> Subscription:
        then = self._without_later_dates(now)
        if now.ended_at and now.ended_at >= self.answered_from:
            then = replace(then, status="active", ended_at=None)
        if now.canceled_at and now.canceled_at >= self.answered_from:
            then = replace(then, cancel_at_period_end=False, canceled_at=None)
        elif now.cancel_at_period_end and not now.canceled_at and then.live:
            self.guesses.add("a cancellation has no date, and is taken to be later")
            then = replace(then, cancel_at_period_end=False)
        if not now.period_start or not self._is_later(now.period_start) or not then.live:
            return then
        self.guesses.add("the subscription has renewed since, and is taken to have been active on today's plan")
        plan = today.get(Plan, now.plan_id)
        then = replace(then, status="active", next_plan_id=None, period_start=None, period_end=None)
        if plan is None or plan.interval not in MONTHS:
            return then
        length = relativedelta(months=MONTHS[plan.interval])
        back = next(n for n in range(1, 10_000) if now.period_start - length * n <= self.at)
        start, end = (now.period_start - length * n for n in (back, back - 1))
        return replace(then, period_start=start, period_end=end)

    def _without_later_dates(self, record: Noted) -> Noted:
        """A last use that is after the ticket says nothing of the last use before it."""
        kept = dict(record.extra)
        for column, text in record.extra.items():
            with suppress(ValueError):
                if "-" in text and datetime.fromisoformat(text).date() > day(self.at):
                    del kept[column]
        return replace(record, extra=kept)


class PretendBilling:
    """Shows one account, and says yes to every write without making it."""

    settle_seconds = 0.0

    def __init__(self) -> None:
        self.shown: Account | None = None

    def account(self, customer_id: str, *, recent: int | None = None, include: Sequence[str] = ()) -> Account | None:
        return self.shown if self.shown and self.shown.customer.id == customer_id else None

    def find_customers(self, email: str) -> list[Customer]:
        return []

    def preview_plan_change(self, subscription: Subscription, plan: Plan, at: datetime) -> int | None:
        return None

    def find_receipt(self, action: Action) -> Receipt | None:
        return Receipt(action.id)

    def issue_refund(self, action: Action) -> Receipt:
        return Receipt(action.id)

    credit_account = change_plan = cancel_subscription = issue_refund
