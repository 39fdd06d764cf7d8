import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.models.encoder import DEFAULT_MODEL, LocalEncoder
from tillkeeper.models.tuned_encoder import TunedEncoder

TEXTS = ["I want my money back", "please refund me", "the weather is fine " * 200, "", "\ud800"]
WITHOUT_SOCKETS = """
import socket
class Refused(socket.socket):
    def connect(self, *_): raise SystemExit("reached for the network")
socket.socket = Refused
from {0.__module__} import {0.__name__}
print({0.__name__}().encode(["hello"]).shape)
"""
either = pytest.mark.parametrize("kind", [LocalEncoder, TunedEncoder])


@either
def test_like_meanings_are_closer_than_unlike_ones_and_every_vector_has_unit_length(kind):
    vectors = kind().encode(TEXTS)
    assert vectors[0] @ vectors[1] > 0.5 > vectors[0] @ vectors[2]
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert kind().encode([]).shape == (0, vectors.shape[1])


@either
def test_a_vector_is_the_same_alone_in_a_batch_and_from_any_thread(kind):
    encoder, texts = kind(), TEXTS[:2] * 10
    with ThreadPoolExecutor(4) as pool:
        alone = np.vstack(list(pool.map(lambda text: encoder.encode([text]), texts)))
    assert np.array_equal(alone, encoder.encode(texts))


@either
def test_a_downloaded_model_never_touches_the_network(kind):
    kind().encode(["download it"])
    done = subprocess.run([sys.executable, "-c", WITHOUT_SOCKETS.format(kind)], capture_output=True, text=True)
    assert done.stdout.strip() == "(1, 384)", done.stderr


@either
def test_a_first_run_without_a_network_names_the_way_out(kind, tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_ASSETS_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_SOCKETS.format(kind)], capture_output=True, text=True, env=offline
    )
    assert "ModelUnavailable" in done.stderr
    assert "once with a network connection" in done.stderr and 'set "encoder"' in done.stderr


def test_a_folder_can_hold_the_model(tmp_path):
    expected = LocalEncoder().encode(["hello"])
    snapshots = Path(constants.HF_HUB_CACHE, "models--" + DEFAULT_MODEL.replace("/", "--"), "snapshots")
    shutil.copy(next(snapshots.glob("*/tokenizer.json")), tmp_path)
    shutil.copy(next(snapshots.glob("*/onnx/model_quantized.onnx")), tmp_path / "model.onnx")
    encoder = LocalEncoder(str(tmp_path))
    assert np.array_equal(encoder.encode(["hello"]), expected)
    assert encoder.name != LocalEncoder().name


def test_an_empty_or_damaged_folder_is_named_at_the_first_use_and_not_before(tmp_path):
    encoder = LocalEncoder(str(tmp_path))
    with pytest.raises(ModelUnavailable, match="There is no encoder in"):
        encoder.encode(["hello"])
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(ModelUnavailable, match="could not be loaded"):
        encoder.encode(["hello"])
