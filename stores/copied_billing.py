"""Accounts copied from any billing system, to be changed freely. The original is only read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from tillkeeper.domain.billing import Billing
from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Account, Plan, Subscription
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database, Row, to_json
from tillkeeper.stores.embedded_billing import RECORDS_LOCK, EmbeddedBilling
from tillkeeper.stores.records.columns import AMOUNTS, TABLES


class CopiedBilling(EmbeddedBilling):
    def __init__(self, db: Database, clock: Clock, original: Billing) -> None:
        super().__init__(db, clock)
        self._original = original
        self._as_copied: dict[str, Subscription] = {}  # they hold what the tables have no column for

    def copy(self, account: Account) -> None:
        """Stored as it is: an import would respell values, and take some metadata for columns of ours."""
        with self._db.transaction(lock=RECORDS_LOCK):
            for table in TABLES:
                records: Sequence[Any] = [account.customer] if table == "customers" else getattr(account, table)
                self._db.execute_many(f"DELETE FROM {table} WHERE id = ?", [[record.id] for record in records])
                for record in records:
                    self._db.insert(table, _row(table, record, account))
        self._as_copied |= {subscription.id: subscription for subscription in account.subscriptions}

    def account(self, customer_id: str, *, recent: int | None = None, include: Sequence[str] = ()) -> Account | None:
        found = super().account(customer_id, recent=recent, include=include)
        if found is None:
            return None
        held = [replace(each, needs_person=self._as_copied[each.id].needs_person) for each in found.subscriptions]
        return replace(found, subscriptions=held)

    def preview_plan_change(self, subscription: Subscription, plan: Plan, at: datetime) -> int | None:
        """The original's price, for as long as it speaks of the same subscription."""
        unchanged = subscription == self._as_copied.get(subscription.id)
        return self._original.preview_plan_change(subscription, plan, at) if unchanged else None


def _row(table: str, record: Any, account: Account) -> Row:
    priced = account.get(Plan, record.plan_id) if table == "subscriptions" else record
    currency = getattr(priced, "currency", None)
    row = {column: _cell(column, getattr(record, column), currency) for column in TABLES[table]}
    if table == "refunds":
        return row | {"customer_id": account.customer.id}
    return row | {"extra": to_json(dict(getattr(record, "extra", {})))}


def _cell(column: str, value: object, currency: str | None) -> str:
    if column in AMOUNTS and isinstance(value, int):
        return to_major(value, currency) if currency else ""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else stamp(value) if isinstance(value, datetime) else str(value)
