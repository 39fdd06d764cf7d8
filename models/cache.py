"""Arrays that can be made again, kept in the user's cache folder. No file here is ever unpickled."""

import os
import sys
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


def cached(kind: str, key: str, make: Callable[[], Arrays], keep: int) -> Arrays:
    """Of several processes, one makes the arrays and the others wait. The `keep` last used of a kind are kept."""
    path = _folder() / f"{kind}-{key}.npz"
    if arrays := _load(path):
        return arrays

    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_name(f"{kind}.lock")).acquire()
    except OSError as error:
        _cannot_keep(error)
        return make()
    with lock:
        if not (arrays := _load(path)):
            arrays = make()
            _save(path, arrays)
            for old in sorted(path.parent.glob(f"{kind}-*.npz"), key=os.path.getatime)[:-keep]:
                old.unlink(missing_ok=True)
    return arrays


def discard(kind: str) -> None:
    for path in _folder().glob(f"{kind}-*"):
        path.unlink(missing_ok=True)


def _folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TILLKEEPER_CACHE") or user_cache_path("tillkeeper"))


def joined(names: list[str]) -> NDArray[Any]:
    return np.frombuffer("\n".join(names).encode(), np.uint8)


def lines(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")


def _load(path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # absent or damaged
        return {}


def _save(path: Path, arrays: Arrays) -> None:
    try:
        with path.with_suffix(".part").open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        path.with_suffix(".part").replace(path)
    except OSError as error:
        _cannot_keep(error)


def _cannot_keep(error: OSError) -> None:
    print(f"The trained model cannot be kept ({error}). Set TILLKEEPER_CACHE to a writable folder.", file=sys.stderr)
