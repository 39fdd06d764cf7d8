from itertools import permutations

import pytest

from tillkeeper.domain.errors import InvalidInput


@pytest.fixture(autouse=True)
def paid(books, charge):
    books.load(customers=[{"id": "C1"}], charges=[charge])


def refunded(books):
    account = books.billing.account("C1")
    return account.refunded(account.charges[0]) / 100


def total(books, amount, at=""):
    books.load(charges=[{"id": "ch1", "Amount Refunded": str(amount), "Refunded date (UTC)": at}])


def by_id(books, name, amount, at="2026-03-10 11:50", **options):
    row = {"id": name, "charge_id": "ch1", "amount": str(amount), "created_at": at, "status": "succeeded"}
    books.load(refunds=[row | {"reason": "other"}], **options)


def by_desk(books, amount):
    return books.act("issue_refund", charge_id="ch1", amount=amount * 100, reason="duplicate")


def test_a_total_counts_once_and_an_older_one_never_lowers_it(books):
    for amount, expected in [(10, 10), (10, 10), (25, 25), (10, 25), (0, 25)]:
        total(books, amount)
        assert refunded(books) == expected


def test_an_old_total_does_not_swallow_the_desks_later_refund(books):
    total(books, 10)
    by_desk(books, 10)
    total(books, 10)
    assert refunded(books) == 20


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_two_refunds_count_once_each_in_whatever_order_the_exports_come(books, order):
    by_desk(books, 10)
    steps = [
        lambda: total(books, 10, "2026-03-02 08:00"),
        lambda: total(books, 20, "2026-03-10 11:50"),
        lambda: by_id(books, "early", 10, "2026-03-02 08:00:30"),
        lambda: by_id(books, "desks", 10),
    ]
    for step in order * 2:
        steps[step]()
    assert (refunded(books), books.column("refunds", "id")) == (20, ["desks", "early"])


def test_a_refund_made_after_the_total_adds_to_it(books):
    total(books, 10, "2026-03-02 08:00")
    by_id(books, "later", 10, "2026-03-03 08:00")
    assert refunded(books) == 20


def test_the_providers_id_replaces_the_desks_and_keeps_its_reason(books):
    action = by_desk(books, 10)
    earlier = books.rows()
    for _ in range(2):
        by_id(books, "re_provider", 10)
        books.load(**earlier)
    assert [(row["id"], row["reason"]) for row in books.rows("refunds")] == [("re_provider", "duplicate")]
    assert books.billing.find_receipt(action).reference == "re_provider"
    by_id(books, "re_second", 10)
    assert refunded(books) == 20


@pytest.mark.parametrize(
    ("amount", "at", "expected"), [(10, "2026-03-17 12:00", 10), (10, "2026-03-17 12:01", 20), (11, "2026-03-10", 21)]
)
def test_another_amount_or_another_week_is_another_refund(books, amount, at, expected):
    by_desk(books, 10)
    by_id(books, "re_provider", amount, at)
    assert refunded(books) == expected


def test_a_full_refund_is_the_same_one_however_late(books):
    by_desk(books, 50)
    by_id(books, "re_provider", 50, "2026-05-01")
    assert refunded(books) == 50


def test_in_the_sandbox_a_new_id_is_a_new_refund(books):
    by_desk(books, 10)
    by_id(books, "re_outside", 10, sandbox=True)
    assert refunded(books) == 20


def test_our_own_old_export_does_not_bring_back_an_explained_total(books):
    total(books, 30)
    earlier = books.rows()
    for name, amount in [("first", 20), ("second", 10)]:
        by_id(books, name, amount)
        books.load(**earlier)
        assert refunded(books) == 30


def test_a_total_above_the_charge_is_refused(books):
    with pytest.raises(InvalidInput, match='column "Amount Refunded": it is more than the charge'):
        total(books, 51)
