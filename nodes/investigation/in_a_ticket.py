"""From an investigation's findings to the ticket's reply, question, request or hand-off."""

from tillkeeper.nodes.asks import OTHER_LANGUAGE
from tillkeeper.nodes.chat.asking import send
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.investigation.state import Findings
from tillkeeper.nodes.state import Ask

MOST_QUESTIONS = 2


def take_up(found: Findings, ask: Ask, draft: Draft, language: str) -> list[Ask]:
    """Returns what is left to do: requests for the ordinary flow, or the one that waits for the customer's answer."""
    draft.remember("investigation")
    fresh = Ask(kind="", asked_at=ask["asked_at"], ids=[], amounts=[], dates=[], plans=[], inferred=True)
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
