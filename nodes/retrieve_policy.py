"""Answer questions from the handbook. A request for an action needs no search: all of its rules will be weighed."""

from tillkeeper.domain.documents import Scope
from tillkeeper.domain.time import day
from tillkeeper.nodes.chat.answering import write_answer
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import Ask, TicketState, Update
from tillkeeper.tools.lookups import Records


def retrieve_policy(state: TicketState, parts: Parts) -> Update:
    draft, rulebook = Draft(state, parts), parts.policy.rulebook
    asks = [ask for ask in state["asks"] if ask["kind"] != "question"]
    sections = [rule.section.id for ask in asks for rule in rulebook.for_request(ask["kind"])]
    evidence = {"sections": list(dict.fromkeys(sections))}
    if len(asks) == len(state["asks"]):
        return {"evidence": evidence}
    for ask in state["asks"]:
        if ask["kind"] == "question":
            cited = _answer(ask, draft)
            evidence["sections"] += cited or []
            asks += [{**ask, "kind": "investigate"}] if cited is None else []
    return {"asks": asks, "outgoing": draft.outgoing, "evidence": evidence}


def scope_of(draft: Draft) -> Scope:
    return customers_scope(draft.parts, draft.parts.records.of(draft.turn))


def customers_scope(parts: Parts, records: Records | None) -> Scope:
    """The part of today's handbook that applies to the customer, or to one who is not identified."""
    today = day(parts.clock())
    return Scope(today, records.account.customer.tier, records.account.customer.region) if records else Scope(today)


def _answer(ask: Ask, draft: Draft) -> list[str] | None:
    """The sections cited, or None if the question takes an investigation."""
    chat, scope = draft.parts.chat, scope_of(draft)
    passages = draft.parts.search.answer(ask["text"], scope)
    draft.remember("question")
    if chat and (chat.writes_every_answer or not passages):
        if not passages and draft.parts.tools.tools:
            return None
        if (cited := write_answer(draft, ask["text"], scope, passages)) != []:
            return [passage.section for passage in cited] if cited else None
    if not passages:
        draft.hand_off("unanswered", "The handbook does not answer the customer's question.")
    for passage in passages:
        draft.write(passage.text, [passage.citation])
        draft.paragraph()
    return [passage.section for passage in passages]
