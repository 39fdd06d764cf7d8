from urllib.parse import urlsplit

import pytest
from company import Clock
from databases import SERVER, fresh_url

from tillkeeper import Desk
from tillkeeper.models.chat.endpoints import Endpoint
from tillkeeper.models.chat.tier import Tier
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.tuned_encoder import TunedEncoder


@pytest.fixture(autouse=True, scope="session")
def classifier():
    """Trained before any test: the first training outlasts what a turn may share, and what some tests wait for."""
    trained = Classifier(TunedEncoder())
    trained.read("Hello")
    return trained


@pytest.fixture(autouse=True, scope="session")
def workspaces_on_the_chosen_database():
    """See databases.py. A test that passes `database=None` keeps the embedded one."""
    create = Desk.create.__func__

    def create_on_server(cls, path, **options):
        return create(cls, path, **options if "database" in options else options | {"database": fresh_url()})

    with pytest.MonkeyPatch.context() as patch:
        if SERVER:
            patch.setattr(Desk, "create", classmethod(create_on_server))
        yield


@pytest.fixture(autouse=True)
def no_real_chat_model(monkeypatch):
    """A test that is about to call a model that is not on this machine fails."""
    ready, connection = Tier._ready, Endpoint.connection

    def on_loopback(url):
        if urlsplit(str(url)).hostname != "127.0.0.1":
            pytest.fail(f"this test would call a real model at {url}")

    def guarded_ready(tier):
        if (usable := ready(tier)) and (client := getattr(tier.model, "root_client", None)):
            on_loopback(client.base_url)
        return usable

    monkeypatch.setattr(Tier, "_ready", guarded_ready)
    monkeypatch.setattr(Endpoint, "connection", lambda endpoint: on_loopback(endpoint.base_url) or connection(endpoint))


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
