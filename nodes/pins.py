"""What "that one" means: the record that the ticket last spoke of, however many turns ago."""

import re
from collections.abc import Sequence

from tillkeeper.domain.records import Account, Charge, Invoice, Order, Record, Subscription
from tillkeeper.domain.requests import ABOUT_A_SUBSCRIPTION
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.state import Ask
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

THING = r"(?:one|charge|payment|transaction|amount|money|invoice|bill|receipt|refund|order|subscription|plan)"
POINTERS = {
    "several": r"\b(?:both|(?:those|these) (?:\w+ )?(?:two|ones|charges|payments)|refund (?:them|those|these))\b",
    "invoice": r"\b(?:that|this|same) (?:invoice|bill)\b",
    "one": rf"\b(?:that|this|same) (?:(?!month|year|week)\S+ )?{THING}\b|\b{THING} (?:that )?(?:we|you|i) (?:\w+ )?"
    r"(?:looked|found|mentioned|discussed|showed|asked|talked|spoke)\b",
    "it": r"\b(?:refund|reverse|cancel|explain|for|on|of|was|has|did|is) (?:it|that|this)\b(?! (?:month|year|week))"
    r"|\b(?:it|that|this) (?:back|refunded|reversed|cancell?ed)\b",
}
ELSEWHERE = r"\b(?:latest|newest|most recent|last (?:charge|payment|one|invoice)|(?:an|the )other|not (?:that|this))\b"
AT_A_GLANCE = re.compile(r"\b(?:it|that|this|those|these|them|both|same|we|you|asked)\b", re.I)
READ = 2000  # characters


def pointer(text: str) -> str | None:
    """How a message points back, if it does: one of `POINTERS`."""
    text = text[:READ]
    if not AT_A_GLANCE.search(text) or re.search(ELSEWHERE, text, re.I):
        return None
    return next((name for name, pattern in POINTERS.items() if re.search(pattern, text, re.I)), None)


def pin(draft: Draft, account: Account, records: Sequence[Record]) -> None:
    """Note the records that the reply speaks of. An invoice or a refund stands for its charges too."""
    pins = draft.outgoing.setdefault("pins", {})
    for kind in (Invoice, Order, Subscription):
        if ids := [record.id for record in records if isinstance(record, kind)]:
            pins[kind.__name__.lower()] = ids
    if any(not isinstance(record, Order | Subscription) for record in records):
        pins["charge"] = [charge.id for charge in matching.charges_of(account, records)]


def pinned(draft: Draft, records: Records, ask: Ask, kind: str) -> list[Record]:
    """What a request points back at, read afresh from the records. Whatever the message itself names comes first."""
    if chosen := ask.get("charge_id"):
        return records.find(chosen)
    how = ask.get("pointer")
    if not how or ask["ids"] or kind in ("ticket_history", "credit_request"):
        return []
    pins = draft.parts.memory.pins.of(draft.turn["ticket_id"]) | draft.outgoing.get("pins", {})

    def read(name: str) -> list[Record]:
        return [record for each in pins.get(name, ()) for record in records.find(each) if record.id == each]

    if kind in (*ABOUT_A_SUBSCRIPTION, "subscription_status"):
        names_its_plan = len(ask["plans"]) > (kind == "change_plan")
        return [] if names_its_plan else [s for s in read("subscription") if isinstance(s, Subscription) and s.live]
    if kind == "order_status":
        return read("order")
    if how == "it" and kind in ("duplicate_charge", "charged_after_cancel"):
        return []  # "I was charged twice, refund it": the message has its own "it"
    if how == "invoice" and not ask["dates"] and not ask["amounts"] and (invoices := read("invoice")):
        return invoices
    if kind == "refund_request" and not (pins.get("charge") or ask["dates"] or ask["amounts"] or ask["plans"]):
        return read("invoice") or read("order") or read("subscription")
    charges = [record for record in read("charge") if isinstance(record, Charge)]
    fitting = matching.charges_in_question(records, ask) if charges else []
    return [charge for charge in charges if charge in fitting and _suits(kind, charge, records.account)]


def ask_which(draft: Draft, ask: Ask, found: Sequence[Record]) -> list[Ask] | None:
    """Money is not paid on a guess: after several charges were shown, "that one" needs a question."""
    paid = {c.invoice_id or c.id: c for c in found if isinstance(c, Charge) and c.status == "succeeded"}
    if len(paid) < 2 or ask.get("pointer") == "several":
        return None
    text = draft.templates.render("ask_charge", options=draft.templates.join([c.id for c in paid.values()], "or"))
    return draft.ask_about(ask, "charge", text, options=[{"id": c.id, "name": c.id} for c in paid.values()])


def _suits(kind: str, charge: Charge, account: Account) -> bool:
    if kind == "payment_failed":
        return charge.status == "failed"
    return kind != "refund_status" or any(refund.charge_id == charge.id for refund in account.refunds)
