"""A linear model over words, pairs of words and pieces of words. It needs no encoder."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tillkeeper.models.numerics import Batch, Floats, softmax
from tillkeeper.models.wording import words

Features = NDArray[np.intp]

_NEGATIONS = {"not", "no", "never", "dont", "didnt", "doesnt", "wont", "isnt", "wasnt", "without", "nothing", "nobody"}
_SUPPOSITIONS = {"if", "whether", "suppose", "supposing", "hypothetically", "thought", "might", "maybe", "almost"}
_SCOPE = 4  # words after a negation or a supposition
_RATE = 0.22
_DROPOUT = 0.55


class Vocabulary:
    def __init__(self, names: list[str], weights: Floats) -> None:
        self.names, self.weights = names, weights
        self._index = {name: number for number, name in enumerate(names)}
        self._within = lru_cache(maxsize=20_000)(lambda word: self._numbers(_within(word)))

    @classmethod
    def learn(cls, sentences: Sequence[str]) -> "Vocabulary":
        counts: Counter[str] = Counter()
        for said in map(words, sentences):
            counts.update(dict.fromkeys([*_between(said), *(name for word in said for name in _within(word))], 1))
        names = [name for name, count in counts.items() if count > 1 or name[0] == "="]
        rarity = np.log(len(sentences) / np.array([counts[name] for name in names])) + 1
        pieces = np.array([name[0] == "~" for name in names])
        return cls(names, (np.sqrt(rarity) * np.where(pieces, 0.4, 1)).astype(np.float32))

    def features(self, sentence: str) -> Features:
        said = words(sentence)
        found = set(self._numbers(_between(said)))
        found.update(*map(self._within, said))
        return np.fromiter(found, np.intp, len(found))

    def values(self, sentences: Sequence[Features]) -> tuple[Features, Floats]:
        found = sentences[0] if len(sentences) == 1 else np.unique(np.concatenate(sentences))
        values = self.weights[found]
        return found, values / np.float32((values @ values + 10) ** 0.4)

    def _numbers(self, names: Iterable[str]) -> list[int]:
        return [number for number in map(self._index.get, names) if number is not None]


class Lexical:
    def __init__(self, vocabulary: Vocabulary, weights: Floats) -> None:
        self.vocabulary, self.weights = vocabulary, weights

    def logits(self, sentences: Sequence[Features]) -> Floats:
        found, values = self.vocabulary.values(sentences)
        return values @ self.weights[found]

    @classmethod
    def train(
        cls, vocabulary: Vocabulary, features: Sequence[Features], batches: Iterable[Batch], labels: int
    ) -> "Lexical":
        """Adagrad, touching only the features that each batch has."""
        random = np.random.default_rng(0)
        weights = np.zeros((len(vocabulary.names), labels), np.float32)
        squares = np.full(len(weights), 0.003, np.float32)
        for messages, targets in batches:
            found, values = zip(*(vocabulary.values([features[n] for n in m]) for m in messages), strict=True)
            used, columns = np.unique(np.concatenate(found), return_inverse=True)
            kept = (random.random(len(columns), np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
            rows = np.zeros((len(messages), len(used)), np.float32)
            rows[np.repeat(np.arange(len(messages)), list(map(len, found))), columns] = np.concatenate(values) * kept
            current = weights[used]
            gradient = rows.T @ (softmax(rows @ current) - targets)
            squares[used] += np.einsum("ij,ij->i", gradient, gradient) / labels
            weights[used] = current - gradient * (_RATE / np.sqrt(squares[used]))[:, None]
        return cls(vocabulary, weights)


def _within(word: str) -> list[str]:
    padded = f" {word[:20]} " if word.isalpha() else ""
    return [f"={word}", *(f"~{padded[at : at + size]}" for size in (4, 5) for at in range(len(padded) - size + 1))]


def _between(said: list[str]) -> list[str]:
    names = [f"+{first} {second}" for first, second in pairwise(["^", *said, "$"])]
    names += [f"_{first} {third}" for first, third in zip(said, said[2:], strict=False)]
    for at, word in enumerate(said):
        if word in _NEGATIONS or word in _SUPPOSITIONS:
            mark = "!" if word in _NEGATIONS else "?"
            names += [mark + later[:6] for later in said[at + 1 : at + 1 + _SCOPE]]
    return [*names, "bias"]
