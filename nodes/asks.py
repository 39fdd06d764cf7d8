"""From intents to requests."""

from collections.abc import Sequence
from typing import cast

from tillkeeper.domain.requests import ABOUT_A_CHARGE, KINDS, LOOKUPS
from tillkeeper.domain.understanding import Classification, Mentions
from tillkeeper.models.wishes import Wishes
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.evidence import LIKELY, own_ids, questions_in, settled, with_mistakes, with_question
from tillkeeper.nodes.pins import pointer
from tillkeeper.nodes.recall import means_that_refund
from tillkeeper.nodes.state import Ask, blank_ask

FOR_A_PERSON = {
    "alarm": "The customer mentions fraud, a stolen card, a chargeback or legal action.",
    "human": "The customer asks for a person.",
    "off_topic": "The message is not about billing.",
    "other_request": "The customer asks for something that the desk cannot do.",
}
OTHER_LANGUAGE = "The customer asks for a change in a language that the desk has no wording for."
ORDER = ("question", "investigate", *LOOKUPS, *KINDS)  # what needs no consent comes first


def new_asks(
    draft: Draft, text: str, reading: Classification, intents: Sequence[str], carried: Ask | None
) -> list[Ask]:
    ask = with_mentions(carried or blank_ask("unclear", draft.turn["at"]), reading, replace=False)
    if not draft.turn["first"] and (how := pointer(text)):
        ask["pointer"] = how
    if list(intents) in (["unclear"], ["order_status"]) and means_that_refund(draft, text):
        intents = ["refund_status"]
    if reading["source"] != "local" or "inferred" in ask:
        ask["inferred"] = reading["source"] != "local"
    records, wishes = draft.parts.records.of(draft.turn), Wishes(text)
    if records and not ask["ids"] and set(intents) <= {*LOOKUPS, "unclear"}:
        ask["ids"] = own_ids(text, records)
    torn = list(intents) == ["unclear"] and reading["guesses"].get("refund_request", 0.0) >= LIKELY
    intents = ["refund_request"] if torn and wishes.asks_for_a_refund() else intents
    kinds = list(dict.fromkeys(settled(draft, intent, reading, records, ask) for intent in intents))
    kinds = with_question(draft, text, reading, kinds)
    if records:
        kinds = with_mistakes(records.account, wishes, reading, kinds)
    if "alarm" in kinds:
        kinds = ["alarm"]
    if records and records.account.live_subscriptions:
        kinds = _as_wished(kinds, ask, wishes)
    if set(kinds) & set(ABOUT_A_CHARGE) and wishes.prefers_credit() and not wishes.speaks_of_money_back():
        kinds = ["credit_request" if kind in ABOUT_A_CHARGE else kind for kind in kinds]
    if "refund_request" in kinds and {"duplicate_charge", "charged_after_cancel"} & set(kinds):
        kinds.remove("refund_request")  # the money asked for is that of the mistake
    if draft.parts.chat and "human" not in kinds:
        no_flow = ("other_request", "off_topic") if draft.parts.tools.tools else ("other_request",)
        kinds = ["investigate" if kind in no_flow else kind for kind in kinds]
    for kind in kinds:
        if kind in FOR_A_PERSON:
            draft.hand_off(kind, FOR_A_PERSON[kind])
        elif kind in KINDS and reading["language"] != "en" and reading["source"] != "local":
            draft.hand_off("language", OTHER_LANGUAGE)
            return []
        elif kind == "withdraw" or (kinds == ["no_request"] and _may_take_back(draft, reading)):
            draft.outgoing["withdraw"] = True
        elif kind in ("thanks", "no_request") and len(kinds) == 1:
            draft.say("welcome" if kind == "thanks" else "nothing_needed")
    asks = [_as_worded({**ask, "kind": kind, "tries": 0}, wishes) for kind in ORDER if kind in kinds]
    if asks and asks[0]["kind"] == "question":
        asks[:1] = [{**asks[0], "text": each} for each in questions_in(draft, reading.get("question") or text)]
    return asks or ([{**ask, "kind": "unclear"}] if kinds == ["unclear"] else [])


def with_mentions(ask: Ask, mentions: Mentions, *, replace: bool) -> Ask:
    named = {name: value for name, value in mentions.items() if name in Mentions.__annotations__}
    return cast(Ask, ask | {name: value for name, value in named.items() if value or replace})


def _as_wished(kinds: list[str], ask: Ask, wishes: Wishes) -> list[str]:
    """A refund and the end of a subscription are often asked for in one breath, and read as only one of them."""
    if "refund_request" in kinds and wishes.asks_to_cancel():
        return [*kinds, "cancel_subscription"]  # it waits its turn, and is dropped if the refund's quote covers it
    ending = kinds == ["cancel_subscription"] or (kinds == ["unclear"] and wishes.asks_to_cancel())
    if ending and wishes.asks_for_a_refund():
        return ["refund_request", "cancel_subscription"]
    if kinds == ["change_plan"] and "direction" not in ask and wishes.asks_for_a_refund():
        at_issue = wishes.plans_at_issue(ask["plans"])
        only_named = at_issue and (at_issue == ask["plans"] or wishes.keeps_a_plan(ask["plans"]))
        return ["refund_request"] if only_named else kinds
    if "duplicate_charge" in kinds and "cancel_subscription" in kinds and wishes.cancels_only_a_payment():
        return [kind for kind in kinds if kind != "cancel_subscription"]
    return kinds


def _as_worded(ask: Ask, wishes: Wishes) -> Ask:
    """Note what the words say of the plans and ids that they name."""
    kind = ask["kind"]
    if kind == "change_plan" and (plan := wishes.plan_asked_for(ask["plans"])):
        ask["plan_asked_for"] = plan
    if kind in ("refund_request", "credit_request", *LOOKUPS) and kind != "subscription_status":
        ask["plans"] = wishes.plans_at_issue(ask["plans"])
    if kind == "refund_request" and (order := wishes.order_named(ask["ids"])):
        ask["order"] = order
    if kind in ABOUT_A_CHARGE and (wishes.forbids_a_refund() or wishes.prefers_credit()):
        ask["inferred"] = True
    if kind == "refund_request" and wishes.points_back_in_time():
        ask["earlier"] = True
    return ask


def _may_take_back(draft: Draft, reading: Classification) -> bool:
    """ "Don't cancel" asks for nothing on a new ticket. After the cancellation, it must not be passed over."""
    proposals = draft.parts.gate.ledger.of_ticket(draft.turn["ticket_id"])[-1:]
    changed = any(p.status in ("done", "manual") and any(a.subscription_id for a in p.actions) for p in proposals)
    return changed and reading["guesses"].get("thanks", 0.0) < 0.2
