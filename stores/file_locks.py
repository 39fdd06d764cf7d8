"""Locks by key, between the threads and processes of one machine. Each dies with its holder."""

import errno
import os
import struct
import sys
from hashlib import blake2b
from io import FileIO
from pathlib import Path

from tillkeeper.domain.errors import StorageError
from tillkeeper.stores.database import Release


def try_lock(folder: Path, kind: str, key: str) -> Release | None:
    slot = int.from_bytes(blake2b(key.encode(), digest_size=7).digest())
    try:
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
        return _lock(f"{folder}/{kind}", slot)
    except OSError as error:
        raise StorageError(f"{folder}: {error.strerror}: free some space, or check its permissions") from error


if sys.platform == "linux":
    import fcntl

    def _lock(path: str, slot: int) -> Release | None:
        """Each key has a byte of one file, so no two keys wait for each other and none needs a file made."""
        file = FileIO(path, "a")

        def mark(state: int) -> None:
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", state, os.SEEK_SET, slot, 1, 0))

        def release() -> None:
            with file:
                mark(fcntl.F_UNLCK)  # closing is not enough, if a forked process has the file open too

        try:
            mark(fcntl.F_WRLCK)
        except OSError as error:
            file.close()
            if error.errno in (errno.EAGAIN, errno.EACCES):
                return None
            raise
        return release

else:
    import portalocker

    def _lock(path: str, slot: int) -> Release | None:
        """Keys share 4,096 files of each kind, so that the folder stays small."""
        file = FileIO(f"{path}-{slot % 4096}", "a")

        def release() -> None:
            with file:
                portalocker.unlock(file)

        try:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            file.close()
            return None
        return release
