"""A classifier of questions: kernel ridge regression on their meaning and their spelling. It is fitted in one step."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

SHARPNESS, SPELLING, SMOOTHING = 2.0, 0.6, 0.15
LETTERS = 4


class Ballot:
    def __init__(self, sections: list[str], questions: Sequence[str], vectors: Floats, labels: Sequence[str]) -> None:
        self.sections = sections
        self._vectors = vectors
        self._labels = np.array(labels)[:, None] == np.array(sections)
        holders = defaultdict(list)
        for row, question in enumerate(questions):
            for fragment in _fragments(question):
                holders[fragment].append(row)
        self._holders = {fragment: np.array(rows) for fragment, rows in holders.items()}
        self._sizes = np.ones(len(questions), np.float32)
        kernel = np.stack([self._shared(_fragments(question)) for question in questions])
        self._sizes = np.sqrt(np.maximum(kernel.diagonal(), 1e-6))
        kernel /= self._sizes
        kernel *= SPELLING / self._sizes[:, None]
        kernel += np.exp(SHARPNESS * (vectors @ vectors.T - 1))
        kernel[np.diag_indices_from(kernel)] += SMOOTHING
        self._weights = np.linalg.solve(kernel, self._labels.astype(np.float32))

    def count(self, question: str, vector: Floats) -> tuple[dict[str, float], dict[str, float]]:
        """For each section, its share of the votes, and the cosine of its nearest example."""
        fragments, cosines = _fragments(question), self._vectors @ vector
        size = sum(self._rarity(len(self._holders.get(fragment, [0]))) for fragment in fragments) ** 0.5
        likeness = np.exp(SHARPNESS * (cosines - 1)) + SPELLING * self._shared(fragments) / self._sizes / (size or 1)
        votes, nearest = likeness @ self._weights, (cosines[:, None] * self._labels).max(axis=0)
        return self._named(votes), self._named(nearest)

    def _named(self, values: NDArray[np.float32] | NDArray[np.float64]) -> dict[str, float]:
        return dict(zip(self.sections, values.tolist(), strict=True))

    def _shared(self, fragments: Sequence[str]) -> Floats:
        """For each example, the summed rarity of those fragments that it holds too."""
        shared = np.zeros(len(self._vectors), np.float32)
        for fragment in fragments:
            if (rows := self._holders.get(fragment)) is not None:
                shared[rows] += self._rarity(len(rows))
        return shared

    def _rarity(self, holders: int) -> float:
        return math.log((len(self._vectors) + 1) / holders)


def _fragments(text: str) -> list[str]:
    """Runs of letters, most of which survive a slip or another ending."""
    words = [f" {word} " for word in re.findall(r"\w+", text.casefold())]
    return sorted({word[at : at + LETTERS] for word in words for at in range(max(1, len(word) - LETTERS + 1))})
