"""Weighs the evidence that a section answers a question. A score above zero means that it does.

The weights were fitted on benchmarks/questions/tuning with the default models, and are the same for every handbook.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

UNANSWERED = "none"
CROWD = 6  # matches
NARROWER = 0.5  # for an answer written for this customer's tier or region


@dataclass(slots=True)
class Match:
    row: int
    document: int
    section: int
    piece: int
    meaning: float  # the cosine of question and piece
    words: float  # the share of the question's words that the piece holds, the rare and telling ones counting most
    own_word: float  # how telling the best of those words is that no other section holds
    rarity: float  # the log of the summed rarity of the words that it holds
    crowd: float = 0.0  # the mean cosine of the leading matches: high when the question only shares their topic
    read: float | None = None  # the reranker's logit
    score: float = 0.0

    @property
    def by_text(self) -> float:
        if self.read is None:
            return 8.0 * self.meaning + 2.0 * self.words + 1.4 * self.own_word - 5.0
        standing_out = 7.24 * self.meaning - 5.13 * max(self.crowd, 0.35)
        return standing_out + 0.53 * self.rarity + 1.68 * self.own_word + 0.182 * self.read - 1.88


@dataclass(slots=True)
class Opinion:
    """What the example questions make of a question, by section id."""

    taught: Collection[str] = ()
    votes: dict[str, float] = field(default_factory=dict)  # about 0 to 1
    nearest: dict[str, float] = field(default_factory=dict)  # the cosine of the nearest example

    @property
    def favourites(self) -> list[str]:
        return sorted(self.votes, key=self.votes.__getitem__, reverse=True)[:2]

    @property
    def sure(self) -> bool:
        return max(self.votes.values(), default=0) >= 0.45

    def settles(self, sections: Iterable[str]) -> bool:
        """Whether the examples know all these sections, and are clear enough to need no second reading."""
        return self.sure and all(section in self.taught for section in sections)

    def applied_to(self, by_text: float, section: str) -> float:
        """Examples argue for their own section, and against the others that have examples."""
        if section not in self.taught:
            return by_text  # it may be newer than the examples
        if self.nearest.get(UNANSWERED, 0) > max(0.95, self.nearest.get(section, 0)):
            return min(by_text - 2.5, -0.1)  # this very question was marked as unanswered
        own = self.votes.get(section, 0.0)
        # With no unanswered examples to compete, any question wins votes, so it must also be close to an example.
        close_from = 0.4 if UNANSWERED in self.taught else 0.65
        by_examples = min(1.5, 3 * (own - 0.33), 8 * (self.nearest.get(section, 0) - close_from))
        agreement = 0.3 * max(0, min(by_text, by_examples) + 1)
        rivalry = 4 * max(0, max(self.votes.values()) - max(own, 0.2))
        return max(by_text, by_examples) + agreement - min(2.5, rivalry)


def in_doubt(ranked: list[Match]) -> list[Match]:
    """The matches worth a reranker's time: none when the best is a clear winner, or hopeless."""
    best = ranked[0].score
    close = [match for match in ranked[:4] if match.score > best - 2]
    return [] if best < -3 or (best >= 1.5 and len(close) == 1) else close
