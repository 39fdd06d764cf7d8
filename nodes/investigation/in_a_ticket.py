"""An investigation as one step of a ticket: from the ticket to an inquiry, and from the findings back to the ticket."""

from collections.abc import Callable

from tillkeeper.nodes.asks import OTHER_LANGUAGE
from tillkeeper.nodes.chat.asking import recorder, send, ticket_so_far
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.investigation.bench import Bench
from tillkeeper.nodes.investigation.state import Findings, Inquiry
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import Ask, TicketState, Update, blank_ask

MOST_QUESTIONS = 2


def in_a_ticket(state: TicketState, parts: Parts, run: Callable[[Bench, Inquiry], Findings]) -> Update:
    draft, others = Draft(state, parts), [ask for ask in state["asks"] if ask["kind"] != "investigate"]
    ask = next(ask for ask in state["asks"] if ask["kind"] == "investigate")
    if parts.chat is None:  # the ticket began under other settings
        found = Findings(outcome="escalated", text="The request needs a chat model, and there is none.", findings=[])
    else:
        message, known = ticket_so_far(draft)
        bench = Bench(parts, parts.chat, draft.turn["customer_id"], recorder(draft))
        found = run(bench, {"question": message, "context": known})
    left = take_up(found, ask, draft, state["classification"]["language"])
    update = {
        "outgoing": draft.outgoing,
        "evidence": {name: found.get(name) for name in ("outcome", "plan", "findings")},
    }
    if "question" in draft.outgoing:
        return update | {"asks": [], "agenda": [*left, *others, *state["agenda"]]}
    return update | {"asks": [*others, *(new for new in left if all(new["kind"] != ask["kind"] for ask in others))]}


def take_up(found: Findings, ask: Ask, draft: Draft, language: str) -> list[Ask]:
    """Returns what is left to do: requests for the ordinary flow, or the one that waits for the customer's answer."""
    draft.remember("investigation")
    fresh: Ask = {**blank_ask("", ask["asked_at"]), "inferred": True}
    match found["outcome"]:
        case "answered":
            send(draft, found["text"], found["citations"])
            return [{**fresh, "kind": "payment_status", "ids": found["record_ids"]}] if found["record_ids"] else []
        case "asked" if ask.get("tries", 0) < MOST_QUESTIONS:
            return draft.ask_about(ask, "intent", " ".join(found["text"].split()), tries=MOST_QUESTIONS)
        case "proposed" if language == "en":
            wish = found["proposal"]
            request: Ask = {**fresh, "kind": wish["kind"], "ids": [wish["record_id"]] if wish.get("record_id") else []}
            if "args" in wish:
                request["args"] = wish["args"]
            elif wish["plan_id"]:
                request["plan_id"] = wish["plan_id"]
            return [request]
        case "proposed":
            cause, why = "language", OTHER_LANGUAGE
        case "asked":
            cause, why = "unclear", "The desk has asked twice, and still cannot tell what the customer needs."
        case _:
            cause, why = "unanswered" if "text" in ask else "other_request", found["text"]
    draft.hand_off(cause, "\n".join([why, *found["findings"]]))
    return []
