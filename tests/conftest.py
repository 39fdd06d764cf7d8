import pytest
from company import Clock

from tillkeeper import Desk


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make_desk(tmp_path, clock):
    """Creates the workspace at the first call, and opens it again at each later one."""
    opened = []

    def make(**options):
        start = Desk.open if opened else Desk.create
        opened.append(
            start(tmp_path / "desk", **({} if opened else {"billing": "sandbox"}) | {"clock": clock} | options)
        )
        return opened[-1]

    yield make
    for desk in opened:
        desk.close()


@pytest.fixture
def desk(make_desk):
    return make_desk()
