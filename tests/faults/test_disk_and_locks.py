"""A full disk and a locked database."""

import sqlite3
from contextlib import closing, contextmanager
from itertools import count

import pytest
from company import CHARGED_TWICE, account, said, ticket, verdict
from databases import sqlite_only
from mishaps import heard, letter
from provider import work

from tillkeeper.domain.errors import StorageError

pytestmark = sqlite_only


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("tillkeeper.stores.sqlite.BUSY_SECONDS", 0.05)


@contextmanager
def room_for(desk, size):
    """The operating system refuses to let the database's log grow by more than that."""
    resource = pytest.importorskip("resource")
    desk.db.query("PRAGMA wal_checkpoint(TRUNCATE)")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def intruder(desk):
    with closing(sqlite3.connect(desk.path / "tillkeeper.db", isolation_level=None, check_same_thread=False)) as other:
        yield other


def test_whenever_the_disk_fills_the_error_is_clear_and_nothing_is_paid_unrecorded(desk, provider, clock):
    paid_before_the_error = 0
    provider.add(account(doubled=True))
    desk.graph.invoke(letter(CHARGED_TWICE), ticket())  # so that every cache is written
    for step in count():
        name = f"C-{step}"
        provider.add(account(name, doubled=True))
        try:
            with room_for(desk, step * 24_000):
                desk.graph.invoke(letter(CHARGED_TWICE, "m1", name), ticket(name))
            break
        except StorageError as error:
            assert "tillkeeper.db" in str(error) and "tillkeeper tick" in str(error)
        recorded = [e for p in desk.ledger.of_ticket(name) for e in p.entries if e.status in ("sent", "done")]
        assert len(provider.paid(name)) <= len(recorded)
        paid_before_the_error += len(provider.paid(name))
        clock.advance(minutes=2)
        assert "refunded" in said(desk.graph.invoke(letter(CHARGED_TWICE, "m1", name), ticket(name)))
        assert len(provider.paid(name)) == len(heard(desk, name)) == 1
    assert 0 < paid_before_the_error < step


def test_a_locked_database_refuses_a_message_and_a_verdict_and_pays_nothing(paused, provider, intruder):
    intruder.execute("BEGIN IMMEDIATE")
    for given in (letter(CHARGED_TWICE), verdict("approve")):
        with pytest.raises(StorageError, match=r"tillkeeper\.db: database is locked"):
            paused.graph.invoke(given, ticket())
    intruder.rollback()
    assert provider.writes == [] and paused.approvals.count() == 1


def test_a_database_locked_just_after_the_refund_gets_its_receipt_from_the_next_tick(desk, provider, intruder):
    provider.add(account(doubled=True))
    intruder.execute("PRAGMA busy_timeout = 5000")
    provider.after = lambda _: intruder.execute("BEGIN IMMEDIATE")
    with pytest.raises(StorageError, match="locked"):
        desk.graph.invoke(letter(CHARGED_TWICE), ticket())
    provider.after = work
    intruder.rollback()
    assert "refunded" in desk.tick().replies[0][1].text and len(provider.writes) == 1
