import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tillkeeper.models.cache import cached


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.setenv("TILLKEEPER_CACHE", str(tmp_path / "cache"))

    def make():
        make.calls += 1
        time.sleep(0.05)
        return {"weights": np.arange(3)}

    make.calls = 0
    return make


def test_of_several_starting_at_once_one_trains_and_all_get_the_weights(make):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: cached("model", "a", make, 2)["weights"].tolist(), range(4)))
    assert (found, make.calls) == ([[0, 1, 2]] * 4, 1)


def test_a_damaged_or_pickled_file_is_made_again(make, tmp_path):
    cached("model", "a", make, 2)
    path = tmp_path / "cache" / "model-a.npz"
    path.write_bytes(path.read_bytes()[:50])
    cached("model", "a", make, 2)
    np.savez(path, weights=np.array([{"an": "object"}]))
    assert cached("model", "a", make, 2)["weights"].tolist() == [0, 1, 2]
    assert make.calls == 3


def test_old_weights_do_not_pile_up(make, tmp_path):
    for key in "abc":
        cached("model", key, make, 2)
    assert sorted(path.name for path in (tmp_path / "cache").glob("*.npz")) == ["model-b.npz", "model-c.npz"]


def test_a_cache_that_cannot_be_written_costs_only_time(make, tmp_path, capsys):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert cached("model", "a", make, 2)["weights"].tolist() == [0, 1, 2]
    assert "TILLKEEPER_CACHE" in capsys.readouterr().err
