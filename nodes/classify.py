"""Read the customer's message: as an answer to the desk's open question, or as new requests."""

from datetime import datetime

from tillkeeper.domain.time import day
from tillkeeper.nodes.answers import read_answer
from tillkeeper.nodes.asks import new_asks
from tillkeeper.nodes.chat.reading import read_again
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update


def classify(state: TicketState, parts: Parts) -> Update:
    turn, draft = state["turn"], Draft(state, parts)
    records = parts.records.of(turn)
    plans = sorted({plan.name for plan in records.account.plans}) if records else []
    message = parts.gate.tickets.message(turn["ticket_id"], turn["id"])
    text = message.text if message else state["messages"][-1].text
    reading = parts.classifier.read(text, plans, day(datetime.fromisoformat(turn["at"])))

    answer = read_answer(state, draft, text, message.detail if message else {}, reading, plans)
    asks = [*answer.asks, *new_asks(draft, text, reading, answer.intents, answer.carried)]
    if parts.chat and [ask["kind"] for ask in asks] == ["unclear"]:
        reading, asks = read_again(draft, text, reading, plans, asks[0])
    return {"classification": reading, "asks": asks, "agenda": answer.agenda, "outgoing": draft.outgoing}
