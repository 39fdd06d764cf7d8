"""A workspace's own examples, as corrections to the built-in model.

Each example moves the reading of messages that mean much the same, and built-in examples nearby hold theirs in
place. This is a kernel regression on the model's errors, so teaching needs no retraining.
"""

from collections.abc import Sequence

import numpy as np

from tillkeeper.domain.examples import Example
from tillkeeper.models.numerics import Floats, softmax
from tillkeeper.models.scorer import Model, Passage, Scorer, meaning
from tillkeeper.models.wording import plain_sentences, words

_MARGIN = 7.0  # how far a taught label is put ahead of the others, in logits
_ALREADY_KNOWN = 0.9
_UNRELATED = 0.3  # cosine
_SAME_MEANING = 0.88
_LANDMARKS = 600


class Lessons:
    """Reads like the scorer that it corrects."""

    def __init__(self, model: Model, scorer: Scorer, examples: Sequence[Example]) -> None:
        self.scorer = scorer
        self.exact: dict[str, tuple[str, ...]] = {}
        self.contested: set[str] = set()  # what the built-in model wrongly makes of some example
        taught = {}
        for example in examples:  # a later label for the same words replaces the earlier
            passages = [model.passage(sentence) for sentence in plain_sentences(example.text)]
            if passages and example.labels[0] in scorer.labels:
                self.exact[verbatim(passages)] = example.labels
                told = scorer.telling(passages)
                target = np.isin(scorer.labels, example.labels)
                taught[verbatim(passages)] = (meaning(told), self._correction(told, target), target)
        self._centres = self._pulls = np.zeros((0, 0), np.float32)
        if self.contested:
            self._fit(*map(np.stack, zip(*taught.values(), strict=True)))

    def scores(self, passages: Sequence[Passage]) -> dict[str, float]:
        logits = self.scorer.logits(passages)
        if self.contested:
            logits = logits + _closeness(self._centres @ meaning(passages)) @ self._pulls
        return self.scorer.named(logits)

    def _correction(self, passages: Sequence[Passage], target: np.ndarray) -> Floats:
        logits = self.scorer.logits(passages)
        if softmax(logits)[target].sum() >= _ALREADY_KNOWN:
            return np.zeros_like(logits)
        glance = self.scorer.glance(passages)
        self.contested |= {self.scorer.labels[logits.argmax()], max(glance, key=glance.__getitem__)}
        middle = logits.max() - _MARGIN / 2
        wanted = np.where(target, middle + _MARGIN, np.minimum(logits, middle))
        return (wanted - logits).astype(np.float32)

    def _fit(self, vectors: Floats, corrections: Floats, targets: np.ndarray) -> None:
        landmarks = self.scorer.landmarks.astype(np.float32)
        landmarks /= np.linalg.norm(landmarks, axis=1, keepdims=True)
        nearest = np.zeros(len(landmarks), np.float32)
        overruled = np.zeros(len(landmarks), bool)
        for row in np.flatnonzero(corrections.any(axis=1)):
            cosines = (landmarks @ vectors[row]) * ~targets[row][self.scorer.landmark_labels]
            nearest = np.maximum(nearest, cosines)
            overruled |= cosines >= _SAME_MEANING
        held = np.argsort(-nearest * ~overruled)[:_LANDMARKS]
        self._centres = np.vstack([vectors, landmarks[held]])
        kernel = _closeness(self._centres @ self._centres.T)
        kernel[np.diag_indices_from(kernel)] += np.repeat(np.float32([0.05, 1]), [len(vectors), len(held)])
        self._pulls = np.linalg.solve(kernel, np.pad(corrections, ((0, len(held)), (0, 0)))).astype(np.float32)


def verbatim(passages: Sequence[Passage]) -> str:
    return " ".join(word for passage in passages for word in words(passage.text))


def _closeness(cosines: Floats) -> Floats:
    return (np.maximum(cosines - _UNRELATED, 0) / np.float32(1 - _UNRELATED)) ** 1.5
