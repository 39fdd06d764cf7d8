"""Answer questions from the handbook. A request for an action needs no search: all of its rules will be weighed."""

from tillkeeper.domain.documents import Scope
from tillkeeper.domain.time import day
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import Ask, TicketState, Update


def retrieve_policy(state: TicketState, parts: Parts) -> Update:
    draft, rulebook = Draft(state, parts), parts.policy.rulebook
    asks = [ask for ask in state["asks"] if ask["kind"] != "question"]
    sections = [rule.section.id for ask in asks for rule in rulebook.for_request(ask["kind"])]
    evidence = {"sections": list(dict.fromkeys(sections))}
    if len(asks) == len(state["asks"]):
        return {"evidence": evidence}
    for ask in state["asks"]:
        if ask["kind"] == "question":
            evidence["sections"] += _answer(ask, draft)
    return {"asks": asks, "outgoing": draft.outgoing, "evidence": evidence}


def scope_of(draft: Draft) -> Scope:
    records, today = draft.parts.records.of(draft.turn), day(draft.parts.clock())
    return Scope(today, records.account.customer.tier, records.account.customer.region) if records else Scope(today)


def _answer(ask: Ask, draft: Draft) -> list[str]:
    passages = draft.parts.search.answer(ask["text"], scope_of(draft))
    draft.remember("question")
    if not passages:
        draft.hand_off("unanswered", "The handbook does not answer the customer's question.")
    for passage in passages:
        draft.write(passage.text, [passage.citation])
        draft.paragraph()
    return [passage.section for passage in passages]
