"""A workspace's own examples, as corrections to the built-in model.

Each example moves the reading of messages that mean much the same, and built-in examples nearby hold theirs in
place. This is a kernel regression on the model's errors, so teaching needs no retraining.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.examples import Example
from tillkeeper.models.cache import Arrays, cached, joined, lines
from tillkeeper.models.numerics import Floats, one_thread, softmax
from tillkeeper.models.scorer import Model, Passage, Scorer, meaning
from tillkeeper.models.wording import plain_sentences, words

_MARGIN = 7.0  # how far a taught label is put ahead of the others, in logits
_ALREADY_KNOWN = 0.8
_SAME_MEANING = 0.88  # cosine
_MISREAD = 0.5
_MUCH_WORDING = 0.4
_LANDMARKS = 600
_CODE = [Path(__file__).with_name(f"{name}.py") for name in ("lessons", "plans", "scorer")]
_WORTH_KEEPING = 40  # examples
_KEPT_FILES = 24

Taught = list[tuple[list[Passage], tuple[str, ...]]]


class Lessons:
    """Reads like the scorer that it corrects."""

    def __init__(self, model: Model, scorer: Scorer, examples: Sequence[Example], plan_names: Sequence[str]) -> None:
        own = [example for example in examples if example.labels[0] in scorer.labels]

        def learn() -> Arrays:
            read = [([model.passage(s) for s in plain_sentences(e.text, plan_names)], e.labels) for e in own]
            latest = {verbatim(passages): (passages, labels) for passages, labels in read if passages}
            exact = [f"{' '.join(labels)}:{text}" for text, (_, labels) in latest.items()]
            return {"exact": joined(exact), **_fit(scorer, list(latest.values()))}

        key = hashlib.sha256(
            repr((model.fingerprint, own, plan_names)).encode() + b"".join(map(Path.read_bytes, _CODE))
        )
        arrays = cached("lessons", key.hexdigest()[:20], learn, _KEPT_FILES) if len(own) > _WORTH_KEEPING else learn()
        self.scorer = scorer
        self.exact = {
            text: tuple(labels.split()) for labels, _, text in (x.partition(":") for x in lines(arrays["exact"]) if x)
        }
        self._misread = arrays["misread"], arrays["misread_shares"], arrays["misread_starts"], arrays["misread_as"]
        self._centres, self._pulls = arrays["centres"], arrays["pulls"]

    def bear_on(self, passages: Sequence[Passage], glanced: str) -> bool:
        """Whether the passages share much wording with an example that the words alone misread in the same way."""
        features, shares, starts, misread_as = self._misread
        alike = misread_as == self.scorer.labels.index(glanced)
        if not alike.any():
            return False
        present = np.zeros(len(passages[0].model.vocabulary.names), bool)
        for passage in passages:
            present[passage.features] = True
        return bool(np.add.reduceat(shares * present[features], starts)[alike].max() >= _MUCH_WORDING)

    def logits(self, passages: Sequence[Passage]) -> Floats:
        logits = self.scorer.logits(passages)
        if not len(self._centres):
            return logits
        return logits + _closeness(np.vecdot(self._centres, meaning(passages))) @ self._pulls

    def scores(self, passages: Sequence[Passage]) -> dict[str, float]:
        return self.scorer.named(self.logits(passages))


def verbatim(passages: Sequence[Passage]) -> str:
    return " ".join(word for passage in passages for word in words(passage.text))


def _fit(scorer: Scorer, taught: Taught) -> Arrays:
    misread, shares = [np.zeros(0, np.intp)], [np.zeros(0, np.float32)]
    vectors, corrections, targets, misread_as = [], [], [], []
    for passages, labels in taught:
        told = scorer.telling([Passage(passage.text, passage.model) for passage in passages])  # states are not held
        target = np.isin(scorer.labels, labels)
        vectors.append(meaning(told))
        corrections.append(_correction(scorer.logits(told), target))
        targets.append(target)
        wrong = np.array(list(scorer.glance(told).values())) * ~target
        if wrong.max() > _MISREAD:
            misread_as.append(wrong.argmax())
            features, values = told[0].model.vocabulary.values([passage.features for passage in told])
            misread.append(features)
            shares.append(values**2 / (values @ values))
    centres = pulls = np.zeros(0, np.float32)
    if moved := [row for row, correction in enumerate(corrections) if correction.any()]:
        held = _landmarks(scorer, [(vectors[row], targets[row]) for row in moved])
        centres = np.vstack([*vectors, held])
        slack = np.repeat([0.05, 1], [len(vectors), len(held)]).astype(np.float32)
        with one_thread():
            kernel = _closeness(centres @ centres.T)
            kernel[np.diag_indices_from(kernel)] += slack
            pulls = np.linalg.solve(kernel, np.pad(np.stack(corrections), ((0, len(held)), (0, 0)))).astype(np.float32)
    return {
        "centres": centres,
        "pulls": pulls,
        "misread": np.concatenate(misread),
        "misread_shares": np.concatenate(shares),
        "misread_starts": np.cumsum([len(features) for features in misread])[:-1],
        "misread_as": np.array(misread_as, np.intp),
    }


def _correction(logits: Floats, target: NDArray[np.bool_]) -> Floats:
    if softmax(logits)[target].sum() >= _ALREADY_KNOWN:
        return np.zeros_like(logits)
    middle = logits.max() - _MARGIN / 2
    wanted: Floats = np.where(target, middle + _MARGIN, np.minimum(logits, middle)).astype(np.float32)
    return wanted - logits


def _landmarks(scorer: Scorer, moved: list[tuple[Floats, NDArray[np.bool_]]]) -> Floats:
    """The nearest built-in examples of other labels, less those that a taught example plainly overrules."""
    landmarks = scorer.landmarks
    nearest = np.zeros(len(landmarks), np.float32)
    for vector, target in moved:
        nearest = np.maximum(nearest, np.vecdot(landmarks, vector) * ~target[scorer.landmark_labels])
    held: Floats = landmarks[np.argsort(-nearest * (nearest < _SAME_MEANING))[:_LANDMARKS]]
    return held


def _closeness(cosines: Floats) -> Floats:
    """A whole power keeps the kernel positive definite. Any other shape makes the fit erratic with many examples."""
    closeness: Floats = cosines * cosines * cosines
    return closeness
