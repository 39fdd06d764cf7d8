"""Read the customer's message: as an answer to the desk's open question, or as new requests."""

from datetime import datetime
from typing import cast

from tillkeeper.domain.time import day
from tillkeeper.nodes.answers import read_answer
from tillkeeper.nodes.asks import new_asks
from tillkeeper.nodes.chat.reading import read_again
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update
from tillkeeper.nodes.turns import take_message


def classify(state: TicketState, parts: Parts) -> Update:
    begun, message = take_message(state, parts)
    if message is None:
        return begun
    state = cast(TicketState, state | begun)
    turn, draft, text = state["turn"], Draft(state, parts), message.text
    records = parts.records.of(turn) if turn["reading"] else None
    plans = sorted({plan.name for plan in records.account.plans}) if records else []
    reading = parts.classifier.read(text, plans, day(datetime.fromisoformat(turn["at"])))
    if not turn["reading"]:  # a person has the ticket
        return begun | {"classification": reading}

    answer = read_answer(state, draft, text, message.detail, reading, plans)
    asks = [*answer.asks, *new_asks(draft, text, reading, answer.intents, answer.carried)]
    if parts.chat and [ask["kind"] for ask in asks] == ["unclear"]:
        reading, asks = read_again(draft, text, reading, plans, asks[0])
    return begun | {"classification": reading, "asks": asks, "agenda": answer.agenda, "outgoing": draft.outgoing}
