"""The classifier's encoder: a published one, fine-tuned on the built-in examples by `benchmarks/tuning/tune.py`."""

import hashlib
from functools import cache, cached_property
from pathlib import Path

from tillkeeper.models.built_models import built
from tillkeeper.models.encoder import WAY_OUT, LocalEncoder
from tillkeeper.models.runtime import Runtime

BASE = "sentence-transformers/all-MiniLM-L12-v2"
CHANGES = Path(__file__).with_name("tuning.safetensors")  # what is added to each of its matrices, as two thin ones


class TunedEncoder(LocalEncoder):
    def __init__(self) -> None:
        super().__init__(BASE)

    @cached_property
    def name(self) -> str:
        return f"{BASE}+{_version()}"

    def _open(self) -> Runtime:
        return _runtime()


@cache
def _version() -> str:
    return hashlib.sha256(CHANGES.read_bytes()).hexdigest()[:12]


@cache
def _runtime() -> Runtime:
    return built("encoder", BASE, _version(), CHANGES, otherwise=f", or {WAY_OUT}")
