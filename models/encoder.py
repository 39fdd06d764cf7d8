"""Sentence vectors from a small ONNX model that runs on this machine."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.models.runtime import NETWORK, TOKENIZER, Runtime, download

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
WAY_OUT = f'set "encoder" in tillkeeper.toml to a folder that holds {TOKENIZER} and {NETWORK}'
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WORTH_THREADS = 16
_AT_ONCE = 128
_loading = threading.Lock()


class LocalEncoder:
    """`model` is a name on the Hugging Face hub or a folder. Nothing is loaded until the first `encode`."""

    def __init__(self, model: str | None = None) -> None:
        self._model = model or DEFAULT_MODEL

    @cached_property
    def name(self) -> str:
        files = _files_in(Path(self._model))
        if files is None:
            return self._model
        with files[1].open("rb") as network:
            return f"{Path(self._model).name}@{hashlib.file_digest(network, 'sha256').hexdigest()[:12]}"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text, which is read up to its first `MAX_TOKENS` word pieces."""
        rows = [pooled(states) for states in self.states(texts or [""])]
        return np.stack(rows)[: len(texts)]

    def states(self, texts: Sequence[str]) -> Iterator[NDArray[np.float32]]:
        """For each text, one row for each of its word pieces."""
        # One text a run: a quantised network scales by the whole batch, so neighbours would change a vector.
        runtime = self._loaded()

        def run(text: str) -> NDArray[np.float32]:
            return np.atleast_2d(runtime.run(runtime.pieces(text, MAX_TOKENS)))

        if len(texts) < _WORTH_THREADS:
            yield from map(run, texts)
            return
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for start in range(0, len(texts), _AT_ONCE):
                yield from pool.map(run, texts[start : start + _AT_ONCE])

    def knows(self, word: str) -> bool:
        """Whether the lower-case word is whole in the model's vocabulary, which a misspelling is not."""
        return len(self._loaded().pieces(word, MAX_TOKENS)) <= 3  # with the marks of a text's start and end

    def _loaded(self) -> Runtime:
        with _loading:
            return self._open()

    def _open(self) -> Runtime:
        return _runtime(self._model)


def pooled(states: NDArray[np.float32]) -> NDArray[np.float32]:
    total: NDArray[np.float32] = states.sum(axis=0)
    return total / np.float32(np.linalg.norm(total))


@cache
def _runtime(model: str) -> Runtime:
    files = _files_in(Path(model)) or _downloaded(model) or _download(model)
    try:
        return Runtime(*files)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelUnavailable(
            f'The encoder "{model}" could not be loaded: {error}. Replace or delete the files in {files[0].parent}.'
        ) from error


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    return (folder / TOKENIZER, network) if network and (folder / TOKENIZER).is_file() else None


def _downloaded(model: str) -> tuple[Path, Path] | None:
    """Looks in the hub's cache directly, since its client takes longer to import than the model to load."""
    from huggingface_hub import constants

    snapshots = Path(constants.HF_HUB_CACHE, "models--" + model.replace("/", "--"), "snapshots")
    return next(filter(None, map(_files_in, sorted(snapshots.glob("*")))), None)


def _download(model: str) -> tuple[Path, Path]:
    if Path(model).is_absolute() or Path(model).exists():
        raise ModelUnavailable(f"There is no encoder in {model}: {WAY_OUT}.")

    from huggingface_hub.errors import EntryNotFoundError

    try:
        tokenizer = download(model, TOKENIZER)
        for name in _NETWORKS:
            try:
                return tokenizer, download(model, name)
            except EntryNotFoundError:
                continue
    except Exception as error:  # the hub's, its HTTP client's and the disk's
        raise ModelUnavailable(
            f'The encoder "{model}" is not on this machine yet and could not be downloaded from the Hugging Face hub '
            f"({type(error).__name__}). Check the name and run once with a network connection, or {WAY_OUT}."
        ) from error
    raise ModelUnavailable(f'No ONNX file of the encoder "{model}" could be downloaded. Try again, or {WAY_OUT}.')
