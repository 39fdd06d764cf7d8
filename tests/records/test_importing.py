import csv

import pytest
from databases import sqlite_only

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound
from tillkeeper.stores.records.exporting import export_files, export_tables
from tillkeeper.stores.records.importing import import_files
from tillkeeper.stores.records.lacking import lacking

REFUND = {"id": "r1", "charge_id": "ch1", "amount": "5", "currency": "USD"}


def test_values_are_stored_in_one_spelling(books, charge):
    books.load(
        customers=[{"id": "C1", "tier": "Gold ", "region": "eu"}],
        charges=[charge | {"created_at": "2026-03-01T01:00:00+02:00", "last4": "42"}],
    )
    account = books.billing.account("C1")
    assert (account.customer.tier, account.customer.region, account.charges[0].amount) == ("gold", "EU", 5000)
    stored = ["ch1", "C1", "", "2026-02-28T23:00:00+00:00", "50.00", "USD", "succeeded", "false", "", "0042"]
    assert list(books.rows("charges")[0].values()) == stored


def test_an_absent_column_keeps_its_value_and_a_blank_one_forgets_it(books):
    books.load(customers=[{"id": "C1", "tier": "gold", "region": "US", "Last Used": "2026-01-01", "seats": "4"}])
    report = books.load(customers=[{"id": "C1", "region": "", "seats": ""}])
    row = books.rows("customers")[0]
    assert (row["tier"], row["region"], row["last_used"], row["seats"]) == ("gold", "", "2026-01-01", "")
    assert report.tables["customers"].updated == 1


def test_importing_again_changes_nothing(books, charge):
    books.load(charges=[charge, charge], refunds=[REFUND])
    report = books.load(charges=[charge], refunds=[REFUND])
    assert [(c.added, c.updated, c.unchanged) for c in report.tables.values()] == [(0, 0, 1)] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": "-5"}, 'row 2, column "amount": "-5" is negative'),
        ({"amount": "5.001"}, "too many decimals"),
        ({"amount": "€5"}, "not an amount in USD"),
        ({"amount": ""}, 'column "amount": it is blank'),
        ({"currency": "dollars"}, "not a currency code"),
        ({"status": "maybe"}, "not one of succeeded, pending, failed"),
        ({"created_at": "March 2026"}, "not a date"),
        ({"created_at": "2026-02-30"}, "not a date"),
        ({"customer_id": "1.2E+15"}, "a spreadsheet has rounded"),
        ({"failure_reason": "a\0b"}, "not text"),
        ({"id": "ch1", "amount": "51"}, 'ch1 has "51.00" here, but "50.00" in charges, row 1'),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_stored(books, charge, change, message):
    with pytest.raises(InvalidInput, match=message):
        books.load(customers=[{"id": "C1"}], charges=[charge, charge | {"id": "ch2"} | change])
    assert not any(books.rows().values())


def test_an_unknown_table_is_refused(books):
    with pytest.raises(InvalidInput, match='did you mean "charges"'):
        books.load(charge=[])


def test_a_refund_follows_its_charge_whenever_that_comes(books, charge):
    books.load(customers=[{"id": "C1"}, {"id": "C2"}], refunds=[REFUND])
    books.load(charges=[charge])
    assert len(books.billing.account("C1").refunds) == 1
    books.load(charges=[{"id": "ch1", "customer_id": "C2"}])
    assert [len(books.billing.account(name).refunds) for name in ("C1", "C2")] == [0, 1]


@pytest.mark.parametrize("order", [1, -1])
def test_a_refund_in_another_currency_is_refused_in_either_order(books, charge, order):
    first, second = [{"charges": [charge]}, {"refunds": [REFUND | {"currency": "EUR"}]}][::order]
    books.load(**first)
    with pytest.raises(InvalidInput, match="r1 is in EUR, but its charge ch1 is in USD"):
        books.load(**second)


@pytest.mark.parametrize("order", [1, -1])
def test_a_price_must_fit_its_plans_currency_in_either_order(books, order):
    subscription = {"id": "s1", "customer_id": "C1", "plan_id": "p", "unit_amount": "9.50"}
    first, second = [{"subscriptions": [subscription]}, {"plans": [{"id": "p", "currency": "JPY"}]}][::order]
    books.load(**first)
    with pytest.raises(InvalidInput, match="too many decimals"):
        books.load(**second)


def test_one_customers_export_has_all_plans_and_nobody_else(books, charge):
    books.load(customers=[{"id": "C1"}, {"id": "C2"}], plans=[{"id": "p"}], charges=[charge], refunds=[REFUND])
    assert [len(rows) for rows in export_tables(books.db, "C1").values()] == [1, 1, 0, 0, 1, 1, 0]
    assert [len(rows) for rows in export_tables(books.db, "C2").values()] == [1, 1, 0, 0, 0, 0, 0]
    with pytest.raises(NotFound, match='no customer "C3"'):
        export_tables(books.db, "C3")


def test_exported_files_hold_no_formula_and_import_back_unchanged(books, other, charge, tmp_path):
    notes = ["=1+1", "'=1+1", "+44 20", "@home", "-x", "'tis", 'a "b",\nc; Zoë']
    customers = [{"id": f"C{n}", "note": note, "balance": "-1.50", "=sum": note} for n, note in enumerate(notes)]
    dinars = charge | {"id": "ch2", "amount": "1.250", "currency": "KWD"}
    books.load(customers=customers, charges=[charge | {"amount_refunded": "20"}, dinars], refunds=[REFUND])
    export_files(books.db, tmp_path / "out")
    assert ",'=1+1,-1.50,'=1+1" in (tmp_path / "out/customers.csv").read_text(encoding="utf-8")
    import_files(other.db, [tmp_path / "out"])
    assert other.rows() == books.rows()
    assert other.column("customers", "note") == notes


def test_an_export_replaces_files_only_when_told_to(books, tmp_path):
    (tmp_path / "orders.csv").write_text("mine")
    with pytest.raises(Conflict, match="--overwrite"):
        export_files(books.db, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*.csv")] == [("orders.csv", "mine")]
    assert len(export_files(books.db, tmp_path, overwrite=True)) == 7


def test_it_says_which_needed_facts_the_records_lack(books, charge):
    customers = [{"id": "C1", "region": "US", "seats": "3"}, {"id": "C2"}]
    books.load(customers=customers, charges=[charge, charge | {"id": "ch2", "customer_id": "C3"}])
    needed = {"customer.region", "customer.seats", "charge.disputed", "charge.age_days", "subscription.last_used"}
    assert [str(lack) for lack in lacking(books.db, needed)] == [
        "customer.region: 1 of 2 customers have no region",
        "customer.seats: 1 of 2 customers have no seats",
        "customer.region, customer.seats: the customer_id of 1 charges is not among the customers",
        "subscription.last_used: there are no subscriptions",
    ]


@sqlite_only
def test_a_large_import_leaves_the_indexes_whether_it_fails_or_not(books, charge, monkeypatch):
    monkeypatch.setattr("tillkeeper.stores.records.bulk.LARGE", 1)
    sql = "SELECT sql FROM sqlite_master ORDER BY name"
    schema = books.db.query(sql)
    with pytest.raises(InvalidInput):
        books.load(charges=[charge | {"amount": ""}])
    assert books.db.query(sql) == schema
    books.load(charges=[charge])
    assert (books.db.query(sql), books.column("charges", "id")) == (schema, ["ch1"])


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_of_an_export_is_a_formula_wherever_a_spreadsheet_splits_it(books, other, tmp_path, separator):
    notes = [
        "hello;=1+1;x",
        "a\t@b\tc",
        "a,\n=1+1",
        "a\r\n- b",
        'a;"=1+1";',
        "a; +1;;-2",
        "=1;=2",
        "a;'=1",
        "a;\u0374=1",
    ]
    books.load(customers=[{"id": f"C{n}", "note": note} for n, note in enumerate(notes)])
    export_files(books.db, tmp_path / "out")
    with (tmp_path / "out/customers.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell.lstrip(' "') for row in csv.reader(file, delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []
    import_files(other.db, [tmp_path / "out"])
    assert other.rows() == books.rows()


def test_an_export_of_the_first_release_imports_back_unchanged(books):
    books.load_file("id,note\r\nC1,'=1;=2\r\nC2,a;'=1\r\nC3,''=1;''+2\r\n", "customers.csv")
    assert books.column("customers", "note") == ["=1;=2", "a;'=1", "'=1;''+2"]
