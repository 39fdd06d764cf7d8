"""Locks by key, as Linux takes them and as other systems do."""

import runpy
import sys

import portalocker  # noqa: F401  (imported under the real platform's name)
import pytest

from tillkeeper.stores import file_locks


@pytest.fixture(params=dict.fromkeys([sys.platform, "darwin"]))
def try_lock(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", request.param)
        return runpy.run_path(file_locks.__file__)["try_lock"]


def test_a_key_is_held_by_one_at_a_time_and_holds_up_no_other(try_lock, tmp_path):
    release = try_lock(tmp_path, "ticket", "T-1")
    assert try_lock(tmp_path, "ticket", "T-1") is None
    try_lock(tmp_path, "ticket", "T-2")()
    try_lock(tmp_path, "customer", "T-1")()
    assert try_lock(tmp_path, "ticket", "T-1") is None
    release()
    try_lock(tmp_path, "ticket", "T-1")()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, keys share files")
def test_on_linux_no_two_keys_share_a_lock(tmp_path):
    held = [file_locks.try_lock(tmp_path, "ticket", f"T-{n}") for n in range(400)]
    assert all(held)
    for release in held:
        release()
