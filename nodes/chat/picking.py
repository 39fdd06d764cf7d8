"""Which charge a customer means, when they describe it in words that matching cannot follow."""

import re
from collections.abc import Sequence

from tillkeeper.domain.records import Account, Charge, Invoice, Record
from tillkeeper.models.chat.forms import PICK, ChargeMeant
from tillkeeper.nodes.chat.asking import consult, conversation
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.state import Ask
from tillkeeper.stores.policies.words import topic_words
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import RECENT, Records
from tillkeeper.tools.reads import shown

OF_ONE_CHARGE = ("refund_request", "explain_charge", "payment_status")
DESCRIBES = re.compile(
    r"\b(?:(?:first|second|third|previous|earlier|older|oldest|other|bigg|larg|small)\w* (?:one|charge|payment)"
    r"|(?:one|charge|payment) before|not the (?:last|latest))\b",
    re.I,
)


def charge_meant(draft: Draft, records: Records, ask: Ask, found: Sequence[Record]) -> Charge | None:
    """Nothing when matching has settled it, or when the model agrees with it or is unsure."""
    asked_before = bool(ask.get("tries")) and "charge_id" not in ask and len(found) != 1
    if ask["kind"] not in OF_ONE_CHARGE or ((found or ask["ids"]) and not asked_before):
        return None
    named = matching.narrow(matching.charges_of(records.account, found), ask)
    charges = (named or matching.charges_in_question(records, ask, found))[-RECENT:]
    account = records.account
    if len(charges) < 2 or not (asked_before or _describes_another(draft, account, charges)):
        return None
    listed = [shown(charge, account) | {"for": _purpose(account, charge)} for charge in reversed(charges)]
    by_id = {charge.id: charge for charge in charges}

    def check(answer: ChargeMeant) -> list[str]:
        return [] if answer.charge_id in by_id else ["That is not the id of a listed charge."]

    picked = consult(draft, ChargeMeant, PICK, {"charges, the latest first": listed}, check)
    charge = by_id[picked[0].charge_id] if picked else None
    return charge if asked_before or charge is not charges[-1] else None


def _describes_another(draft: Draft, account: Account, charges: Sequence[Charge]) -> bool:
    message, _ = conversation(draft)
    latest, *older = (set(topic_words(_purpose(account, charge))) for charge in reversed(charges))
    return bool(DESCRIBES.search(message) or (set().union(*older) - latest) & set(re.findall(r"\w+", message.lower())))


def _purpose(account: Account, charge: Charge) -> str:
    invoice = account.get(Invoice, charge.invoice_id)
    return (invoice and invoice.description) or ""
