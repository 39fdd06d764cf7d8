import csv
from datetime import UTC, datetime

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, account, ago
from handbooks import run

from tillkeeper.apps.evaluation import read_tickets, replay
from tillkeeper.apps.evaluation.past_tickets import PastTicket
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.embedded_billing import EmbeddedBilling

REFUND = {"id": "R1", "charge_id": "PP-C1-1", "amount": "49.00", "currency": "USD", "status": "succeeded"}


def past(text, days_ago, **more):
    return PastTicket("1", text, **{"customer": "C1", "at": datetime.fromisoformat(ago(days_ago, 10))} | more)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_tickets(tmp_path / "t.csv", **options)

    return read


def test_a_ticket_is_judged_on_its_own_day(desk):
    desk.import_records(account(age=60))
    report = replay(desk, [past(WANTS_REFUND, 46), past(WANTS_REFUND, 45)])
    assert [each.outcome for each in report] == ["acted", "declined"]


def test_what_staff_did_afterwards_is_taken_back(desk):
    records = account(age=60, status="canceled", ended_at=ago(54), canceled_at=ago(54))
    desk.import_records(records | {"refunds": [REFUND | {"created_at": ago(54), "reason": "requested_by_customer"}]})
    before, after = replay(desk, [past(WANTS_REFUND, 55), past(WANTS_REFUND, 53)])
    assert [action.name for action in before.actions] == ["issue_refund", "cancel_subscription"]
    assert after.outcome == "answered" and "already been refunded" in after.replies[0]


def test_with_only_a_day_that_days_charge_is_seen_and_that_days_refund_is_not(desk, read):
    back = REFUND | {"charge_id": "PP-C1-2", "created_at": ago(5, 90)}
    desk.import_records(account(age=5, doubled=True) | {"refunds": [back]})
    (found,) = replay(desk, read(f"date,customer,message\n2026-10-15,C1,{CHARGED_TWICE}\n"))
    assert [action.charge_id for action in found.actions] == ["PP-C1-2"]


def test_a_renewed_subscription_is_worked_back_and_the_guess_is_said(desk):
    records = account(age=70, period_start="2026-10-11", period_end="2026-11-11")
    desk.import_records(records)
    (found,) = replay(desk, [past(WANTS_TO_CANCEL, 60)])
    assert "until 11 September 2026" in found.replies[-1] and "has renewed since" in found.caveats[0]


def test_two_tickets_about_one_charge_count_its_money_once(desk):
    desk.import_records(account(age=9, doubled=True))
    report = replay(desk, [past(CHARGED_TWICE, 8), past(CHARGED_TWICE, 7)])
    assert report.money() == {("USD", "issue_refund", "acted"): 4900}


def test_a_real_billing_system_is_only_read(make_desk, monkeypatch):
    desk = make_desk()
    desk.import_records(account(age=9, doubled=True))
    writes = []
    for name in ("issue_refund", "credit_account", "change_plan", "cancel_subscription"):
        monkeypatch.setattr(EmbeddedBilling, name, lambda _, action: writes.append(action))
    report = replay(desk, [past(CHARGED_TWICE, 8), past(WANTS_TO_CANCEL, 8)])
    assert ([each.outcome for each in report], writes) == (["acted", "acted"], [])


def test_the_command_reports_every_ticket_and_changes_nothing(desk, tmp_path):
    desk.import_records(account(age=9, doubled=True, plan="business"))
    rows = [
        "Ticket ID;Created At;Requester Email;Subject;Description",
        f"1;13.10.2026 09:30;Accounts <C1@example.com>;;{CHARGED_TWICE}",
        "1;14.10.2026 09:30;c1@example.com;;Thanks",
        "2;15.10.2026 09:30;stranger@example.com;;Which payment methods do you accept?",
        "3;16.10.2026 09:30;stranger@example.com;;=I want to speak to a person",
        "4;17.10.2026 09:30;c1@example.com;;",
    ]
    (tmp_path / "t.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    before = desk.export_records()
    result = run("eval", "--desk", desk.path, tmp_path / "t.csv", "--out", tmp_path / "out.csv")
    assert "settled 1 of 4 tickets" in result.output and "199.00" in result.output
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        found = list(csv.DictReader(file))
    assert [row["outcome"] for row in found] == ["approval", "answered", "handed_off", "unread"]
    assert found[2]["message"].startswith("'=")
    assert (desk.export_records(), desk.db.query("SELECT id FROM tickets")) == (before, [])


def test_a_date_with_two_readings_is_refused_unless_the_file_or_an_option_settles_it(read):
    with pytest.raises(InvalidInput, match=r'row 2, column "date": .*--dates'):
        read("date,message\n03/04/2026,Hello\n")
    april = datetime(2026, 4, 3, tzinfo=UTC)
    assert read("date,message\n03/04/2026,Hello\n", dates="dmy")[0].at == april
    assert read("date,message\n03/04/2026,Hello\n23/04/2026,Hello\n")[0].at == april


def test_one_id_with_two_customers_is_two_tickets(read):
    assert len(read("id,customer,message\n1,A,Hello\n1,B,Hello\n1,B,Anyone?\n")) == 2


def test_a_file_without_messages_is_refused(read):
    with pytest.raises(InvalidInput, match='needs a column named "message"; it has id, amount'):
        read("id,amount\n1,2\n")


@pytest.mark.parametrize(
    ("written", "zone", "day_only"),
    [
        ("2026-06-03", "America/New_York", True),
        ("2026-06-03 00:00:00", "UTC", True),
        ("2026-06-03 20:00", "America/New_York", False),
        ("2026-06-03T20:00:00-04:00", "UTC", False),
        ("2026-06-03 00:01", "UTC", False),
    ],
)
def test_an_evening_that_is_midnight_in_utc_is_not_a_bare_date(read, written, zone, day_only):
    assert read(f"date,message\n{written},Hello\n", timezone=zone)[0].day_only is day_only


def test_one_enormous_message_is_unread_and_the_rest_are_played(desk, read):
    desk.import_records(account(doubled=True))
    tickets = read(f'customer,message\nC1,"{"words, " * 20_000}"\nC1,{CHARGED_TWICE}\n')
    assert [each.outcome for each in replay(desk, tickets)] == ["unread", "acted"]
