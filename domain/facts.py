"""The typed facts that rules may use. A fact that the records do not establish is left out, never defaulted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from tillkeeper.domain.money import display, to_minor
from tillkeeper.domain.records import ENDED, Account, Charge, Invoice, Plan, Refund, Subscription, same_sum
from tillkeeper.domain.requests import Request
from tillkeeper.domain.time import day, days_between, spoken, whole_months_between

Facts = dict[str, Any]

# A `money` fact is an int in minor units, and a `date` fact is an ISO string.
TYPES = ("int", "money", "bool", "string", "date")
FACTS = {
    "request.kind": "string",
    "request.date": "date",
    "request.currency": "string",
    "requester.email": "string",
    "requester.role": "string",
    "requester.is_account_holder": "bool",
    "customer.id": "string",
    "customer.tier": "string",
    "customer.region": "string",
    "customer.subscriptions": "int",
    "customer.has_duplicate_subscriptions": "bool",
    "charge.id": "string",
    "charge.date": "date",
    "charge.age_days": "int",
    "charge.amount": "money",
    "charge.refunded": "money",
    "charge.refundable": "money",
    "charge.status": "string",
    "charge.disputed": "bool",
    "charge.is_duplicate": "bool",
    "charge.is_bank_hold": "bool",
    "charge.is_latest": "bool",
    "charge.is_renewal": "bool",
    "charge.for_subscription": "bool",
    "charge.after_subscription_ended": "bool",
    "invoice.billing_reason": "string",
    "subscription.id": "string",
    "subscription.status": "string",
    "subscription.ended": "bool",
    "subscription.interval": "string",
    "subscription.quantity": "int",
    "subscription.unit_amount": "money",
    "subscription.age_days": "int",
    "subscription.period_start": "date",
    "subscription.period_end": "date",
    "subscription.days_left": "int",
    "subscription.days_in_period": "int",
    "subscription.whole_months_left": "int",
    "subscription.cancel_at_period_end": "bool",
    "plan.name": "string",
    "plan.amount": "money",
    "new_plan.id": "string",
    "new_plan.name": "string",
    "new_plan.amount": "money",
    "new_plan.interval": "string",
    "new_plan.currency": "string",
    "new_plan.same_interval": "bool",
    "new_plan.same_currency": "bool",
    "proposal.actions": "list",
    "proposal.refund": "money",
    "proposal.credit": "money",
    "proposal.invoice": "money",
}
FROM_HISTORY = frozenset({"charge.is_renewal", "subscription.age_days"})  # these need all of a customer's charges
INTERVALS = ("month", "year", "week", "day")  # or, from Stripe, such as "3 months"
CHOICES = {
    "charge.status": ("succeeded", "pending", "failed"),
    "subscription.status": ("active", "trialing", "past_due", "unpaid", "paused", "incomplete", *ENDED),
    "subscription.interval": INTERVALS,
    "new_plan.interval": INTERVALS,
}
OWNERS = ("customer", "subscription", "charge", "invoice", "plan")  # the records that can carry a declared fact
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def gather(
    request: Request, account: Account, charge: Charge | None, declared: Mapping[str, str], promised: Sequence[Refund]
) -> Facts:
    """The facts about one request and charge. `promised` are refunds that are reserved but not yet on record."""
    asked = datetime.fromisoformat(request.asked_at)
    subscription = account.get(Subscription, request.subscription_id) or (charge and account.subscription_of(charge))
    plan = account.get(Plan, subscription.plan_id) if subscription else None
    invoice = account.get(Invoice, charge.invoice_id) if charge else None
    currency = charge.currency if charge else plan.currency if plan else None
    live_plans = [s.plan_id for s in account.subscriptions if s.status == "active"]
    facts: Facts = {
        "request.kind": request.kind,
        "request.date": day(asked).isoformat(),
        "request.currency": currency,
        "requester.email": request.requester.get("email") or None,
        "requester.role": request.requester.get("role") or None,
        "requester.is_account_holder": _same_address(request.requester.get("email"), account.customer.email),
        "customer.id": account.customer.id,
        "customer.tier": account.customer.tier,
        "customer.region": account.customer.region,
        "customer.subscriptions": len(account.live_subscriptions),
        "customer.has_duplicate_subscriptions": _has_twins(account, live_plans),
        "customer.refunds": [
            [days_between(r.created_at, asked) if r.created_at else None, r.amount, r.currency, r.reason]
            for r in (*account.refunds, *promised)
            if r.status != "failed"
        ],
        "invoice.billing_reason": invoice and invoice.billing_reason,
    }
    facts |= {f"args.{name}": value for name, value in request.args.items()}
    if charge:
        facts |= _of_charge(charge, invoice, account, asked)
    if subscription:
        facts |= _of_subscription(subscription, plan, datetime.fromisoformat(request.priced_at or request.asked_at))
        facts |= _of_history(subscription, charge, account, asked)
    if new_plan := account.get(Plan, request.plan_id):
        facts |= _of_new_plan(new_plan, plan)
    records = dict(zip(OWNERS, (account.customer, subscription, charge, invoice, plan), strict=True))
    for name, kind in declared.items():
        owner, _, column = name.partition(".")
        facts[name] = _declared(getattr(records[owner], "extra", {}), column, kind, currency)
    return {name: value for name, value in facts.items() if value is not None}


def _same_address(one: str | None, other: str | None) -> bool | None:
    return one.strip().lower() == other.strip().lower() if one and other else None


def _has_twins(account: Account, active_plans: list[str | None]) -> bool | None:
    named = [plan for plan in active_plans if plan]
    if len(set(named)) < len(named):
        return True
    live = account.live_subscriptions
    return None if len(live) > 1 and any(s.status is None or s.plan_id is None for s in live) else False


def _of_charge(charge: Charge, invoice: Invoice | None, account: Account, asked: datetime) -> Facts:
    twins = [c for c in account.charges if c.id != charge.id and same_sum(c, charge)]
    beside = [c for c in twins if c.invoice_id == charge.invoice_id]
    sure_of_refunds = charge.status is not None and all(r.status for r in account.refunds_of(charge))
    paid = [c for c in account.charges if c.status == "succeeded"]
    return {
        "charge.id": charge.id,
        "charge.date": day(charge.created_at).isoformat(),
        "charge.age_days": days_between(charge.created_at, asked),
        "charge.amount": charge.amount,
        "charge.refunded": account.refunded(charge) if sure_of_refunds else None,
        "charge.refundable": account.refundable(charge) if sure_of_refunds else None,
        "charge.status": charge.status,
        "charge.disputed": charge.disputed,
        "charge.is_duplicate": _is_duplicate(charge, twins, account),
        "charge.is_bank_hold": charge.status == "pending" and any(c.status == "succeeded" for c in beside),
        "charge.is_latest": bool(paid) and paid[-1].id == charge.id,
        "charge.for_subscription": invoice.subscription_id is not None if invoice else None,
        "charge.after_subscription_ended": (
            account.after_subscription_ended(charge) if charge.status in ("succeeded", None) else False
        ),
    }


def _is_duplicate(charge: Charge, twins: list[Charge], account: Account) -> bool | None:
    if charge.status in ("pending", "failed"):
        return False
    if account.original_of(charge):
        return True if charge.status else None
    maybe = [c for c in twins if c.status in ("succeeded", None)]
    if charge.invoice_id is None:
        return None if maybe else False
    # A twin that may be on this invoice, or may have been paid, leaves the question open.
    near = [c for c in maybe if c.invoice_id is None and abs(days_between(c.created_at, charge.created_at)) <= 7]
    return None if near or any(c.status is None and c.invoice_id == charge.invoice_id for c in maybe) else False


def _of_subscription(subscription: Subscription, plan: Plan | None, priced: datetime) -> Facts:
    start, end = subscription.period_start, subscription.period_end
    since = max(priced, start) if start else priced
    # Records whose period is already over are out of date: they say nothing about the time left.
    current = end if end and days_between(since, end) >= 0 else None
    return {
        "subscription.id": subscription.id,
        "subscription.status": subscription.status,
        "subscription.ended": subscription.status and not subscription.live,
        "subscription.interval": plan and plan.interval,
        "subscription.quantity": subscription.quantity,
        "subscription.unit_amount": subscription.unit_amount,
        "subscription.period_start": current and start and day(start).isoformat(),
        "subscription.period_end": current and day(current).isoformat(),
        "subscription.days_left": current and days_between(since, current),
        "subscription.days_in_period": start and end and days_between(start, end),
        "subscription.whole_months_left": current and whole_months_between(since, current),
        "subscription.cancel_at_period_end": subscription.cancel_at_period_end,
        "plan.name": plan and plan.name,
        "plan.amount": plan and plan.amount,
    }


def _of_history(subscription: Subscription, charge: Charge | None, account: Account, asked: datetime) -> Facts:
    paid = (c for c in account.charges if c.status not in ("pending", "failed"))
    # A payment whose invoice is not on record may have been this subscription's first.
    first = next(
        (c for c in paid if account.subscription_of(c) is subscription or not account.get(Invoice, c.invoice_id)), None
    )
    if first is None or first.status is None or not account.subscription_of(first):
        return {}
    renewal = charge and first.created_at < charge.created_at and first.invoice_id != charge.invoice_id
    return {
        "subscription.age_days": days_between(first.created_at, asked) if account.complete else None,
        "charge.is_renewal": renewal if renewal or account.complete else None,
    }


def _of_new_plan(new: Plan, old: Plan | None) -> Facts:
    return {
        "new_plan.id": new.id,
        "new_plan.name": new.name,
        "new_plan.amount": new.amount,
        "new_plan.interval": new.interval,
        "new_plan.currency": new.currency,
        "new_plan.same_interval": old and old.interval and new.interval and old.interval == new.interval,
        "new_plan.same_currency": old and old.currency and new.currency and old.currency == new.currency,
    }


def shown(name: str, facts: Mapping[str, Any], types: Mapping[str, str]) -> str:
    """A fact as people read it. Raises KeyError if it is unknown."""
    value = facts[name]
    if types[name] == "money":
        return display(value, facts["request.currency"])
    return spoken(value) if types[name] == "date" else str(value).lower() if types[name] == "bool" else str(value)


def column_key(name: str) -> str:
    """A column headed `Last Used` holds the fact `last_used`."""
    return "_".join(name.casefold().replace("-", " ").split())


def _declared(extra: Mapping[str, str], column: str, kind: str, currency: str | None) -> Any:
    text = next((value.strip() for name, value in extra.items() if column_key(name) == column_key(column)), "")
    with suppress(ValueError):  # a value that does not fit its type is unknown, like a blank one
        match kind:
            case _ if not text:
                return None
            case "int":
                return int(text)
            case "money":
                return to_minor(text, currency) if currency else None
            case "bool":
                return FLAGS.get(text.casefold())
            case "date":
                moment = datetime.fromisoformat(text)
                return (day(moment) if moment.tzinfo else moment.date()).isoformat()
        return text
    return None
