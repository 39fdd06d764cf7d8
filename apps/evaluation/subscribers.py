"""From a scenario's short description of an account to its records."""

import re
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from tillkeeper.apps.evaluation.scenarios import Subscriber
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.facts import OWNERS
from tillkeeper.domain.time import stamp

Tables = dict[str, list[dict[str, str]]]
CUSTOMER, SUBSCRIPTION = "C-1", "SUB-1"


def records_of(account: Subscriber, now: datetime) -> Tables:
    """The charges are CH-1001, CH-1002 and so on, in the order written, and their invoices INV-1001 onwards."""
    prices = {account.plan: account.price} | account.other_plans
    terms = {"interval": account.interval, "currency": account.currency}
    tables = _payments(account, now) | {
        "customers": [{"id": CUSTOMER, "tier": account.tier, "region": account.region, "email": account.email}],
        "plans": [{"id": name, "name": name, "amount": f"{price:f}"} | terms for name, price in prices.items()],
        "subscriptions": [_subscription(account, now)],
    }
    for fact, value in account.facts.items():
        owner, _, column = fact.partition(".")
        if owner not in OWNERS or not column:
            raise InvalidInput(f'the fact "{fact}" must be named like "subscription.last_used"')
        if past := re.fullmatch(r"(\d{1,4}) days? ago", value):
            value = (now - timedelta(days=int(past[1]))).date().isoformat()
        for row in tables[f"{owner}s"]:
            row[column] = value
    return tables


def _subscription(account: Subscriber, now: datetime) -> dict[str, str]:
    """Its period runs from the latest charge, renewed as often as it takes to reach today."""
    length = relativedelta(months=1 if account.interval == "month" else 12)
    first = now - timedelta(days=min((charge.days_ago for charge in account.charges), default=0))
    renewals = next(n for n in range(400) if first + length * (n + 1) > now)
    ended = account.ended_days_ago is not None
    return {
        "id": SUBSCRIPTION,
        "customer_id": CUSTOMER,
        "plan_id": account.plan,
        "status": "canceled" if ended else account.status,
        "quantity": str(account.seats),
        "unit_amount": f"{account.price:f}",
        "period_start": stamp(first + length * renewals),
        "period_end": stamp(first + length * (renewals + 1)),
        "cancel_at_period_end": "false",
        "ended_at": stamp(now - timedelta(days=account.ended_days_ago or 0, hours=1)) if ended else "",
    }


def _payments(account: Subscriber, now: datetime) -> Tables:
    tables: Tables = {"invoices": [], "charges": [], "refunds": []}
    for number, charge in enumerate(account.charges, 1001):
        at = stamp(now - timedelta(days=charge.days_ago, hours=2, seconds=-number))
        amount = account.price * account.seats if charge.amount is None else charge.amount
        money = {"customer_id": CUSTOMER, "amount": f"{amount:f}", "currency": account.currency}
        if charge.duplicate and not tables["invoices"]:
            raise InvalidInput('a charge with "duplicate: true" must follow the one that it doubles')
        if not charge.duplicate:
            tables["invoices"].append(money | {"id": f"INV-{number}", "subscription_id": SUBSCRIPTION, "issued_at": at})
        paid = {"id": f"CH-{number}", "invoice_id": tables["invoices"][-1]["id"], "created_at": at}
        tables["charges"].append(money | paid | {"status": charge.status, "disputed": str(charge.disputed).lower()})
        if charge.refunded:
            reason = "duplicate" if charge.duplicate else "requested_by_customer"
            back = {"id": f"RE-{number}", "charge_id": paid["id"], "created_at": at, "amount": f"{charge.refunded:f}"}
            tables["refunds"].append(back | {"currency": account.currency, "status": "succeeded", "reason": reason})
    return tables
