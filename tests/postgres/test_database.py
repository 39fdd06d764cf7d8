import asyncio
import threading
import time
from contextvars import Context

import pytest
from company import CHARGED_TWICE, account, refunds, say, ticket
from databases import cut_connections, fresh_url
from mishaps import at_once, letter
from provider import Provider

from tillkeeper import Desk
from tillkeeper.domain.billing import Action
from tillkeeper.domain.errors import InvalidInput, StorageError
from tillkeeper.stores.embedded_billing import RECORDS_LOCK
from tillkeeper.stores.schema import MIGRATIONS

pytestmark = pytest.mark.usefixtures("on_postgres")


def test_create_writes_the_url_without_its_password(tmp_path):
    url = fresh_url()
    Desk.create(tmp_path, database=url + "&sslpassword=hunter2").close()
    assert f'database = "{url}"' in (tmp_path / "tillkeeper.toml").read_text()


def test_several_processes_can_be_the_first_to_open_an_empty_database(tmp_path):
    url = fresh_url()
    desks = at_once(*(lambda n=n: Desk.create(tmp_path / str(n), database=url) for n in range(4)))
    for desk in desks:
        assert desk.db.one("SELECT count(*) AS n FROM format") == {"n": len(list(MIGRATIONS.glob("[0-9]*")))}
        desk.close()


def test_ids_sort_and_sums_add_as_in_sqlite(desk):
    ids = ["B", "_c", "a", "a+1", "a.1"]
    desk.import_records({"customers": [{"id": each, "email": "É@Example.com"} for each in reversed(ids)]})
    assert [customer.id for customer in desk.find_customers("É@example.COM")] == ids
    total = desk.db.one("SELECT sum(5::bigint) + ? AS n, '?%' AS text", [True])
    assert total == {"n": 6, "text": "?%"}
    assert type(total["n"]) is int


def test_text_that_postgresql_cannot_hold_is_refused_as_input(desk):
    with pytest.raises(InvalidInput, match="NUL"):
        desk.find_customers("a\0b")


@pytest.mark.parametrize("sql", ["UPDATE audit SET actor = ''", "DELETE FROM decisions", "TRUNCATE wordings"])
def test_the_ledger_only_grows(desk, sql):
    with pytest.raises(Exception, match="append-only"):
        desk.db.execute(sql)


def test_a_nested_transaction_takes_its_own_lock_too(desk):
    desk.db.execute("CREATE TABLE tally AS SELECT 0 AS n")

    def add_one(outer):
        with desk.db.transaction(lock=outer), desk.db.transaction(lock="tally"):
            seen = desk.db.one("SELECT n FROM tally")["n"]
            time.sleep(0.01)
            desk.db.execute("UPDATE tally SET n = ?", [seen + 1])

    at_once(*(lambda n=n: add_one(f"own {n}") for n in range(20)))
    assert desk.db.one("SELECT n FROM tally")["n"] == 20


def test_a_credit_made_during_an_import_adds_to_the_imported_balance(desk):
    desk.import_records({"customers": [{"id": "C1", "balance": "0.00"}]})
    credit = Action("credit_account", "C1", id="a1", amount=500, currency="USD")
    crediting = threading.Thread(target=desk.billing.credit_account, args=[credit])
    with desk.db.transaction(lock=RECORDS_LOCK):
        desk.import_records({"customers": [{"id": "C1", "balance": "100.00"}]})
        crediting.start()
        time.sleep(0.2)
    crediting.join()
    assert desk.export_records()["customers"][0]["balance"] == "105.00"


def test_a_hold_is_refused_to_everyone_else_and_to_its_own_holder(desk, make_desk):
    other = make_desk()
    with desk.db.hold("ticket", "T-1"):
        assert desk.db.try_hold("ticket", "T-1") is None
        assert Context().run(desk.db.try_hold, "ticket", "T-1") is None
        assert other.db.try_hold("ticket", "T-1") is None
    other.db.try_hold("ticket", "T-1")()


def test_a_holder_whose_lock_has_died_can_write_nothing_more(desk, make_desk):
    with desk.db.hold("ticket", "T-1"):
        cut_connections(desk)
        with make_desk().db.hold("ticket", "T-1"):
            for _ in range(2):
                with pytest.raises(StorageError):
                    desk.tickets.open("T-1", None)
            with pytest.raises(StorageError):
                desk.graph.update_state(ticket(), {"status": "resolved"}, "reply")
    assert desk.tickets.find("T-1") is None


def test_a_refund_in_flight_when_its_lock_dies_is_paid_once(make_desk, clock):
    provider = Provider(clock)
    provider.add(account(doubled=True))
    desk, other = make_desk(billing=provider), make_desk(billing=provider)
    pay, paid = provider.issue_refund, []

    def pay_and_lose_the_lock(action):
        paid.append(pay(action))
        cut_connections(desk)
        Context().run(other.tick)  # the other process finishes the ticket meanwhile
        return paid[-1]

    provider.issue_refund = pay_and_lose_the_lock
    desk = make_desk(billing=provider)
    with pytest.raises(StorageError):
        say(desk, CHARGED_TWICE)
    desk.tick()
    assert len(paid) == 1
    assert [proposal.status for proposal in desk.ledger.of_ticket("T-1")] == ["done"]
    assert [message.role for message in desk.tickets.messages("T-1")] == ["customer", "desk"]


def test_an_idle_desk_does_not_notice_a_restart(desk):
    desk.import_records(account(doubled=True))
    say(desk, "Hello", "T-0")
    cut_connections(desk)
    assert say(desk, CHARGED_TWICE)["status"] == "resolved"


@pytest.mark.parametrize("style", ["threads", "asyncio"])
def test_more_tickets_at_once_than_connections_all_finish(desk, style):
    customers = [f"C{n}" for n in range(40)]
    for customer in customers:
        desk.import_records(account(customer, doubled=True))
    inputs, configs = [letter(CHARGED_TWICE, customer=each) for each in customers], [ticket(c) for c in customers]
    if style == "threads":
        outputs = at_once(*(lambda each=each: say(desk, CHARGED_TWICE, each, each) for each in customers))
    else:
        outputs = asyncio.run(desk.graph.abatch(inputs, configs))
    assert [output["status"] for output in outputs] == ["resolved"] * 40
    assert all(refunds(desk, each) == [(f"PP-{each}-2", "49.00")] for each in customers)
