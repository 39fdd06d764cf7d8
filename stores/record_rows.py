"""From the embedded tables' rows of text to typed records."""

import json
from datetime import datetime
from decimal import Decimal

from tillkeeper.domain.money import to_minor
from tillkeeper.domain.records import Charge, Customer, Extra, Invoice, Order, Plan, Refund, Subscription
from tillkeeper.stores.database import Row

FLAGS = {"true": True, "false": False}


def customer(row: Row) -> Customer:
    return Customer(
        id=row["id"],
        name=row["name"] or None,
        email=row["email"] or None,
        tier=row["tier"] or None,
        region=row["region"] or None,
        note=row["note"],
        balance=Decimal(row["balance"]) if row["balance"] else None,
        extra=_extra(row),
    )


def plan(row: Row) -> Plan:
    currency = row["currency"] or None
    amount = _amount(row["amount"], currency)
    return Plan(row["id"], row["name"] or row["id"], row["interval"] or None, amount, currency, _extra(row))


def subscription(row: Row, currency: str | None) -> Subscription:
    return Subscription(
        id=row["id"],
        customer_id=row["customer_id"],
        plan_id=row["plan_id"] or None,
        status=row["status"] or None,
        quantity=int(row["quantity"]) if row["quantity"] else None,
        unit_amount=_amount(row["unit_amount"], currency),
        period_start=_time(row["period_start"]),
        period_end=_time(row["period_end"]),
        cancel_at_period_end=FLAGS.get(row["cancel_at_period_end"]),
        next_plan_id=row["next_plan_id"] or None,
        ended_at=_time(row["ended_at"]),
        trial_end=_time(row["trial_end"]),
        canceled_at=_time(row["canceled_at"]),
        extra=_extra(row),
    )


def invoice(row: Row) -> Invoice:
    currency = row["currency"]
    return Invoice(
        id=row["id"],
        customer_id=row["customer_id"],
        subscription_id=row["subscription_id"] or None,
        issued_at=_time(row["issued_at"]),
        amount=to_minor(row["amount"], currency),
        currency=currency,
        description=row["description"] or None,
        number=row["number"] or None,
        status=row["status"] or None,
        tax=_amount(row["tax"], currency),
        discount=_amount(row["discount"], currency),
        amount_due=_amount(row["amount_due"], currency),
        url=row["url"] or None,
        billing_reason=row["billing_reason"] or None,
        extra=_extra(row),
    )


def charge(row: Row) -> Charge:
    return Charge(
        id=row["id"],
        customer_id=row["customer_id"],
        invoice_id=row["invoice_id"] or None,
        created_at=datetime.fromisoformat(row["created_at"]),
        amount=to_minor(row["amount"], row["currency"]),
        currency=row["currency"],
        status=row["status"] or None,
        disputed=FLAGS.get(row["disputed"]),
        failure_reason=row["failure_reason"] or None,
        last4=row["last4"] or None,
        extra=_extra(row),
    )


def refund(row: Row) -> Refund:
    amount, status, reason = to_minor(row["amount"], row["currency"]), row["status"] or None, row["reason"] or None
    return Refund(row["id"], row["charge_id"], _time(row["created_at"]), amount, row["currency"], status, reason)


def order(row: Row) -> Order:
    status, carrier, tracking = row["status"] or None, row["carrier"] or None, row["tracking"] or None
    return Order(row["id"], row["customer_id"], _time(row["placed_at"]), status, carrier, tracking)


def _time(text: str) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _amount(text: str, currency: str | None) -> int | None:
    return to_minor(text, currency) if text and currency else None


def _extra(row: Row) -> Extra:
    extra: Extra = json.loads(row["extra"]) if row["extra"] else {}
    return extra
