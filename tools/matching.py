"""Which of the customer's own records a message means."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import TypeVar

from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Account, Charge, Invoice, Order, Plan, Record, Refund, Subscription
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.time import day
from tillkeeper.domain.understanding import Mentions
from tillkeeper.tools.lookups import Records, plain

DAYS_LATE = 4
Dated = TypeVar("Dated", Charge, Invoice, Refund, Order)
Billed = TypeVar("Billed", Charge, Invoice)


def named(records: Records, mentions: Mentions, kind: str = "") -> list[Record]:
    """Digits alone can name an invoice and its payment alike. Then the `kind` of look-up says which is meant."""
    typed = {"invoice_lookup": records.get_invoice, "order_status": records.get_order_status}.get(kind)
    each = ([one] if typed and (one := typed(ref)) else records.find(ref) for ref in mentions["ids"])
    return list({(type(record), record.id): record for found in each for record in found}.values())


def strange_reference(account: Account, mentions: Mentions) -> str | None:
    """An id shaped like a payment's, an invoice's or a subscription's. Purchase orders and ticket numbers are not."""

    def prefix(reference: str) -> str:
        return re.split(r"[^a-z]", reference.casefold())[0]

    ours = {prefix(record.id) for record in account.records if isinstance(record, Charge | Invoice | Refund)}
    subscriptions = {prefix(subscription.id) for subscription in account.subscriptions} - {""}
    others = (ref for ref in mentions["ids"] if plain(ref) != plain(account.customer.id))
    return next((ref for ref in others if not ours or prefix(ref) in ours | subscriptions), None)


def charges_of(account: Account, found: Sequence[Record]) -> list[Charge]:
    """The charges that named records stand for: themselves, an invoice's payments, a refund's charge."""
    ids = {record.charge_id if isinstance(record, Refund) else record.id for record in found}
    return [charge for charge in account.charges if charge.id in ids or charge.invoice_id in ids]


def subscriptions_named(account: Account, mentions: Mentions, found: Sequence[Record] = ()) -> list[Subscription]:
    """By id, or by plan where that tells the customer's subscriptions apart."""
    if by_id := [record for record in found if isinstance(record, Subscription)]:
        return by_id
    on_plan = on_plans(account, account.subscriptions, mentions["plans"])
    return on_plan if len(on_plan) < len(account.subscriptions) else []


def billed_for(account: Account, subscriptions: Sequence[Subscription], candidates: Sequence[Billed]) -> list[Billed]:
    ids = {subscription.id for subscription in subscriptions}
    invoices = {invoice.id for invoice in account.invoices if invoice.subscription_id in ids}
    return [each for each in candidates if (each.invoice_id if isinstance(each, Charge) else each.id) in invoices]


def narrow(candidates: Sequence[Dated], mentions: Mentions) -> list[Dated]:
    """Those that fit the dates and amounts mentioned. A mention that fits none of them is passed over."""
    dated = on_dates(candidates, mentions) or near_dates(candidates, mentions["dates"]) or list(candidates)
    return of_amounts(dated, mentions["amounts"]) or dated


def on_dates(candidates: Sequence[Dated], mentions: Mentions) -> list[Dated]:
    dates = tuple(mentions["dates"])
    return [record for record in candidates if dates and (on := _day_of(record)) and on.isoformat().startswith(dates)]


def near_dates(candidates: Sequence[Dated], dates: Sequence[str]) -> list[Dated]:
    """Those in a month named, or within a few days of a day named: a bank shows a payment late."""
    days = [date.fromisoformat(each) for each in dates if each.count("-") == 2]

    def is_near(on: date) -> bool:
        return on.isoformat()[:7] in dates or any(abs((on - each).days) <= DAYS_LATE for each in days)

    return [record for record in candidates if dates and (on := _day_of(record)) and is_near(on)]


def nearest_last(candidates: Sequence[Dated], dates: Sequence[str]) -> list[Dated]:
    """In order of their distance from any of the dates, of which a month counts as its middle."""
    days = [date.fromisoformat(f"{each}-15"[:10]) for each in dates]

    def distance(record: Dated) -> float:
        on = _day_of(record)
        return min(abs((on - each).days) for each in days) if on else float("inf")

    return sorted(candidates, key=lambda record: -distance(record))


def reach(records: Records, pick: Callable[[Account], Sequence[Dated]], mentions: Mentions) -> list[Dated]:
    """What `pick` lists: of the recent records or, if none of those fits the dates and amounts mentioned, of all."""
    if mentions["dates"] or mentions["amounts"]:
        records.search(lambda account: _fitting(pick(account), mentions))
    return list(pick(records.account))


def in_question(
    records: Records, pick: Callable[[Account], Sequence[Billed]], mentions: Mentions, found: Sequence[Record] = ()
) -> list[Billed]:
    """As `reach`, but only those of any subscription named. A date or an amount outweighs a plan's name."""
    every = reach(records, pick, mentions)
    subscriptions = subscriptions_named(records.account, mentions, found)
    if not subscriptions:
        return every

    def theirs(account: Account) -> list[Billed]:
        return billed_for(account, subscriptions, pick(account))

    own = reach(records, theirs, mentions) or records.search(theirs)
    elsewhere = not found and _fitting(every, mentions) and not _fitting(own, mentions)
    return every if elsewhere or (not own and len(records.account.subscriptions) == 1) else own


def charges_in_question(records: Records, mentions: Mentions, found: Sequence[Record] = ()) -> list[Charge]:
    return narrow(in_question(records, lambda account: account.charges, mentions, found), mentions)


def _fitting(candidates: Sequence[Dated], mentions: Mentions) -> list[Dated]:
    """Those that fit both the dates and the amounts mentioned; none if neither is."""
    dated = on_dates(candidates, mentions) if mentions["dates"] else list(candidates)
    return of_amounts(dated, mentions["amounts"]) if mentions["amounts"] or not mentions["dates"] else dated


def of_amounts(candidates: Sequence[Dated], amounts: Sequence[str]) -> list[Dated]:
    named = set(map(Decimal, amounts))
    return [r for r in candidates if not isinstance(r, Order) and Decimal(to_major(r.amount, r.currency)) in named]


def _day_of(record: Charge | Invoice | Refund | Order) -> date | None:
    if isinstance(record, Order):
        return record.placed_at and day(record.placed_at)
    moment = record.issued_at if isinstance(record, Invoice) else record.created_at
    return moment and day(moment)


def on_plans(account: Account, subscriptions: Sequence[Subscription], names: Sequence[str]) -> list[Subscription]:
    return [s for s in subscriptions if (plan := account.get(Plan, s.plan_id)) and plan.name in names]


def plan_name(account: Account, subscription: Subscription) -> str:
    plan = account.get(Plan, subscription.plan_id)
    return plan.name if plan else subscription.plan_id or subscription.id


def duplicates(account: Account) -> list[Charge]:
    return [charge for charge in account.charges if charge.status == "succeeded" and account.original_of(charge)]


def after_the_end(account: Account) -> list[Charge]:
    return [c for c in account.charges if c.status == "succeeded" and account.after_subscription_ended(c)]


def unrefunded(account: Account, charges: Sequence[Charge]) -> list[Charge]:
    return [charge for charge in charges if account.refundable(charge)]


def unpaid(kind: str, records: Records, mentions: Mentions, found: Sequence[Record]) -> Record | None:
    """The record that a request for money names, if no charge is known to be for it. No other charge may stand in.

    A complaint of a billing mistake stands on the mistake in the records, whatever order or plan it names.
    """
    if kind not in ABOUT_A_CHARGE or charges_of(records.account, found):
        return None
    if invoice := next((record for record in found if isinstance(record, Invoice)), None):
        return invoice
    if kind != "refund_request":
        return None
    subscriptions = subscriptions_named(records.account, mentions, found)
    if found and not any(isinstance(record, Subscription) for record in found):
        return found[0]
    return subscriptions[0] if subscriptions and not charges_in_question(records, mentions, found) else None


def charges_meant(kind: str, records: Records, mentions: Mentions, named: Sequence[Record]) -> list[Charge]:
    """The charges that a request for money is about. `named` are the records that it names by id or points back at."""
    chosen = charges_of(records.account, named)
    if kind in ("duplicate_charge", "charged_after_cancel"):
        invoices = {charge.invoice_id for charge in chosen}
        faults = (duplicates, after_the_end) if kind == "duplicate_charge" else (after_the_end, duplicates)
        for fault in faults:
            found = [c for c in records.search(fault) if not chosen or c.invoice_id in invoices]
            if found and (outstanding := unrefunded(records.account, found)):
                return outstanding
            if found and fault is faults[0] and (chosen or _is_fresh(records.account, found[-1], mentions)):
                return found[-1:]
    pool = chosen or charges_in_question(records, mentions, named) or narrow(records.account.charges, mentions)
    account = records.account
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
    return on_plans(account, live, names) or live


def plans_meant(
    account: Account, subscription: Subscription, mentions: Mentions, asked_for: str | None
) -> list[Plan] | None:
    """The plans that a change could be to, or None if the plan is already the last in the direction asked for."""
    current = account.get(Plan, subscription.plan_id)
    if current is None:
        return []
    interval = mentions.get("interval", current.interval)
    on_sale = [p for p in account.plans if (p.currency, p.interval) == (current.currency, interval) and p != current]
    others = [name for name in mentions["plans"] if name != current.name]
    wanted = others[0] if others else current.name if interval != current.interval else None
    if wanted:
        return [plan for plan in on_sale if plan.name == wanted]
    if asked_for == current.name:
        return [current]
    on_sale.sort(key=lambda plan: plan.amount or 0)
    sign = {"up": 1, "down": -1}.get(mentions.get("direction", ""), 0)
    if not sign or current.amount is None:
        return on_sale
    that_way = [plan for plan in on_sale if plan.amount is None or sign * (plan.amount - current.amount) > 0]
    compared = {plan.name for plan in (current, *on_sale)}
    complete = all(plan.name in compared for plan in account.plans if plan.currency == current.currency)
    return None if complete and not that_way else that_way
