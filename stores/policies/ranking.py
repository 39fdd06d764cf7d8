"""Weighs the evidence that a section answers a question. A score above zero means that it does.

The weights were fitted on benchmarks/questions/tuning, and are the same for every handbook.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tillkeeper.stores.policies.example_questions import UNANSWERED

MEANING, WORDS, BAR = 8.9, 1.9, 5.15
READ_MEANING, READ_WORDS, READ, READ_BAR = 5.5, 0.8, 0.17, 2.1
EXAMPLE, EXAMPLE_BAR, EXAMPLE_MOST = 10.0, 0.58, 1.5
RIVAL, RIVAL_FROM, RIVAL_MOST = 12.0, 0.45, 2.5
SAME_QUESTION, SAME_QUESTION_COST = 0.85, 1.5
NARROWER = 0.5


@dataclass(slots=True)
class Match:
    row: int
    document: int
    section: int
    piece: int
    meaning: float  # the cosine of question and piece
    words: float  # the share of the question's words that the piece holds, the rare and telling ones counting most
    read: float | None = None  # the reranker's logit
    score: float = 0.0

    @property
    def by_text(self) -> float:
        if self.read is None:
            return MEANING * self.meaning + WORDS * self.words - BAR
        return READ_MEANING * self.meaning + READ_WORDS * self.words + READ * self.read - READ_BAR


def with_examples(by_text: float, section: str, likeness: Mapping[str, float], taught: Collection[str]) -> float:
    """Examples argue for their section, and against the others that have examples.

    A section with none may be newer than the examples, so only a nearly identical unanswered question counts against it.
    """
    if section not in taught:
        return by_text - SAME_QUESTION_COST * (likeness.get(UNANSWERED, 0) >= SAME_QUESTION)
    own = likeness.get(section, 0.0)
    rival = max(likeness.values(), default=0.0)
    by_examples = min(EXAMPLE_MOST, EXAMPLE * (own - EXAMPLE_BAR))
    return max(by_text, by_examples) - min(RIVAL_MOST, RIVAL * max(0.0, rival - max(own, RIVAL_FROM)))
