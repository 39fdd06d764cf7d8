import pytest

MARCH = {"id": "s1", "customer_id": "C1", "plan_id": "small", "status": "active", "unit_amount": "10"}
MARCH |= {"period_start": "2026-03-01", "period_end": "2026-04-01", "cancel_at_period_end": "false"}
APRIL = MARCH | {"period_start": "2026-04-01", "period_end": "2026-05-01"}
ACTIONS = [
    (name, {"subscription_id": "s1", "plan_id": "big", "at_period_end": later})
    for name in ("change_plan", "cancel_subscription")
    for later in (True, False)
]


@pytest.fixture(autouse=True)
def subscribed(books):
    plans = [{"id": name, "amount": amount, "currency": "USD"} for name, amount in [("small", "10"), ("big", "30")]]
    books.load(customers=[{"id": "C1", "balance": "0"}], plans=plans, subscriptions=[MARCH])


@pytest.mark.parametrize(("name", "args"), [*ACTIONS, ("credit_account", {"amount": 500})])
def test_an_old_export_undoes_nothing_unless_vouched_for(books, name, args):
    before = books.rows()
    books.act(name, **args)
    after = books.rows()
    report = books.load(**before)
    assert books.rows() == after != before
    assert "--newer" in report.notes[0]
    books.load(**before, newer=True)
    assert books.rows() == before


@pytest.mark.parametrize(("name", "args"), ACTIONS)
def test_an_export_from_a_later_period_wins_and_stays(books, name, args):
    books.act(name, **args)
    books.load(subscriptions=[APRIL])
    books.load(subscriptions=[MARCH])
    row = books.rows("subscriptions")[0]
    assert (row["plan_id"], row["status"], row["cancel_at_period_end"]) == ("small", "active", "false")
    assert row["period_start"].startswith("2026-04-01")


def test_other_columns_still_update_beside_a_kept_change(books):
    books.act("change_plan", subscription_id="s1", plan_id="big")
    books.load(subscriptions=[MARCH | {"status": "past_due"}])
    row = books.rows("subscriptions")[0]
    assert (row["plan_id"], row["unit_amount"], row["status"]) == ("big", "30.00", "past_due")


def test_a_scheduled_change_is_over_once_an_export_shows_it(books):
    books.act("change_plan", subscription_id="s1", plan_id="big", at_period_end=True)
    books.load(subscriptions=[APRIL | {"plan_id": "big"}])
    assert books.column("subscriptions", "next_plan_id") == [""]


def test_a_credit_can_be_used_up_by_a_later_invoice(books):
    books.act("credit_account", amount=500)
    invoice = {"id": "i1", "customer_id": "C1", "issued_at": "2026-04-01", "amount": "5", "currency": "USD"}
    books.load(customers=[{"id": "C1", "balance": "0"}], invoices=[invoice])
    assert books.column("customers", "balance") == ["0"]
