"""What the two tiers of the classifier share."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Batch = tuple[list[list[int]], Floats]  # messages as the numbers of their sentences, and each one's true distribution


def softmax(logits: Floats) -> Floats:
    raised: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised
