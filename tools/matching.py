"""Which of the customer's own records a message means."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import TypeVar

from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Account, Charge, Invoice, Plan, Record, Refund, Subscription
from tillkeeper.domain.time import day
from tillkeeper.domain.understanding import Mentions
from tillkeeper.tools.lookups import Records, plain

Dated = TypeVar("Dated", Charge, Invoice, Refund)


def named(records: Records, mentions: Mentions) -> list[Record]:
    found = {(type(record), record.id): record for ref in mentions["ids"] for record in records.find(ref)}
    return list(found.values())


def strange_reference(account: Account, mentions: Mentions) -> str | None:
    """An id shaped like a payment's or an invoice's. Purchase orders and ticket numbers are not."""

    def prefix(reference: str) -> str:
        return re.split(r"[^a-z]", reference.casefold())[0]

    ours = {prefix(record.id) for record in account.records if isinstance(record, Charge | Invoice | Refund)}
    others = (ref for ref in mentions["ids"] if plain(ref) != plain(account.customer.id))
    return next((ref for ref in others if not ours or prefix(ref) in ours), None)


def charges_of(account: Account, found: Sequence[Record]) -> list[Charge]:
    """The charges that named records stand for: themselves, an invoice's payments, a refund's charge."""
    ids = {record.charge_id if isinstance(record, Refund) else record.id for record in found}
    return [charge for charge in account.charges if charge.id in ids or charge.invoice_id in ids]


def narrow(candidates: Sequence[Dated], mentions: Mentions) -> list[Dated]:
    """Those that fit the dates and amounts mentioned. A mention that fits none of them is passed over."""

    def on_date(record: Dated) -> bool:
        moment = record.issued_at if isinstance(record, Invoice) else record.created_at
        return moment is not None and day(moment).isoformat().startswith(tuple(mentions["dates"]))

    amounts = {Decimal(amount) for amount in mentions["amounts"]}
    dated = [record for record in candidates if on_date(record)] or list(candidates)
    return [record for record in dated if Decimal(to_major(record.amount, record.currency)) in amounts] or dated


def duplicates(account: Account) -> list[Charge]:
    return [charge for charge in account.charges if charge.status == "succeeded" and account.original_of(charge)]


def after_the_end(account: Account) -> list[Charge]:
    return [c for c in account.charges if c.status == "succeeded" and account.after_subscription_ended(c)]


def unrefunded(account: Account, charges: Sequence[Charge]) -> list[Charge]:
    return [charge for charge in charges if account.refundable(charge)]


def charges_meant(kind: str, records: Records, mentions: Mentions, chosen: Sequence[Charge]) -> list[Charge]:
    """The charges that a request for money is about. `chosen` are those that it names by id."""
    if kind in ("duplicate_charge", "charged_after_cancel"):
        invoices = {charge.invoice_id for charge in chosen}
        faults = (duplicates, after_the_end) if kind == "duplicate_charge" else (after_the_end, duplicates)
        for fault in faults:
            found = [c for c in records.search(fault) if not chosen or c.invoice_id in invoices]
            if found and (outstanding := unrefunded(records.account, found)):
                return outstanding
            if found and fault is faults[0] and (chosen or _is_fresh(records.account, found[-1], mentions)):
                return found[-1:]
    if mentions["dates"] and not chosen:
        records.search(
            lambda account: [c for c in account.charges if c.created_at.isoformat()[:7] <= min(mentions["dates"])[:7]]
        )
    account = records.account
    pool = list(chosen) or narrow(account.charges, mentions)
    paid = [charge for charge in pool if charge.status in ("succeeded", None)]
    if kind == "duplicate_charge":
        beside = account.charges_on(paid[-1].invoice_id) if paid and paid[-1].invoice_id else pool[-1:]
        return [charge for charge in beside if charge.status == "pending"][-1:] or (paid or pool)[-1:]
    if chosen:
        return [c for c in paid if account.original_of(c) in chosen] or paid or pool[-1:]
    if paid and account.original_of(paid[-1]):
        twins = [charge for charge in duplicates(account) if charge.invoice_id == paid[-1].invoice_id]
        return unrefunded(account, twins) or paid[-1:]
    return (paid or pool)[-1:]


def _is_fresh(account: Account, charge: Charge, mentions: Mentions) -> bool:
    """A mistake that was put right is what a complaint means only if no later charge fits the complaint."""
    latest = narrow(account.charges, mentions)[-1]
    return latest.invoice_id == charge.invoice_id or len(account.charges_on(latest.invoice_id)) == 1


def subscriptions_meant(kind: str, account: Account, mentions: Mentions, found: Sequence[Record]) -> list[Subscription]:
    """More than one means that the customer must say which."""
    if chosen := [record for record in found if isinstance(record, Subscription)]:
        return chosen
    live = account.live_subscriptions
    if kind == "cancel_subscription":
        live = [subscription for subscription in live if not subscription.cancel_at_period_end] or live
    # In a plan change, the first plan named is the one wanted.
    names = mentions["plans"][1:] if kind == "change_plan" else mentions["plans"]
    on_plan = [s for s in live if (plan := account.get(Plan, s.plan_id)) and plan.name in names]
    return on_plan or live


def plans_meant(account: Account, subscription: Subscription, mentions: Mentions) -> list[Plan]:
    """The plans that a change could be to. The customer is asked unless exactly one is left."""
    current = account.get(Plan, subscription.plan_id)
    if current is None:
        return []
    interval = mentions.get("interval", current.interval)
    on_sale = [p for p in account.plans if (p.currency, p.interval) == (current.currency, interval) and p != current]
    others = [name for name in mentions["plans"] if name != current.name]
    wanted = others[0] if others else current.name if interval != current.interval else None
    if wanted:
        return [plan for plan in on_sale if plan.name == wanted]
    sign = {"up": 1, "down": -1}.get(mentions.get("direction", ""), 0)
    that_way = [plan for plan in on_sale if sign * ((plan.amount or 0) - (current.amount or 0)) > 0]
    return sorted(that_way or on_sale, key=lambda plan: plan.amount or 0)
