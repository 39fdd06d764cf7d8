"""Lets a new workspace reuse the vectors of examples that this machine has embedded before."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.understanding import Encoder
from tillkeeper.models.cache import cached

KIND = "vectors"
_WORTH_KEEPING = 40  # texts
_KEPT_FILES = 24


class KeptVectors:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    @property
    def name(self) -> str:
        return self._encoder.name

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if len(texts) <= _WORTH_KEEPING:
            return self._encoder.encode(texts)
        key = sha256(repr((self.name, list(texts))).encode()).hexdigest()[:20]
        return cached(KIND, key, lambda: {KIND: self._encoder.encode(texts)}, _KEPT_FILES)[KIND]
