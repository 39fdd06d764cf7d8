import subprocess
import sys

import pytest
from databases import SERVER


@pytest.fixture
def on_postgres():
    if not SERVER:
        pytest.skip("TILLKEEPER_TEST_DATABASE is not set")


@pytest.fixture
def queue(on_postgres, desk):
    from tillkeeper.apps.worker import Queue

    return Queue(desk)


@pytest.fixture
def start_worker():
    """Starts `work` in a process of its own, on the tests' clock. `before` is code to run first, with `desk` open."""
    started = []

    def start(folder, before=""):
        code = (
            "import sys; sys.path[:0] = sys.argv[2:]\n"
            "from company import Clock; from tillkeeper import Desk; from tillkeeper.apps.worker import jobs, running\n"
            "running.DEAD_AFTER_SECONDS, running.BEAT_SECONDS = 2, 0.3\n"
            f"desk = Desk.open(sys.argv[1], clock=Clock())\n{before}\nrunning.work(desk, 4)"
        )
        started.append(subprocess.Popen([sys.executable, "-c", code, folder, *sys.path[:2]]))
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        worker.wait()
