"""The charge that a request for money is about. On a guess, nothing is paid before the customer agrees."""

from collections.abc import Sequence

from tillkeeper.domain.money import display
from tillkeeper.domain.records import Account, Charge, Invoice, Order, Record, Subscription
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.time import spoken
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.pins import ask_which, pin
from tillkeeper.nodes.state import Ask
from tillkeeper.tools import doubts, matching
from tillkeeper.tools.lookups import Records


def find_charges(ask: Ask, draft: Draft, records: Records, found: Sequence[Record]) -> list[Ask]:
    if not ask["ids"] and (asked := ask_which(draft, ask, found)) is not None:
        return asked
    if unpaid := matching.unpaid(ask["kind"], records, ask, found):
        text = draft.templates.render("ask_payment", record=_called(draft, records.account, unpaid))
        return draft.ask_about(ask, "charge", text)
    charges = matching.charges_meant(ask["kind"], records, ask, found)
    if not charges and ask["kind"] in ABOUT_A_CHARGE:
        draft.say("nothing_to_refund")
        draft.hand_off("records", "The customer writes about a charge, and the records show none.")
        return []
    if ask["kind"] == "refund_request":
        return _to_refund(ask, draft, records, found, charges)
    return _settle(ask, draft, records, charges)


def _to_refund(ask: Ask, draft: Draft, records: Records, found: Sequence[Record], charges: list[Charge]) -> list[Ask]:
    # Of two payments of one invoice, the customer may call either the extra one.
    doubled = all(map(records.account.original_of, charges))
    wanted = doubts.without_spared(ask)
    if ask.get("spared") and not doubled:
        found = matching.named(records, wanted) if ask["ids"] else found
        charges = matching.charges_meant(ask["kind"], records, wanted, found)
        if not found and doubts.is_spared(records, charges[-1], ask):
            afresh: Ask = {**ask, "ids": [], "amounts": [], "dates": [], "spared": [], "inferred": True}
            return draft.ask_about(afresh, "charge", draft.templates.render("ask_which_payment"))
    vague = ask.get("spared") or (ask.get("earlier") and not found)
    unsure = not doubled and (vague or doubts.could_be_another(records.account, charges, wanted))
    if not found and doubts.contradicts(records.account, guess := charges[-1], wanted):
        draft.say("no_such_payment", amount=display(guess.amount, guess.currency), date=spoken(guess.created_at))
        unsure = True
    return _settle({**ask, "inferred": True} if unsure else ask, draft, records, charges)


def _settle(ask: Ask, draft: Draft, records: Records, charges: list[Charge]) -> list[Ask]:
    pin(draft, records.account, charges if ask["kind"] in ABOUT_A_CHARGE else ())
    return [{**ask, "charge_ids": [charge.id for charge in charges]}]


def _called(draft: Draft, account: Account, record: Record) -> str:
    match record:
        case Subscription():
            return draft.templates.render("for_subscription", plan=matching.plan_name(account, record))
        case Invoice():
            return draft.templates.render("for_invoice", invoice=record.number or record.id)
        case Order():
            return draft.templates.render("for_order", order=record.id)
    return record.id
