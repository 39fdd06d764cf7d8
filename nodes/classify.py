"""Read the customer's message: as an answer to the desk's open question, or as new requests."""

from datetime import datetime
from typing import cast

from tillkeeper.domain.requests import KINDS, LOOKUPS
from tillkeeper.domain.time import day
from tillkeeper.domain.understanding import Intent
from tillkeeper.nodes.answers import Answer, read_choice
from tillkeeper.nodes.asks import new_asks
from tillkeeper.nodes.chat.reading import read_again
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.quotes import also_asked, hear_consent
from tillkeeper.nodes.state import TicketState, Update
from tillkeeper.nodes.turns import take_message
from tillkeeper.stores.tickets import Message


def classify(state: TicketState, parts: Parts) -> Update:
    begun, message = take_message(state, parts)
    return begun | _read(cast(TicketState, state | begun), parts, message) if message else begun


def _read(state: TicketState, parts: Parts, message: Message) -> Update:
    turn, draft, text = state["turn"], Draft(state, parts), message.text
    today = day(datetime.fromisoformat(turn["at"]))
    if not turn["reading"]:  # a person has the ticket
        return {"classification": parts.classifier.read(text, (), today)}
    records = parts.records.of(turn)
    plans = sorted({plan.name for plan in records.account.plans}) if records else []

    response = hear_consent(draft, message, state["question"] or {}, plans)
    if rider := response and response.rider:
        text, reading = rider
    else:
        agreed_to = response.quote.decision.request.kind if response and response.consent == "yes" else None
        reading = parts.classifier.read(text, plans, today, agreed_to if agreed_to in KINDS else None)
    answer = (
        Answer(also_asked(response, reading, text), state["agenda"]) if response else read_choice(state, text, reading)
    )
    asks = [*answer.asks, *new_asks(draft, text, reading, answer.intents, answer.carried)]
    if answer.asks and answer.asks[0]["kind"] in (*KINDS, *LOOKUPS):  # "the second one" has no intent of its own
        reading["intents"] = [cast(Intent, answer.asks[0]["kind"])]
    if parts.chat and [ask["kind"] for ask in asks] == ["unclear"]:
        reading, asks = read_again(draft, text, reading, plans, asks[0])
    # What is asked beside a yes waits for the action, so that "the invoice" can be the one that it makes.
    asks, agenda = ([], [*asks, *answer.agenda]) if rider else (asks, answer.agenda)
    return {"classification": reading, "asks": asks, "agenda": agenda, "outgoing": draft.outgoing}
