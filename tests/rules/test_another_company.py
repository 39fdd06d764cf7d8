"""Fernway, an invented company whose rules are nothing like the sample's, on the same code."""

import shutil
from pathlib import Path

import pytest
from company import WANTS_REFUND, WANTS_TO_CANCEL, account, ago, refunds, said, say, subscription, ticket
from handbooks import draft_of, edit, run

from tillkeeper.apps.backtest import backtest
from tillkeeper.domain.checks.handbook import check

MONTHLY = range(10, 900, 30)  # more charges than the desk reads at first


@pytest.fixture
def desk(make_desk):
    desk = make_desk(blank=True)
    shutil.copytree(Path(__file__).with_name("fernway"), desk.path / "policies", dirs_exist_ok=True)
    return desk


def subscribe(desk, ages, last_used=1, plan="team"):
    records = account(plan=plan, age=ages[0], last_used="" if last_used is None else ago(last_used))
    for number, age in enumerate(ages[1:], 2):
        records["invoices"].append(records["invoices"][0] | {"id": f"INV-{number}", "issued_at": ago(age)})
        paid = {"id": f"PP-C1-{number}", "invoice_id": f"INV-{number}", "created_at": ago(age)}
        records["charges"].append(records["charges"][0] | paid)
    desk.import_records(records)


def write_as(desk, address, text):
    given = {"customer_id": "C1", "requester": {"email": address}, "messages": [("user", text)]}
    return desk.graph.invoke(given, ticket())


def test_its_handbook_passes_the_check(desk):
    assert check(desk.policy.rulebook) == []


def test_cancelling_a_yearly_plan_refunds_the_whole_months_left_at_once(desk):
    subscribe(desk, [100], plan="team-yearly")
    quote = write_as(desk, "C1@Example.com", WANTS_TO_CANCEL)
    assert "I can refund $326.67 for your 12 July 2026 charge (PP-C1-1) and end your Team subscription today" in said(
        quote
    )
    assert refunds(desk) == []
    done = say(desk, "yes")
    assert "refunded $326.67" in said(done) and "has now ended" in said(done)
    assert done["citations"] == [{"document": "leaving", "version": "4", "section": "cancelling"}]
    assert (refunds(desk), subscription(desk)["status"]) == ([("PP-C1-1", "326.67")], "canceled")


def test_with_no_whole_month_left_it_only_cancels(desk):
    subscribe(desk, [350], plan="team-yearly")
    assert "refund" not in said(write_as(desk, "c1@example.com", WANTS_TO_CANCEL))
    say(desk, "yes")
    assert (refunds(desk), subscription(desk)["status"]) == ([], "canceled")


def test_its_own_limit_sends_a_large_refund_for_approval(desk):
    subscribe(desk, [10], plan="team-yearly")
    write_as(desk, "c1@example.com", WANTS_TO_CANCEL)
    assert say(desk, "yes")["status"] == "waiting_approval"


def test_only_the_holder_can_cancel(desk):
    subscribe(desk, [10])
    assert "Only the account's holder can cancel it" in said(write_as(desk, "intern@example.com", WANTS_TO_CANCEL))
    assert say(desk, WANTS_TO_CANCEL, "T-2")["status"] == "handed_off"  # nobody said who is asking
    assert subscription(desk)["status"] == "active"


def test_somebody_else_cannot_accept_the_holders_quote(desk):
    subscribe(desk, [10])
    write_as(desk, "c1@example.com", WANTS_TO_CANCEL)
    write_as(desk, "intern@example.com", "yes")
    assert subscription(desk)["status"] == "active"


@pytest.mark.parametrize(("last_used", "months"), [(11, 1), (70, 2), (71, 3), (500, 4)])
def test_the_unused_months_are_refunded_together_up_to_the_limit(desk, last_used, months):
    subscribe(desk, MONTHLY, last_used)
    quote = say(desk, WANTS_REFUND)
    assert said(quote).count("$49.00") == months and "You last used Fernway on" in said(quote)
    assert say(desk, "yes")["status"] == "resolved"
    say(desk, WANTS_REFUND, "T-2")
    assert refunds(desk) == [(f"PP-C1-{n}", "49.00") for n in range(1, months + 1)]
    assert subscription(desk)["status"] == "canceled"


def test_a_disputed_month_is_left_out_of_the_others(desk):
    subscribe(desk, MONTHLY, 71)
    desk.import_records({"charges": [{"id": "PP-C1-2", "disputed": "true"}]})
    say(desk, WANTS_REFUND)
    say(desk, "yes")
    assert [charge for charge, _ in refunds(desk)] == ["PP-C1-1", "PP-C1-3"]


def test_a_customer_who_used_it_is_told_when(desk):
    subscribe(desk, MONTHLY, 2)
    out = say(desk, WANTS_REFUND)
    assert "I can't refund the $49.00 charge" in said(out) and "you last did on 18 October 2026" in said(out)


@pytest.mark.parametrize("written", ["18.10.2026", "10/18/2026 9:00 AM", "18 Oct 2026"])
def test_its_own_fact_is_imported_as_a_spreadsheet_saves_it(desk, tmp_path, written):
    subscribe(desk, MONTHLY, None)
    (tmp_path / "subscriptions.csv").write_text(f"id,Last Used\nsub_C1,{written}\n")
    assert run("import", "--desk", desk.path, tmp_path / "subscriptions.csv").exit_code == 0
    assert "you last did on 18 October 2026" in said(say(desk, WANTS_REFUND))


def test_its_own_fact_is_refused_when_it_has_two_readings(desk, tmp_path):
    (tmp_path / "subscriptions.csv").write_text("id,Last Used\nsub_C1,03/04/2026\n")
    output = run("import", "--desk", desk.path, tmp_path / "subscriptions.csv").output
    assert 'row 2, column "Last Used"' in output and "--dates" in output


def test_a_blank_last_use_goes_to_a_person(desk):
    subscribe(desk, MONTHLY, None)
    assert say(desk, WANTS_REFUND)["status"] == "handed_off"
    assert "subscription.last_used is unknown" in desk.handoffs.list()[0].reason


@pytest.mark.parametrize(("ages", "paid"), [([20], 1), ([21], 0), ([5, 19], 0)])
def test_only_a_first_payment_is_refunded_in_the_first_20_days(desk, ages, paid):
    subscribe(desk, ages)
    say(desk, WANTS_REFUND)
    assert len(refunds(desk)) == paid


@pytest.mark.parametrize(("plan", "credit"), [("team", "12.25"), ("business", "25.00")])
def test_an_outage_is_credited_once(desk, plan, credit):
    subscribe(desk, [10], plan=plan)
    asks = "You were down for hours yesterday. Can I get a credit on my account?"
    assert f"I've added ${credit} of credit to your account. It comes off your next invoice." in said(say(desk, asks))
    say(desk, asks, "T-2")
    assert desk.export_records("C1")["customers"][0]["balance"] == credit


def test_a_backtest_drops_the_months_that_a_draft_would_not_take_in(desk):
    subscribe(desk, MONTHLY, 71)
    say(desk, WANTS_REFUND)
    say(desk, "yes")
    draft = draft_of(desk)
    assert backtest(desk, draft).flips == []
    edit(draft / "leaving.md", "all_charges: true\n", "")
    assert backtest(desk, draft).paid_out() == {"USD": -9800}
