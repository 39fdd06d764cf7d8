"""A policy question, answered in a model's words once they have passed the checks."""

from tillkeeper.domain.documents import Passage, Scope
from tillkeeper.models.chat.checks import answer_faults
from tillkeeper.models.chat.evidence import Evidence
from tillkeeper.models.chat.forms import ANSWER, PolicyAnswer
from tillkeeper.models.chat.prompts import label, listed
from tillkeeper.nodes.chat.asking import consult, send, staff_only_texts
from tillkeeper.nodes.draft import Draft

PASSAGES = 5


def write_answer(draft: Draft, question: str, scope: Scope, sure: list[Passage]) -> list[Passage] | None:
    """Returns the passages cited: none if nothing was written, and None if it takes an investigation.

    `sure` are the passages that the local tier would have sent.
    """
    ranked = {label(each): each for each in [*sure, *draft.parts.search.search(question, scope, PASSAGES)]}
    shown = Evidence(list(ranked.values())[:PASSAGES], today=scope.on)

    def check(answer: PolicyAnswer) -> list[str]:
        if answer.needs_tools:
            return []
        return answer_faults(answer.answer, answer.citations, shown, staff_only_texts(draft.parts))

    data = {"passages": listed(shown.passages), "question": question}
    found = consult(draft, PolicyAnswer, ANSWER, data, check) if shown.passages else None
    if found is None or found[0].needs_tools:
        return None if found else []
    cited = shown.cited(found[0].citations)
    send(draft, found[0].answer, [passage.citation for passage in cited])
    return cited
