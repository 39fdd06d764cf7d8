"""A second reading of a message that the local tier and the records left unclear."""

import re

from tillkeeper.domain.proposals import OPEN
from tillkeeper.domain.understanding import Classification
from tillkeeper.models.chat.forms import READ, Reading
from tillkeeper.nodes.asks import FOR_A_PERSON, new_asks
from tillkeeper.nodes.chat.asking import consult
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.state import Ask

LONGEST_QUESTION = 500


def read_again(
    draft: Draft, text: str, local: Classification, plans: list[str], unclear: Ask
) -> tuple[Classification, list[Ask]]:
    """Ids, amounts, dates and plans stay those that the local tier found in the text."""
    if (found := consult(draft, Reading, READ, {"plans": plans})) is None:
        return local, [unclear]
    answer, tier = found
    reading = local.copy()
    reading["intents"] = list(dict.fromkeys(answer.intents))
    reading["sentiment"], reading["source"] = answer.sentiment, tier
    reading["requires_escalation"] = bool({"human", "alarm"} & set(answer.intents))
    reading["language"] = _language(local["language"], answer.language)
    if "question" in answer.intents and answer.question:
        reading["question"] = answer.question[:LONGEST_QUESTION].encode(errors="replace").decode()
    return reading, new_asks(draft, text, reading, _harmless(draft, list(reading["intents"])), unclear)


def _language(local: str, named: str) -> str:
    """English only if both readers say so."""
    code = re.match(r"en(?=glish)|[a-z]{2}\b", named.strip().casefold())
    if code is None or code[0] == "en":
        return local
    return code[0]


def _harmless(draft: Draft, intents: list[str]) -> list[str]:
    """A model's word never undoes what the customer has asked for in their own."""
    waiting = {p.status for p in draft.parts.gate.ledger.unfinished(draft.turn["ticket_id"]) if p.status in OPEN}
    if "alarm" in intents and "pending" in waiting:  # an alarm would withdraw it, and its reviewer reads the ticket
        draft.hand_off("other_request", FOR_A_PERSON["alarm"])
        return []
    if "withdraw" in intents and "pending" in waiting:
        draft.say("ask_withdraw")
    elif intents == ["withdraw"]:
        draft.hand_off("other_request", "The customer seems to take back a request.")
    return [intent for intent in intents if intent != "withdraw"]
