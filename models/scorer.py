"""Probabilities for some sentences read together, from the words alone or from their meaning too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tillkeeper.domain.examples import FILLER, INTENT_LABELS
from tillkeeper.models.cache import Arrays, lines
from tillkeeper.models.curriculum import ANSWER_LABELS
from tillkeeper.models.encoder import LocalEncoder, pooled
from tillkeeper.models.lexical import Features, Lexical, Vocabulary
from tillkeeper.models.network import Network
from tillkeeper.models.numerics import Floats, softmax
from tillkeeper.models.training import fingerprint, trained
from tillkeeper.models.wording import Spelling, for_encoder

# The models err differently, so their sum is surer than any. The shares calibrate it on unseen wording.
_LEXICAL_SHARE, _NEIGHBOUR_SHARE = 0.75, 0.4
_NETWORK_SHARE = {"intent": 0.5, "answer": 0.3}  # of an answer it is too sure, and a wrong yes moves money
_NEARNESS = 20
_LEXICAL_ALONE = 1.2
_SURELY_FILLER = 0.6
_MOST_SENTENCES = 6
_MOST_WORDS = 120


class Model:
    """Everything learned from the built-in examples."""

    def __init__(self, encoder: LocalEncoder) -> None:
        self.fingerprint = fingerprint(encoder)
        arrays = trained(encoder, self.fingerprint)
        self.encoder = encoder
        self.spelling = Spelling(lines(arrays["words"]), encoder.knows)
        self.vocabulary = Vocabulary(lines(arrays["features"]), arrays["rarity"])
        self.intents = Scorer("intent", INTENT_LABELS, self.vocabulary, arrays)
        self.answers = Scorer("answer", ANSWER_LABELS, self.vocabulary, arrays)

    def passage(self, plain: str) -> "Passage":
        return Passage(self.spelling.mend(plain), self)


@dataclass(eq=False)
class Passage:
    """A sentence or a clause of the message in hand. It is encoded only if a model asks, and then once."""

    text: str
    model: Model
    alone: dict["Scorer", Floats] = field(default_factory=dict)  # its logits when read by itself
    glanced: dict["Scorer", Mapping[str, float]] = field(default_factory=dict)  # its scores by its words alone

    @cached_property
    def features(self) -> Features:
        return self.model.vocabulary.features(self.text)

    @cached_property
    def states(self) -> Floats:
        return next(self.model.encoder.states([for_encoder(self.text)]))


class Scorer:
    def __init__(self, task: str, labels: tuple[str, ...], vocabulary: Vocabulary, arrays: Arrays) -> None:
        self.labels = labels
        self._stored, self.landmark_labels = arrays[f"{task}.landmarks"], arrays[f"{task}.landmark_labels"]
        self._asks_neighbours = task == "intent"  # a yes and a no about one thing are close neighbours
        self._network_share = _NETWORK_SHARE[task]
        self._lexical = Lexical(vocabulary, arrays[f"{task}.lexical"])
        self._network = Network(*(arrays[f"{task}.network{number}"] for number in range(4)))

    @cached_property
    def landmarks(self) -> Floats:
        """The built-in examples' vectors."""
        vectors = self._stored.astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors

    def glance(self, passages: Sequence[Passage]) -> Mapping[str, float]:
        """By the words alone."""
        known = passages[0].glanced if len(passages) == 1 else {}
        if self not in known:
            known[self] = self.named(_LEXICAL_ALONE * self._lexical.logits([each.features for each in passages]))
        return known[self]

    def logits(self, passages: Sequence[Passage]) -> Floats:
        if len(passages) > 1:
            return self._logits(passages)
        if self not in passages[0].alone:
            passages[0].alone[self] = self._logits(passages)
        return passages[0].alone[self]

    def _logits(self, passages: Sequence[Passage]) -> Floats:
        by_words = self._lexical.logits([passage.features for passage in passages])
        by_meaning = self._network.logits(np.concatenate([passage.states for passage in passages]))
        logits = _LEXICAL_SHARE * by_words + self._network_share * by_meaning
        if self._asks_neighbours:
            nearness = np.exp(_NEARNESS * (np.vecdot(self.landmarks, meaning(passages)) - 1))
            votes = np.bincount(self.landmark_labels, nearness, len(self.labels))
            logits += _NEIGHBOUR_SHARE * np.log(votes / votes.sum() + 0.01).astype(np.float32)
        return logits

    def named(self, logits: Floats) -> dict[str, float]:
        return dict(zip(self.labels, softmax(logits).tolist(), strict=True))

    def telling(self, passages: Sequence[Passage]) -> list[Passage]:
        """The few sentences likeliest to say something, in their order. This bounds the time for a long e-mail."""
        if len(passages) == 1:
            return list(passages)
        idle = {passage: self.glance([passage])[FILLER] for passage in {p.text: p for p in passages}.values()}
        kept: list[Passage] = []
        for passage in sorted(idle, key=idle.__getitem__)[:_MOST_SENTENCES]:
            if not kept or (idle[passage] < _SURELY_FILLER and sum(p.text.count(" ") for p in kept) < _MOST_WORDS):
                kept.append(passage)
        return [passage for passage in passages if passage in kept]


def meaning(passages: Sequence[Passage]) -> Floats:
    return pooled(np.concatenate([passage.states for passage in passages]))
