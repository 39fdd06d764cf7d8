"""A small network over the encoder's word pieces.

Each hidden unit keeps its strongest match anywhere in the message, so a request is not diluted by the text around
it, and sentences that were encoded apart can be read together.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tillkeeper.models.numerics import Batch, Floats, softmax

HIDDEN = 256
_RATE = 3e-3
_DROPOUT = 0.15
_STEPS_PER_UNIT = 32  # training holds every state as one byte


def packed(states: Floats) -> NDArray[np.int8]:
    return np.clip(np.rint(states * _STEPS_PER_UNIT), -127, 127).astype(np.int8)


class Network:
    def __init__(self, detectors: Floats, thresholds: Floats, weights: Floats, biases: Floats) -> None:
        self.parameters = (detectors, thresholds, weights, biases)

    @cached_property
    def _by_unit(self) -> Floats:
        return np.ascontiguousarray(self.parameters[0].T)

    def logits(self, states: Floats) -> Floats:
        _, thresholds, weights, biases = self.parameters
        # Not a matrix product, whose threads stall for milliseconds on a busy machine.
        strongest = np.maximum(np.vecdot(states[:, None], self._by_unit).max(axis=0) + thresholds, 0)
        logits: Floats = np.concatenate([strongest, states.mean(axis=0)]) @ weights + biases
        return logits

    @classmethod
    def train(cls, states: Sequence[NDArray[np.int8]], batches: Sequence[Batch], labels: int) -> "Network":
        """Adam, at a rate that falls to nothing."""
        random = np.random.default_rng(0)
        width = states[0].shape[1]
        shapes = [(width, HIDDEN), (HIDDEN,), (HIDDEN + width, labels), (labels,)]
        network = cls(*(np.zeros(shape, np.float32) for shape in shapes))
        network.parameters[0][:] = random.normal(0, 0.05, shapes[0])
        moments = [(np.zeros(shape, np.float32), np.zeros(shape, np.float32)) for shape in shapes]
        for step, (messages, targets) in enumerate(batches):
            pieces = [np.concatenate([states[n] for n in message]) for message in messages]
            gradients = network._gradients(pieces, targets, random)
            for parameter, gradient, (mean, square) in zip(network.parameters, gradients, moments, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                parameter -= _RATE * (1 - step / len(batches)) * mean / (np.sqrt(square) + 1e-6)
        return network

    def _gradients(self, pieces: list[NDArray[np.int8]], targets: Floats, random: np.random.Generator) -> list[Floats]:
        def kept(*shape: int) -> Floats:
            return (random.random(shape, np.float32) > _DROPOUT).astype(np.float32) / np.float32(1 - _DROPOUT)

        detectors, thresholds, weights, biases = self.parameters
        longest = np.arange(max(map(len, pieces)))
        means = np.stack([message.mean(axis=0, dtype=np.float32) for message in pieces]) / _STEPS_PER_UNIT
        inputs = np.stack([message[longest % len(message)] for message in pieces])  # a repeat changes no maximum
        states = (inputs * (kept(len(pieces), 1, len(detectors)) / _STEPS_PER_UNIT)).reshape(-1, len(detectors))
        matches = (states @ detectors).reshape(len(pieces), -1, HIDDEN)
        best = matches.max(axis=1)
        strongest = np.maximum(best + thresholds, 0)
        mask = kept(len(pieces), len(weights))
        hidden = np.hstack([strongest, means]) * mask
        errors = softmax(hidden @ weights + biases) - targets
        blame = (errors @ weights[:HIDDEN].T) * mask[:, :HIDDEN] * (strongest > 0)
        winners = (matches == best[:, None]) & (longest < np.array(list(map(len, pieces)))[:, None])[:, :, None]
        spread = (winners * blame[:, None]).reshape(-1, HIDDEN)
        return [states.T @ spread, blame.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)]
