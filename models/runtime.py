"""A tokenizer with its ONNX network, on one thread and with no telemetry."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TOKENIZER, NETWORK = "tokenizer.json", "model.onnx"


class Runtime:
    def __init__(self, tokenizer: Path, network: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        words = Tokenizer.from_file(tokenizer)
        words.padding = words.truncation = None
        self._words = words.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._network = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._network.get_inputs()]

    def pieces(self, text: str, most: int) -> list[int]:
        """The first of its word pieces, between the marks of a text's start and end."""
        *ids, end = self._words.encode(text.encode(errors="replace").decode()).ids
        return [*ids[: most - 1], end]

    def run(self, first: Sequence[int], second: Sequence[int] = ()) -> NDArray[np.float32]:
        ids = np.array([[*first, *second]], np.int64)
        places = np.arange(ids.size, dtype=np.int64)[None]
        sides = (places >= len(first)).astype(np.int64)
        published = {"input_ids": ids, "token_type_ids": sides, "attention_mask": np.ones_like(ids)}
        feed = published | {"words": ids, "sides": sides, "positions": places}  # as `bert_network` names them
        output: NDArray[np.float32] = self._network.run(None, {name: feed[name] for name in self._inputs})[0][0]
        return output


def download(model: str, file: str) -> Path:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    return Path(hf_hub_download(model, file))
