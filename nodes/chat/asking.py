"""What every question to a chat model has in common: the ticket so far goes in, and the cost goes on the ticket."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from tillkeeper.domain.time import spoken
from tillkeeper.models.chat.prompts import prompt
from tillkeeper.models.chat.tier import Meter
from tillkeeper.models.chat.tiers import F
from tillkeeper.models.letter import own_words
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts

EARLIER = 6  # messages
LONGEST_MESSAGE, LONGEST_EARLIER = 4000, 600  # characters


def consult(
    draft: Draft, form: type[F], task: str, data: Mapping[str, object], check: Callable[[F], list[str]] = lambda _: []
) -> tuple[F, str] | None:
    """A sure answer and its tier, or nothing."""
    if draft.parts.chat is None:
        return None
    message, known = ticket_so_far(draft)
    messages = prompt(task, {**known, **data, "customer's last message": message})
    return draft.parts.chat.ask(form, messages, Meter(recorder(draft)), check)


def recorder(draft: Draft) -> Callable[[int], None]:
    return partial(draft.parts.gate.tickets.add_usage, draft.turn["ticket_id"], 1)


def conversation(draft: Draft) -> tuple[str, list[dict[str, str]]]:
    """The customer's message, without quoted text or signature, and the few messages before it."""
    tickets, ticket_id = draft.parts.gate.tickets, draft.turn["ticket_id"]
    sent = [message for message in tickets.messages(ticket_id, last=EARLIER + 1) if not message.detail.get("silent")]
    theirs = [message for message in sent if message.role == "customer"]
    last = tickets.message(ticket_id, draft.turn["id"]) or (theirs[-1] if theirs else None)
    before = sent[: sent.index(last)] if last in sent else []
    earlier = [{"from": message.role, "text": _cut(message.text, LONGEST_EARLIER)} for message in before]
    return _cut(" ".join(own_words(last.text)) or last.text, LONGEST_MESSAGE) if last else "", earlier


def ticket_so_far(draft: Draft) -> tuple[str, dict[str, Any]]:
    """The customer's message, and what else is known. Its size does not grow with the ticket's."""
    message, earlier = conversation(draft)
    records = draft.parts.records.of(draft.turn)
    memory = draft.parts.memory.context(draft.turn["ticket_id"], message, account=records.account if records else None)
    remembered = {name: value for name, value in memory.items() if value}
    return message, {"today": spoken(draft.turn["at"]), "memory": remembered, "earlier messages": earlier}


def send(draft: Draft, checked: str, citations: Iterable[Mapping[str, str]]) -> None:
    """Wording can imply a deed in ways that no check foresees, so the desk's own words follow a model's."""
    if text := " ".join(checked.split()):
        draft.write(text, citations)
        draft.say("for_information")
        draft.paragraph()


def staff_only_texts(parts: Parts) -> list[str]:
    documents = parts.policy.rulebook.handbook.documents
    return [section.text for document in documents if document.staff_only for section in document.sections]


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"
