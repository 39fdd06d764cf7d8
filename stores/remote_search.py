"""Search by a server's embeddings, and by the local encoder whenever that server fails."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.documents import Passage, Reranker, Scope
from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.search import LONGEST_QUERY, PolicySearch
from tillkeeper.stores.policies.shelf import Shelf
from tillkeeper.stores.policies.words import topic_words

REST_SECONDS = 30.0


class RemoteSearch(PolicySearch):
    """`answer` stays local: whether a passage may be sent word for word is calibrated on the local encoder."""

    def __init__(
        self, shelf: Shelf, encoder: Encoder, cache: Path, examples: Path, *, reranker: Reranker, remote: Encoder
    ) -> None:
        super().__init__(shelf, encoder, cache, examples, reranker=reranker)
        self._batches = _Batches(remote)
        self._remote = PolicySearch(shelf, self._batches, cache, reranker=reranker)
        self._resting_until = 0.0

    def search(self, query: str, scope: Scope, k: int = 3) -> list[Passage]:
        if time.monotonic() >= self._resting_until:
            try:
                self._batches.expected = topic_words(query[:LONGEST_QUERY])
                return self._remote.search(query, scope, k)
            except ModelUnavailable as error:
                logging.getLogger(__name__).warning("%s The local encoder searches instead.", error)
                self._remote.close()
                self._resting_until = time.monotonic() + REST_SECONDS
        return super().search(query, scope, k)

    def close(self) -> None:
        self._remote.close()
        super().close()


class _Batches:
    """A search embeds its question, then each of its words. They go to the server in one request."""

    def __init__(self, remote: Encoder) -> None:
        self._remote, self.name = remote, remote.name
        self.expected: list[str] = []
        self._ahead: dict[str, NDArray[np.float32]] = {}

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if len(texts) != 1:
            return self._remote.encode(texts)
        if texts[0] not in self._ahead:
            batch = [texts[0], *self.expected]
            self._ahead = dict(zip(batch, self._remote.encode(batch), strict=True))
        return self._ahead[texts[0]][None]
