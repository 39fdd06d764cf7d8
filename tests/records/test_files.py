import json
from datetime import date

import pytest
from openpyxl import Workbook

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.records.importing import import_files

HEADER = "id,customer_id,created_at,amount,currency"
CLEAN = f"{HEADER}\nch1,C1,2026-03-04,1249.50,EUR\nch2,Zoë,2026-03-25,7.00,EUR\n"


def charges(*rows):
    lines = [f'ch{n},C1,"{at}","{amount}",{currency}\n' for n, (at, amount, currency) in enumerate(rows)]
    return f"{HEADER}\n{''.join(lines)}"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", ").replace("\n", ",\n\n"),
        f"Payments, March; final\n\n{CLEAN},,,,\nTotal,,,1256.50,\n",
        "sep=;\nID;Customer ID;Created At;AMOUNT;Currency\nch1;C1;04.03.2026;1.249,50 €;eur\nch2;Zoë;25.3.26;7;eur",
        f'{HEADER}\nch1,C1,3/4/2026,"1,249.5",EUR\nch2,Zoë,3/25/2026 12:00 AM,7,EUR\n',
        f'{HEADER}\nch1,C1,4 March 2026,1 249.50,EUR\nch2,Zoë,"Mar 25, 2026",7.0,EUR\n',
        f"{HEADER}\nch1,C1,46085,1.2495E+03,EUR\nch2,Zoë,1774396800,7,EUR\n",
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(books, other, text):
    books.load_file(text, "download (2).CSV")
    other.load_file(CLEAN)
    assert books.rows() == other.rows()
    assert books.column("charges", "amount") == ["1249.50", "7.00"]


def test_an_ambiguous_date_is_named_until_an_option_settles_it(books):
    text = charges(("03/04/2026 00:30", "5", "USD"))
    with pytest.raises(InvalidInput, match=r'charges.csv, row 2, column "created_at": .* --dates'):
        books.load_file(text)
    books.load_file(text, dates="dmy", timezone="Europe/Paris")
    assert books.column("charges", "created_at") == ["2026-04-02T22:30:00+00:00"]


def test_an_ambiguous_amount_is_settled_by_the_file_its_currency_or_an_option(books):
    day = "2026-03-04"
    with pytest.raises(InvalidInput, match=r'row 2, column "amount": .* --decimal'):
        books.load_file(charges((day, "1.000", "EUR")))
    for rows, options, expected in [
        ([(day, "1.000", "EUR")], {"decimal": "point"}, "1.00"),
        ([(day, "7,400", "JPY")], {}, "7400"),
        ([(day, "1.000", "EUR"), (day, "2,50", "EUR")], {}, "1000.00"),
    ]:
        books.load_file(charges(*rows), **options)
        assert books.column("charges", "amount")[0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n", "no header"),
        (CLEAN + "ch3,C1,2026-03-04,1,50,EUR\n", "row 4: it has more values"),
        (CLEAN + "ch3,C1,2026-03-04,1", "row 4: the file ends in the middle"),
        (CLEAN + 'ch3,"C1,2026-03-04,1,EUR\n', "row 4: .* quotation marks"),
        ("Created date (UTC);Amount;Currency\n2026-03-04;1,50;eur\n", 'no column "id"'),
    ],
)
def test_a_broken_file_is_named_and_the_good_one_beside_it_is_not_stored(books, tmp_path, text, message):
    (tmp_path / "customers.csv").write_text("id\nC1\n")
    (tmp_path / "charges.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InvalidInput, match=message):
        import_files(books.db, [tmp_path / "customers.csv", tmp_path / "charges.csv"])
    assert not any(books.rows().values())


def test_another_encoding_is_read_once_it_is_named(books):
    books.load_file(CLEAN, encoding="cp1252")
    assert books.column("charges", "customer_id") == ["C1", "Zoë"]
    with pytest.raises(InvalidInput, match="--encoding cp1252"):
        import_files(books.db, [books.folder / "charges.csv"])


def test_a_workbook_has_a_table_a_sheet(books, tmp_path):
    book = Workbook()
    book.active.append(["Prepared for the support team"])
    sheet = book.create_sheet("Payments")
    for row in [[], [None, "March"], [None, *HEADER.split(",")], [None, 1001, 7, date(2026, 3, 4), 0.1 + 0.2, "USD"]]:
        sheet.append(row)
    book.save(tmp_path / "books.xlsx")
    report = import_files(books.db, [tmp_path / "books.xlsx"])
    assert list(books.rows("charges")[0].values())[:5] == ["1001", "7", "", "2026-03-04T00:00:00+00:00", "0.30"]
    assert "Sheets skipped" in report.notes[0]
    sheet["E4"] = "lots"
    book.save(tmp_path / "books.xlsx")
    with pytest.raises(InvalidInput, match='sheet "Payments", row 4, column "amount"'):
        import_files(books.db, [tmp_path / "books.xlsx"])


def test_json_lines_may_hold_numbers_flags_and_nulls(books, charge):
    books.load_file(json.dumps(charge | {"amount": 49.9, "disputed": True, "invoice_id": None}) + "\n\n", "x.jsonl")
    row = books.rows("charges")[0]
    assert (row["amount"], row["disputed"], row["invoice_id"]) == ("49.90", "true", "")


PAYMENTS = """id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Status,Customer ID,Customer Email,\
Dispute Status,team (metadata)
ch_1,2026-03-01 09:00,"1,000.00",250.00,usd,true,Paid,cus_1,a@example.com,,red
ch_2,2026-03-02 09:00,10.00,0.00,usd,TRUE,Paid,cus_1,a@example.com,won,
ch_3,2026-03-03 09:00,10.00,0.00,usd,false,Paid,cus_1,a@example.com,,
ch_4,2026-03-04 09:00,10.00,10.00,usd,false,Canceled,cus_1,a@example.com,,
ch_5,2026-03-05 09:00,10.00,0.00,usd,true,Paid,,,,
,2026-03-06 09:00,10.00,,usd,,requires_payment_method,cus_1,,,
"""
SUBSCRIPTIONS = """id,Customer ID,Plan,Product,Quantity,Currency,Interval,Amount,Status,Current Period End (UTC)
sub_1,cus_1,price_1,Pro,3,usd,month,12.00,active,2026-04-01 09:00
sub_2,cus_1,price_1,Pro,1,usd,month,12.00,active,2026-04-01 09:00
sub_2,cus_1,price_2,Storage,1,usd,month,2.00,active,2026-04-01 09:00
"""


def test_stripes_payments_alone_give_charges_refunds_and_customers(books):
    report = books.load_file(PAYMENTS, "unified.csv")
    account = books.billing.account("cus_1")
    assert [(c.status, c.disputed, account.refunded(c)) for c in account.charges] == [
        ("succeeded", False, 25000),
        ("succeeded", True, 0),
        ("pending", False, 0),
        ("failed", False, 0),
    ]
    assert (account.customer.email, account.charges[0].extra["team"]) == ("a@example.com", "red")
    assert len(report.notes) == 2


def test_stripes_subscriptions_give_the_plans_but_overrule_none(books):
    books.load(plans=[{"id": "price_2", "name": "Extra storage"}])
    books.load_file(SUBSCRIPTIONS, "export.csv")
    account = books.billing.account("cus_1")
    assert [(p.name, p.amount, p.interval) for p in account.plans] == [
        ("Pro", 1200, "month"),
        ("Extra storage", 200, "month"),
    ]
    assert [(s.plan_id, s.quantity, s.unit_amount) for s in account.subscriptions] == [
        ("price_1", 3, 1200),
        (None, None, None),
    ]


def test_stripes_invoices_and_customers_fill_in_the_rest(books):
    books.load_file(PAYMENTS, "payments.csv")
    books.load_file(
        "id,Amount Due,Charge,Currency,Customer,Date (UTC),Total\nin_1,0,ch_1,usd,cus_1,2026-03-01,9\n", "a"
    )
    books.load_file(
        "id,Name,Created (UTC),Delinquent,Balance,tier (metadata)\ncus_1,Ada,2026-01-01,false,-5,Gold\n", "b"
    )
    account = books.billing.account("cus_1")
    assert (account.charges[0].invoice_id, account.invoices[0].amount) == ("in_1", 900)
    assert (account.customer.name, account.customer.tier, account.customer.balance) == ("Ada", "gold", None)


def test_a_quantity_follows_the_files_decimal_mark_and_is_whole(books):
    books.load_file("id;customer_id;quantity;unit_amount\ns1;C1;1.200;9,50\n", "subscriptions.csv")
    assert books.column("subscriptions", "quantity") == ["1200"]
    with pytest.raises(InvalidInput, match="not a quantity"):
        books.load_file("id;customer_id;quantity;unit_amount\ns1;C1;1.200;9.50\n", "subscriptions.csv")


def test_a_file_named_for_another_table_is_refused_until_the_table_is_given(books):
    with pytest.raises(InvalidInput, match="named for customers, but has the columns of charges"):
        books.load_file(PAYMENTS, "customers.csv")
    assert books.load_file(PAYMENTS, "customers.csv", table="charges").tables["charges"].added == 4


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("202603310900", "2026-03-31T07:00:00"),
        ("202603310900.0", "2026-03-31T07:00:00"),
        ("20260331090015", "2026-03-31T07:00:15"),
        ("202603310000", "2026-03-30T22:00:00"),
        ("20260331T000000", "2026-03-30T22:00:00"),
        ("31 March 2026 12am", "2026-03-30T22:00:00"),
        ("20260331", "2026-03-31T00:00:00"),
        ("1774947600", "2026-03-31T09:00:00"),
        ("1774947600000", "2026-03-31T09:00:00"),
    ],
)
def test_a_compact_time_is_told_from_unix_time_and_is_in_the_files_zone(books, written, stored):
    books.load_file(charges((written, "5", "USD")), timezone="Europe/Paris")
    assert books.column("charges", "created_at") == [f"{stored}+00:00"]


@pytest.mark.parametrize("written", ["202613310900", "310320260900", "2026033109"])
def test_digits_that_are_no_certain_time_are_refused(books, written):
    with pytest.raises(InvalidInput, match=f'row 2, column "created_at": "{written}"'):
        books.load_file(charges((written, "5", "USD")))


def test_a_cell_holds_ten_million_characters_and_no_more(books):
    books.load_file(f"id,note\nC1,{'x' * 10_000_000}\n", "customers.csv")
    assert len(books.column("customers", "note")[0]) == 10_000_000
    with pytest.raises(InvalidInput, match=r"row 2: .*shorten that cell"):
        books.load_file(f"id,note\nC1,{'x' * 10_000_001}\n", "customers.csv")
