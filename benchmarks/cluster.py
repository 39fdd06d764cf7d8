"""A throwaway PostgreSQL on loopback, from the `initdb` and `pg_ctl` on PATH.

python benchmarks/cluster.py COMMAND...   runs a command with the server's URL in TILLKEEPER_TEST_DATABASE
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://tillkeeper@127.0.0.1:{self.port}/postgres"
        # A locale that does not sort by bytes, as most servers have.
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        self._run("initdb", "--username=tillkeeper", "--auth=trust", "--encoding=UTF8", "--no-sync", *locale)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self, mode: str = "immediate") -> None:
        """An `immediate` stop is a crash: whatever has not reached the disk is lost."""
        self._run("pg_ctl", "stop", f"--mode={mode}")

    @property
    def pid(self) -> int:
        return int((self.folder / "postmaster.pid").read_text().split()[0])

    def _run(self, program: str, *arguments: str) -> None:
        command = [program, f"--pgdata={self.folder}", *arguments]
        subprocess.run(command, check=True, user=USER, cwd=self.folder, stdout=subprocess.DEVNULL)


@contextmanager
def cluster() -> Iterator[Cluster]:
    if not shutil.which("initdb"):
        raise SystemExit("initdb is not on PATH: install PostgreSQL 15 or later, and add its bin folder")
    with tempfile.TemporaryDirectory() as folder:
        if USER:
            shutil.chown(folder, USER)
        server = Cluster(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


if __name__ == "__main__":
    with cluster() as running:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"TILLKEEPER_TEST_DATABASE": running.url}))
