import pytest
from company import CHARGED_TWICE, account, say
from provider import Provider


@pytest.fixture
def provider(clock):
    return Provider(clock)


@pytest.fixture
def open_desk(make_desk, provider):
    """Each call is another process on the same workspace and the same provider."""
    return lambda **options: make_desk(billing=provider, **options)


@pytest.fixture
def desk(open_desk):
    return open_desk()


@pytest.fixture
def paused(desk, provider):
    """The desk, on which T-1 waits for approval of C1's $199 duplicate, PP-C1-2."""
    provider.add(account(plan="business", doubled=True))
    assert say(desk, CHARGED_TWICE)["status"] == "waiting_approval"
    return desk
