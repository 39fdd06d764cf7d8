"""The customer's records, their earlier tickets and the handbook settle what the words leave open."""

import re
from collections.abc import Sequence

from tillkeeper.domain.asking import separate_questions
from tillkeeper.domain.records import Account, Charge
from tillkeeper.domain.requests import ABOUT_A_CHARGE, ABOUT_A_SUBSCRIPTION, KINDS, LOOKUPS
from tillkeeper.domain.understanding import Classification
from tillkeeper.models.wishes import Wishes
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.pins import pinned
from tillkeeper.nodes.recall import last_problem, refer_again, refund_requests
from tillkeeper.nodes.retrieve_policy import scope_of
from tillkeeper.nodes.state import Ask
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

LIKELY = 0.3  # a guess this strong is enough when the records or the words bear it out
POSSIBLE = 0.12  # a guess this strong that it is a question is enough when the handbook answers it
MAY_BE_QUESTIONS = (*LOOKUPS, "unclear", "off_topic", "other_request", "no_request")


def own_ids(text: str, records: Records) -> list[str]:
    """Words that are exactly the id of one of the customer's records, whatever stands around them."""
    words = set(re.findall(r"[\w-]{4,}", re.sub(r"(?m)^>.*", "", text)))
    return [record.id for record in records.account.records if record.id in words]


def with_question(draft: Draft, text: str, reading: Classification, kinds: list[str]) -> list[str]:
    """Where a message may or may not be a question, whether the handbook answers it settles the matter."""
    guesses = reading["guesses"]

    def answered() -> bool:
        return bool(draft.parts.search.answer(reading.get("question") or text, scope_of(draft)))

    asking, acting = guesses.get("question", 0.0), sum(guesses.get(kind, 0.0) for kind in KINDS)
    if kinds == ["question"] and acting >= 2 * POSSIBLE:
        return kinds if answered() else ["unclear"]
    if kinds == ["unclear"] and acting > 2 * asking and "?" not in text:
        return kinds  # the policy's text would close the ticket on what is most likely a request
    doubtful = len(kinds) == 1 and kinds[0] in MAY_BE_QUESTIONS and not reading["ids"]
    if doubtful and asking >= POSSIBLE and answered():
        return ["question", *(kind for kind in kinds if kind in LOOKUPS)]  # a look-up keeps its own answer too
    return kinds


def questions_in(draft: Draft, text: str) -> list[str]:
    """A further question that the handbook cannot answer by itself most likely leans on the first."""
    parts = separate_questions(text)
    return parts if all(draft.parts.search.answer(part, scope_of(draft)) for part in parts[1:]) else [text]


def with_mistakes(account: Account, wishes: Wishes, reading: Classification, kinds: list[str]) -> list[str]:
    """A double charge named in passing counts if the records show one. A claim to have left needs words or records."""
    only_changes = bool(kinds) and set(kinds) <= set(ABOUT_A_SUBSCRIPTION)
    if only_changes and matching.unrefunded(account, matching.duplicates(account)) and wishes.speaks_of_paying_twice():
        return ["duplicate_charge", *kinds]
    torn = kinds == ["charged_after_cancel"] and reading["guesses"].get("refund_request", 0.0) >= POSSIBLE
    if torn and account.live_subscriptions == list(account.subscriptions) and not wishes.may_claim_to_have_left():
        return ["refund_request"]
    return kinds


def _asked_before(draft: Draft, account: Account, meant: Sequence[Charge]) -> bool:
    """If so, "where is my refund?" asks after that request, and is not a new one."""
    earlier = {charge_id for proposal in refund_requests(draft) for charge_id in proposal.decision.request.charge_ids}
    invoices = {charge.invoice_id for charge in account.charges if charge.id in earlier}
    return bool(account.refunds) or any(charge.invoice_id in invoices for charge in meant)


def settled(draft: Draft, intent: str, reading: Classification, records: Records | None, ask: Ask) -> str:
    if records is None:
        return "unclear" if intent == "happened_again" else intent
    if intent == "happened_again":
        intent = last_problem(draft, records.account) or intent
    if intent == "off_topic" and reading["confidence"] < 0.9 and matching.named(records, ask):
        return "payment_status"  # the look-up describes whichever record the id names
    if intent not in ("unclear", "happened_again", "explain_charge", "refund_status", "cancel_subscription"):
        return intent
    account = records.account
    doubled = matching.unrefunded(account, matching.duplicates(account))
    late = matching.unrefunded(account, matching.after_the_end(account))
    if intent == "cancel_subscription":
        return "charged_after_cancel" if late and not account.live_subscriptions else intent
    fault = "duplicate_charge" if doubled else "charged_after_cancel" if late else None
    about_money = sum(reading["guesses"].get(kind, 0.0) for kind in (*ABOUT_A_CHARGE, "explain_charge"))
    named = matching.charges_of(account, matching.named(records, ask) or pinned(draft, records, ask, intent))
    meant = named or ([] if ask["ids"] or not fault else matching.charges_in_question(records, ask)[-1:])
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
