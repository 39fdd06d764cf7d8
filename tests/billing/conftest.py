import pytest
from company import Clock
from fake_stripe import FakeStripe

from tillkeeper import testing
from tillkeeper.stores.stripe import api


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(api, "PAUSES", (0, 0, 0))


@pytest.fixture
def clock():
    return Clock(testing.NOW)


@pytest.fixture
def stripe(clock):
    with FakeStripe(clock) as fake:
        yield fake.load(testing.contract_records())


@pytest.fixture
def billing(stripe):
    return stripe.billing()
