"""What the records say, in the customer's terms: payments, refunds, invoices, subscriptions and orders."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from tillkeeper.domain.facts import Facts
from tillkeeper.domain.money import display
from tillkeeper.domain.records import Account, Charge, Invoice, Order, Plan, Record, Refund, Subscription
from tillkeeper.domain.time import spoken
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.pins import pin
from tillkeeper.nodes.recall import tell_history, tell_refund_request
from tillkeeper.nodes.state import Ask
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

MOST = 5  # records described in one reply
BILLS = ("invoice_lookup", "explain_charge")  # with a subscription's id, these ask after what was billed for it


def look_up(ask: Ask, draft: Draft, records: Records, found: Sequence[Record]) -> list[Ask]:
    """An id says what is asked about better than the wording does. Returns the request if it had to ask back."""
    kind = ask["kind"]
    if kind in ("refund_status", "ticket_history"):
        if not found and _recalled(ask, draft, records):
            return []
        refunds = _refunds_meant(records.account, ask, found)
        if not refunds and not found:
            draft.say("no_refund" if kind == "refund_status" else "no_earlier_ticket")
            question = draft.templates.render("ask_refund" if kind == "refund_status" else "ask_intent")
            return draft.ask_about(ask, "intent", question)
        _note_amount(ask, draft, () if found else refunds)
        found = refunds or found
    if not found or (kind in BILLS and all(isinstance(record, Subscription) for record in found)):
        found = _latest(ask, draft, records, found) or found
    if not found:
        draft.hand_off("records", f"The records hold nothing that answers the customer's {kind.replace('_', ' ')}.")
    pin(draft, records.account, found[:MOST])
    for record in found[:MOST]:
        _state(draft, records.account, record, kind)
        draft.paragraph()
    if len(found) > MOST:
        draft.say("more_records", count=len(found) - MOST)
    return []


def _recalled(ask: Ask, draft: Draft, records: Records) -> bool:
    """Whether an earlier request answers it. Any record that has moved on since then has the last word."""
    since = tell_history(draft, records) if ask["kind"] == "ticket_history" else None
    if since is None:
        since = tell_refund_request(draft, records, particular=bool(ask["amounts"] or ask["dates"]))
    for record in (since or [])[:MOST]:
        _state(draft, records.account, record, ask["kind"])
    return since is not None


def _refunds_meant(account: Account, ask: Ask, found: Sequence[Record]) -> list[Refund]:
    charges = {charge.id for charge in matching.charges_of(account, found)}
    refunds = matching.narrow([r for r in account.refunds if not found or r.charge_id in charges or r in found], ask)
    if not refunds:
        return []
    together = [r for r in refunds if _when(r) == _when(refunds[-1])]
    return [refund for refund in together if refund.status != "failed"] or together[-1:]


def _when(refund: Refund) -> str:
    return spoken(refund.created_at) if refund.created_at else refund.id


def _latest(ask: Ask, draft: Draft, records: Records, subscriptions: Sequence[Record]) -> Sequence[Record]:
    kind = ask["kind"]
    if kind == "subscription_status":
        return records.read_subscription()
    if kind == "order_status":
        return _best_last(ask, draft, "order", matching.reach(records, lambda account: account.orders, ask))[:-4:-1]
    if kind == "invoice_lookup":
        invoices = matching.in_question(records, lambda account: account.invoices, ask, subscriptions)
        return _best_last(ask, draft, "invoice", invoices)[-1:]
    if kind == "payment_failed":
        if failed := matching.in_question(records, _failed, ask) or _failed(records.account):
            return _best_last(ask, draft, "failure", failed)[-1:]
        draft.say("no_failed_payment")
    every = matching.in_question(records, lambda account: account.charges, ask, subscriptions)
    charges = _best_last(ask, draft, "payment", every)
    paid = [charge for charge in charges if charge.status == "succeeded" and kind == "explain_charge"]
    return (paid or charges)[-1:]


def _failed(account: Account) -> list[Charge]:
    return [charge for charge in account.charges if charge.status == "failed"]


def _best_last(ask: Ask, draft: Draft, noun: str, candidates: Sequence[matching.Dated]) -> list[matching.Dated]:
    """Where none is of the date or the amount asked for, the reply says so, and the nearest stands in."""
    fitting = matching.narrow(candidates, ask)
    if not fitting or not ask["dates"] or matching.on_dates(fitting, ask):
        _note_amount(ask, draft, fitting)
        return fitting
    dates = [spoken(on) if on.count("-") == 2 else _month(on) for on in ask["dates"][:MOST]]
    draft.say(f"no_{noun}_then", date=draft.templates.join(dates, "or"))
    return matching.nearest_last(fitting, ask["dates"])


def _note_amount(ask: Ask, draft: Draft, shown: Sequence[matching.Dated]) -> None:
    """Who asks why a charge is what it is may well name the amount that they expected, or a part of it."""
    priced = shown and ask["kind"] not in ("explain_charge", "order_status")
    if priced and ask["amounts"] and not matching.of_amounts(shown, ask["amounts"]):
        draft.say("no_such_amount")


def _month(month: str) -> str:
    return spoken(f"{month}-01").partition(" ")[2]


def _state(draft: Draft, account: Account, record: Record, kind: str) -> None:
    match record:
        case Charge():
            _payment(draft, account, record)
            if kind in ("explain_charge", "invoice_lookup") and (invoice := account.get(Invoice, record.invoice_id)):
                _invoice(draft, account, invoice, kind, with_payment=False)
        case Invoice():
            _invoice(draft, account, record, kind, with_payment=True)
        case Refund():
            _refund(draft, account, record)
        case Subscription():
            _subscription(draft, account, record)
        case Order():
            _order(draft, record)


def _date(draft: Draft, moment: datetime | None) -> str:
    return spoken(moment) if moment else draft.templates.render("unknown_date")


def _scope(account: Account) -> Facts:
    facts = {"customer.tier": account.customer.tier, "customer.region": account.customer.region}
    return {name: value for name, value in facts.items() if value}


def _payment(draft: Draft, account: Account, charge: Charge) -> None:
    if charge.status not in ("succeeded", "pending", "failed"):
        draft.hand_off("records", f"The status of {charge.id} is unknown.")
        return
    say = partial(draft.say_of, charge.id)
    amount = display(charge.amount, charge.currency)
    say(f"payment_{charge.status}", amount=amount, date=spoken(charge.created_at), charge=charge.id)
    if charge.status == "failed" and charge.failure_reason:
        say("payment_failed_because", reason=charge.failure_reason.replace("_", " ").rstrip("."))
    if charge.disputed:
        say("payment_disputed")
    if refunded := account.refunded(charge):
        say("payment_refunded", amount=display(refunded, charge.currency))
        draft.note("refund", _scope(account))
    paid = [c for c in account.charges_on(charge.invoice_id) if c.status == "succeeded" and c.invoice_id]
    if charge.status != "succeeded" and paid:
        draft.say_of(
            paid[0].id,
            "payment_succeeded",
            amount=display(paid[0].amount, paid[0].currency),
            date=spoken(paid[0].created_at),
            charge=paid[0].id,
        )
    elif charge.status != "succeeded":
        draft.note(f"{charge.status}_payment", _scope(account))


def _refund(draft: Draft, account: Account, refund: Refund) -> None:
    if refund.status in ("succeeded", "pending", "failed"):
        amount, date = display(refund.amount, refund.currency), _date(draft, refund.created_at)
        draft.say_of(refund.id, f"refund_{refund.status}", amount=amount, date=date, charge=refund.charge_id)
    if refund.status in ("succeeded", "pending"):
        draft.note("refund", _scope(account))
    else:
        draft.hand_off("records", f"The customer asks after refund {refund.id}, which is {refund.status or 'unknown'}.")


def _invoice(draft: Draft, account: Account, invoice: Invoice, kind: str, *, with_payment: bool) -> None:
    def money(amount: int) -> str:
        return display(amount, invoice.currency)

    say = partial(draft.say_of, invoice.id)
    name = invoice.number or invoice.id
    say("invoice", invoice=name, date=_date(draft, invoice.issued_at), amount=money(invoice.amount))
    if invoice.description:
        say("invoice_description", description=invoice.description.rstrip("."))
    subscription = account.get(Subscription, invoice.subscription_id)
    plan = account.get(Plan, subscription.plan_id) if subscription else None
    seats, price = (subscription.quantity or 0, subscription.unit_amount or 0) if subscription else (0, 0)
    if plan and seats > 1 and seats * price == invoice.amount - (invoice.tax or 0) + (invoice.discount or 0):
        say("invoice_seats", quantity=seats, plan=plan.name, price=money(price))
    for part, amount in (("discount", invoice.discount), ("tax", invoice.tax)):
        if amount:
            say(f"invoice_{part}", amount=money(amount))
    paid = [charge for charge in account.charges_on(invoice.id) if charge.status == "succeeded"]
    if with_payment and paid:
        say("invoice_paid", date=spoken(paid[0].created_at), charge=paid[0].id)
    elif with_payment and (attempts := account.charges_on(invoice.id)):
        _payment(draft, account, attempts[-1])
    elif invoice.amount_due and not paid and invoice.status == "open":
        say("invoice_due", amount=money(invoice.amount_due))
    series = [other for other in account.invoices if other.subscription_id == invoice.subscription_id]
    before = series[: series.index(invoice)][-1:] if invoice.subscription_id else []
    if kind == "explain_charge" and before:
        amount_before = display(before[0].amount, before[0].currency)
        say("invoice_before", date=_date(draft, before[0].issued_at), amount=amount_before)
    if invoice.url:
        say("invoice_link", url=invoice.url)
    elif kind == "invoice_lookup":
        draft.say("invoice_no_link")


def _subscription(draft: Draft, account: Account, subscription: Subscription) -> None:
    plan = account.get(Plan, subscription.plan_id)
    if plan is None or subscription.status is None:
        draft.hand_off("records", f"The plan or status of {subscription.id} is unknown.")
        return
    say = partial(draft.say_of, subscription.id)
    alike = [
        s for s in account.live_subscriptions if (other := account.get(Plan, s.plan_id)) and other.name == plan.name
    ]
    if len(alike) > 1:
        say("subscription_id", id=subscription.id)
    if not subscription.live:
        say("subscription_ended", plan=plan.name, date=_date(draft, subscription.ended_at))
        return
    seats, price = subscription.quantity, subscription.unit_amount
    if seats and price is not None and plan.currency and plan.interval in ("month", "year"):
        values = {"price": display(price * seats, plan.currency), "interval": draft.templates.render(plan.interval)}
        say("subscription_seats" if seats > 1 else "subscription", plan=plan.name, quantity=seats, **values)
    else:
        say("subscription_unpriced", plan=plan.name)
    if subscription.status == "trialing" and subscription.trial_end:
        say("subscription_trial", date=spoken(subscription.trial_end))
    if subscription.status in ("past_due", "unpaid"):
        say("subscription_overdue")
    if subscription.period_end:
        next_plan = account.get(Plan, subscription.next_plan_id)
        ahead = "ends" if subscription.cancel_at_period_end else "changes" if next_plan else "renews"
        say(f"subscription_{ahead}", date=spoken(subscription.period_end), new_plan=next_plan and next_plan.name)


def _order(draft: Draft, order: Order) -> None:
    if order.status is None:
        draft.hand_off("records", f"The status of order {order.id} is unknown.")
        return
    say = partial(draft.say_of, order.id)
    say("order", order=order.id, date=_date(draft, order.placed_at), status=order.status.replace("_", " "))
    if order.tracking:
        template = "order_tracking" if order.carrier else "order_tracking_only"
        say(template, carrier=order.carrier, tracking=order.tracking)
