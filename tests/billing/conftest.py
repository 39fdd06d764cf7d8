from datetime import timedelta

import pytest
from fake_stripe import FakeStripe

from tillkeeper import testing
from tillkeeper.stores.stripe import api


class Calendar:
    def __init__(self, now):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(api, "PAUSES", (0, 0, 0))


@pytest.fixture
def calendar():
    return Calendar(testing.NOW)


@pytest.fixture
def stripe(calendar):
    with FakeStripe(calendar) as fake:
        yield fake.load(testing.sample_records())


@pytest.fixture
def billing(stripe):
    return stripe.billing()
