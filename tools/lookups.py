"""Typed reads, scoped to one customer. Another customer's id looks exactly like an unknown one."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from tillkeeper.domain.billing import Billing
from tillkeeper.domain.errors import NotFound
from tillkeeper.domain.records import Account, Charge, Invoice, Order, Record, Subscription

RECENT = 20  # charges, invoices and orders read at first; older ones only when a ticket turns out to need them
T = TypeVar("T")


def read_account(
    billing: Billing, customer_id: str, include: Sequence[str] = (), recent: int | None = RECENT
) -> Account:
    account = billing.account(customer_id, recent=recent, include=include)
    if account is None:
        raise NotFound(f'unknown customer "{customer_id}": import their records, or pass customer_id=None')
    return account


class Records:
    def __init__(self, billing: Billing, customer_id: str) -> None:
        self._billing = billing
        self.account = read_account(billing, customer_id)

    def get_transaction(self, transaction_id: str) -> Charge | None:
        return self._only(Charge, transaction_id)

    def get_invoice(self, invoice_id: str) -> Invoice | None:
        return self._only(Invoice, invoice_id)

    def get_order_status(self, order_id: str) -> Order | None:
        return self._only(Order, order_id)

    def read_subscription(self) -> Sequence[Subscription]:
        """The running subscriptions or, if there are none, the one that ended last."""
        ended = sorted(self.account.subscriptions, key=lambda s: s.ended_at.timestamp() if s.ended_at else 0)
        return self.account.live_subscriptions or ended[-1:]

    def find(self, reference: str) -> list[Record]:
        """The records that an id names, however it is spaced or cased, or by its digits alone."""
        if not self.account.complete and not any(r.id == reference for r in _named(self.account, reference)):
            known = [record.id for record in self.account.records]
            self.account = read_account(self._billing, self.account.customer.id, [reference, *known])
        return self.search(lambda account: _named(account, reference))

    def search(self, pick: Callable[[Account], list[T]]) -> list[T]:
        """Look among the recent records, and among all of them if that finds nothing."""
        found = pick(self.account)
        if found or self.account.complete:
            return found
        self.account = read_account(self._billing, self.account.customer.id, recent=None)
        return pick(self.account)

    def _only(self, kind: type[T], reference: str) -> T | None:
        return next((record for record in self.find(reference) if isinstance(record, kind)), None)


def plain(reference: str) -> str:
    return re.sub(r"[\W_]", "", reference).casefold()


def _named(account: Account, reference: str) -> list[Record]:
    records, wanted = account.records, plain(reference)
    names = [
        (record, plain(name)) for record in records for name in (record.id, getattr(record, "number", None)) if name
    ]
    return (
        [record for record in records if record.id == reference]
        or [record for record, name in names if name == wanted]
        or [record for record, name in names if len(wanted) > 3 and re.sub(r"^[a-z]+", "", name) == wanted]
    )
