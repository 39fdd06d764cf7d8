"""From intents to requests. The customer's records and earlier tickets settle what the words leave open."""

from collections.abc import Sequence
from typing import cast

from tillkeeper.domain.records import Account, Charge
from tillkeeper.domain.requests import ABOUT_A_CHARGE, KINDS
from tillkeeper.domain.understanding import Classification, Mentions
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.pins import pinned, pointer
from tillkeeper.nodes.recall import last_problem, means_that_refund, refer_again, refund_requests
from tillkeeper.nodes.state import Ask
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

LOOKUPS = (
    "refund_status",
    "payment_status",
    "payment_failed",
    "invoice_lookup",
    "explain_charge",
    "subscription_status",
    "order_status",
    "ticket_history",
)
FOR_A_PERSON = {
    "alarm": "The customer mentions fraud, a stolen card, a chargeback or legal action.",
    "human": "The customer asks for a person.",
    "off_topic": "The message is not about billing.",
    "other_request": "The customer asks for something that the desk cannot do.",
}
ORDER = ("question", *LOOKUPS, *KINDS)  # what needs no consent comes first
LIKELY = 0.3  # a guess this strong is enough when the records show the very fault that it names


def new_asks(
    draft: Draft, text: str, reading: Classification, intents: Sequence[str], carried: Ask | None
) -> list[Ask]:
    ask = with_mentions(carried or _blank(draft.turn["at"]), reading, replace=False)
    if not draft.turn["first"] and (how := pointer(text)):
        ask["pointer"] = how
    if list(intents) == ["unclear"] and means_that_refund(draft, text):
        intents = ["refund_status"]
    records = draft.parts.records.of(draft.turn)
    kinds = list(dict.fromkeys(_settled(draft, intent, reading, records, ask) for intent in intents))
    if "alarm" in kinds:
        kinds = ["alarm"]
    if "refund_request" in kinds and {"duplicate_charge", "charged_after_cancel"} & set(kinds):
        kinds.remove("refund_request")  # the money asked for is that of the mistake
    for kind in kinds:
        if kind in FOR_A_PERSON:
            draft.hand_off(kind, FOR_A_PERSON[kind])
        elif kind in KINDS and reading["language"] != "en" and reading["source"] != "local":
            draft.hand_off("language", "The customer asks for a change in a language that the desk has no wording for.")
            return []
        elif kind == "withdraw":
            draft.outgoing["withdraw"] = True
        elif kind in ("thanks", "no_request") and len(kinds) == 1:
            draft.say("welcome" if kind == "thanks" else "nothing_needed")
    asks: list[Ask] = [{**ask, "kind": kind, "tries": 0} for kind in ORDER if kind in kinds]
    if asks and asks[0]["kind"] == "question":
        asks[0]["text"] = reading.get("question") or text
    return asks or ([{**ask, "kind": "unclear"}] if kinds == ["unclear"] else [])


def with_mentions(ask: Ask, mentions: Mentions, *, replace: bool) -> Ask:
    named = {name: value for name, value in mentions.items() if name in Mentions.__annotations__}
    return cast(Ask, ask | {name: value for name, value in named.items() if value or replace})


def _blank(at: str) -> Ask:
    return Ask(kind="unclear", asked_at=at, ids=[], amounts=[], dates=[], plans=[])


def _asked_before(draft: Draft, account: Account, meant: Sequence[Charge]) -> bool:
    """If so, "where is my refund?" asks after that request, and is not a new one."""
    earlier = {charge_id for proposal in refund_requests(draft) for charge_id in proposal.decision.request.charge_ids}
    invoices = {charge.invoice_id for charge in account.charges if charge.id in earlier}
    return bool(account.refunds) or any(charge.invoice_id in invoices for charge in meant)


def _settled(draft: Draft, intent: str, reading: Classification, records: Records | None, ask: Ask) -> str:
    if records is None:
        return "unclear" if intent == "happened_again" else intent
    if intent == "happened_again":
        intent = last_problem(draft, records.account) or intent
    if intent not in ("unclear", "happened_again", "explain_charge", "refund_status", "cancel_subscription"):
        return intent
    account = records.account
    latest = [charge for charge in account.charges if charge.status == "succeeded"][-1:]
    doubled = matching.unrefunded(account, matching.duplicates(account))
    late = matching.unrefunded(account, matching.after_the_end(account))
    if intent == "cancel_subscription":
        return "charged_after_cancel" if late and not account.live_subscriptions else intent
    fault = "duplicate_charge" if doubled else "charged_after_cancel" if late else None
    about_money = sum(reading["guesses"].get(kind, 0.0) for kind in (*ABOUT_A_CHARGE, "explain_charge"))
    named = matching.charges_of(account, matching.named(records, ask) or pinned(draft, records, ask, intent))
    meant = named or ([] if ask["ids"] else matching.narrow(account.charges, ask)[-1:] or latest)
    at_fault = any(charge.invoice_id == other.invoice_id for charge in meant for other in doubled or late)
    if fault and at_fault:
        asks_why = intent == "explain_charge" or (
            intent == "refund_status" and not _asked_before(draft, account, meant)
        )
        if asks_why or intent == "happened_again" or (intent == "unclear" and about_money >= LIKELY):
            return fault
    if intent == "happened_again" and refer_again(draft):
        return "handed_off"
    if intent in ("unclear", "happened_again"):
        looking = sum(reading["guesses"].get(kind, 0.0) for kind in LOOKUPS) > about_money
        return "payment_status" if looking and matching.named(records, ask) else "unclear"
    return intent
