"""What the two tiers of the classifier share."""

from contextlib import AbstractContextManager
from typing import cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Batch = tuple[list[list[int]], Floats]  # messages as the numbers of their sentences, and each one's true distribution


def one_thread() -> AbstractContextManager[object]:
    """For small matrices, threads gain little on an idle machine and stall on a busy one."""
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    return cast(AbstractContextManager[object], threadpool_limits(1, "blas"))


def softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised
