"""A small cross-encoder that reads a question and a passage together, and says whether one answers the other."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tillkeeper.domain.errors import ModelUnavailable

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTION_TOKENS, PASSAGE_TOKENS = 64, 192
_loading = threading.Lock()


class LocalReranker:
    """Nothing is loaded until the first `score`. The first ever downloads the model, and saves it as 8-bit ONNX."""

    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        """For each passage, the log-odds that it answers the question."""
        with _loading:
            session = _session()
        return [session.logit(question, passage) for passage in passages]


class _Session:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        from onnxruntime import InferenceSession, SessionOptions  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        words = Tokenizer.from_file(folder / "tokenizer.json")
        words.padding = words.truncation = None
        self._words = words.compile()
        options = SessionOptions()
        options.intra_op_num_threads = 1
        self._network = InferenceSession(str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"])

    def logit(self, question: str, passage: str) -> float:
        first, second = self._ids(question, QUESTION_TOKENS), self._ids(passage, PASSAGE_TOKENS)[1:]
        feed = {"words": [first + second], "sides": [[0] * len(first) + [1] * len(second)]}
        feed["positions"] = [list(range(len(first) + len(second)))]
        return float(self._network.run(None, {name: np.array(ids, np.int64) for name, ids in feed.items()})[0].item())

    def _ids(self, text: str, most: int) -> list[int]:
        *ids, end = self._words.encode(text.encode(errors="replace").decode()).ids
        return [*ids[: most - 1], end]


@cache
def _session() -> _Session:
    from huggingface_hub import constants

    folder = Path(constants.HF_ASSETS_CACHE, "tillkeeper", f"{MODEL.replace('/', '--')}-1")
    try:
        if not (folder / "model.onnx").is_file():
            _prepare(folder)
        return _Session(folder)
    except Exception as error:  # the hub's, its HTTP client's, the disk's and onnxruntime's
        raise ModelUnavailable(
            f'The reranker "{MODEL}" could not be downloaded or loaded ({type(error).__name__}). Run once with a'
            f" network connection, after deleting {folder} if it exists."
        ) from error


def _prepare(folder: Path) -> None:
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    tokenizer, config, weights = (
        Path(hf_hub_download(MODEL, name)) for name in ("tokenizer.json", "config.json", "model.safetensors")
    )
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as drafts:
        shutil.copyfile(tokenizer, Path(drafts, "tokenizer.json"))
        # In a process of its own, which gives back the 150 MB that it needs.
        command = [sys.executable, "-P", "-m", "tillkeeper.models.reranker_network", config, weights]
        subprocess.run([*map(str, command), f"{drafts}/model.onnx"], check=True, capture_output=True)
        for name in "tokenizer.json", "model.onnx":
            os.replace(Path(drafts, name), folder / name)
