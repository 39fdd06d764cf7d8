"""Models whose makers publish only weights. Each is downloaded and saved as 8-bit ONNX when it is first needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.models.runtime import NETWORK, TOKENIZER, Runtime, download


def built(role: str, model: str, version: str, *changes: Path, otherwise: str = "") -> Runtime:
    """`changes` are those of a fine-tuning, and `version` must differ whenever they do."""
    from huggingface_hub import constants

    folder = Path(constants.HF_ASSETS_CACHE, "tillkeeper", f"{model.replace('/', '--')}-{version}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelUnavailable(f"{folder}: {error.strerror}: set HF_ASSETS_CACHE to a writable folder.") from error
    try:
        if not (folder / NETWORK).is_file():
            _build(folder, model, changes)
        return Runtime(folder / TOKENIZER, folder / NETWORK)
    except Exception as error:  # the hub's, its HTTP client's, the disk's and onnxruntime's
        raise ModelUnavailable(
            f'The {role} "{model}" could not be downloaded or loaded ({type(error).__name__}). Run once with a'
            f" network connection, after deleting {folder} if it exists{otherwise}."
        ) from error


def _build(folder: Path, model: str, changes: tuple[Path, ...]) -> None:
    tokenizer, config, weights = (download(model, name) for name in (TOKENIZER, "config.json", "model.safetensors"))
    with TemporaryDirectory(dir=folder) as drafts:
        shutil.copyfile(tokenizer, Path(drafts, TOKENIZER))
        # In a process of its own, which gives back the 150 MB that it needs.
        command = [sys.executable, "-P", "-m", "tillkeeper.models.bert_network", Path(drafts, NETWORK), config, weights]
        subprocess.run([*map(str, command), *map(str, changes)], check=True, capture_output=True)
        for name in TOKENIZER, NETWORK:
            os.replace(Path(drafts, name), folder / name)
