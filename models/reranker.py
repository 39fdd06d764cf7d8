"""A small cross-encoder that reads a question and a passage together, and says whether one answers the other."""

import threading
from collections.abc import Sequence
from functools import cache

from tillkeeper.models.built_models import built
from tillkeeper.models.runtime import Runtime

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTION_TOKENS, PASSAGE_TOKENS = 64, 192
_loading = threading.Lock()


class LocalReranker:
    """Nothing is loaded until the first `score`. The first ever downloads the model, and saves it as 8-bit ONNX."""

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        """For each passage, the log-odds that it answers the question."""
        with _loading:
            runtime = _runtime()
        asked = runtime.pieces(question, QUESTION_TOKENS)
        return [runtime.run(asked, runtime.pieces(passage, PASSAGE_TOKENS)[1:]).item() for passage in passages]


@cache
def _runtime() -> Runtime:
    return built("reranker", MODEL, "1")
