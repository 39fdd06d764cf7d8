import csv
import io
import json
from datetime import date

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_REFUND, account, say, ticket, verdict
from mishaps import edit, letter, lowered_to

from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import InvalidInput, NotFound

FORMULA = '=HYPERLINK("https://example.com","Zoë")'


@pytest.fixture
def refunded(desk):
    """C1 asked for $199 back, sam lowered it to $50, and C1 agreed."""
    desk.import_records(account(plan="business"))
    desk.graph.invoke(letter(WANTS_REFUND) | {"requester": {"email": "c1@example.com"}}, ticket())
    say(desk, "yes")
    desk.graph.invoke(lowered_to("50", "approve"), ticket())
    say(desk, "yes")
    return desk


def run(desk, *arguments):
    return CliRunner().invoke(main, ["audit", "--desk", str(desk.path), *map(str, arguments)])


def test_an_action_shows_who_asked_the_rule_the_facts_who_approved_and_the_receipt(refunded, clock):
    [proposal] = refunded.ledger.of_ticket("T-1")
    [refund] = refunded.audit.get(proposal.actions[0].id)
    assert (refund.asked_by, refund.requester) == ("customer", {"email": "c1@example.com"})
    assert (refund.action, refund.amount, refund.currency, refund.status) == ("issue_refund", "50.00", "USD", "done")
    assert (refund.approved_by, refund.consented_at) == (["sam"], clock().isoformat())
    assert refund.facts[0]["charge.age_days"] == 3
    assert "#refund-window (version 2026)" in refund.rules[0] and "#approvals" in refund.rules[1]
    assert refund.receipt == refunded.export_records("C1")["refunds"][0]["id"]
    assert [record.action for record in refunded.audit.get(proposal.id)] == ["issue_refund", "cancel_subscription"]


def test_the_policy_text_is_the_one_in_force_then(refunded, make_desk):
    edit(refunded.path / "policies/refunds.md", "within 14 days of the charge on a", "within 2 days of the charge on a")
    text = next(make_desk().audit.records()).policy_text[0]
    assert "within 14 days of the charge" in text and "charge.age_days <= 14" in text


def test_facts_that_moved_during_the_pause_are_shown_beside_the_first_ones(desk):
    desk.import_records(account(plan="business", doubled=True))
    say(desk, CHARGED_TWICE)
    desk.import_records({"customers": account(region="EU")["customers"]})
    desk.graph.invoke(verdict("approve"), ticket())
    [record] = desk.audit.records()
    assert (record.facts[0]["customer.region"], record.facts_rechecked[0]["customer.region"]) == ("US", "EU")
    assert record.consented_at is None


def test_declines_rejections_and_automatic_refunds_are_all_there(desk, clock):
    for name, records, text in [
        ("C1", {"age": 20}, WANTS_REFUND),
        ("C2", {"doubled": True}, CHARGED_TWICE),
        ("C3", {"doubled": True, "plan": "business"}, CHARGED_TWICE),
    ]:
        desk.import_records(account(name, **records))
        say(desk, text, name, name)
        clock.advance(days=1)
    desk.approvals.reject(desk.approvals.list()[0].id, reviewer="kim", message="Fraud.")
    assert [(r.action, r.status, r.approved_by, r.rejected_by, r.note) for r in desk.audit.records()] == [
        (None, "declined", [], None, ""),
        ("issue_refund", "done", [], None, ""),
        ("issue_refund", "rejected", [], "kim", "Rejected by kim. Fraud."),
    ]
    for selection in (
        {"customer_id": "C2"},
        {"ticket_id": "C2"},
        dict.fromkeys(("since", "until"), date(2026, 10, 21)),
    ):
        assert [record.customer_id for record in desk.audit.records(**selection)] == ["C2"]


def test_the_switch_is_in_the_log(desk):
    desk.automation.stop("sam")
    assert [(event.event, event.actor) for event in desk.audit.events()] == [("automation_stopped", "sam")]


def test_the_export_goes_on_from_page_to_page(refunded, monkeypatch):
    say(refunded, WANTS_REFUND, "T-2")
    whole = list(refunded.audit.records()), list(refunded.audit.events())
    monkeypatch.setattr("tillkeeper.stores.audit.PAGE", 1)
    assert (list(refunded.audit.records()), list(refunded.audit.events())) == whole and len(whole[0]) == 3


def test_text_stays_text_in_a_spreadsheet_and_is_exact_in_json_lines(desk, tmp_path):
    desk.import_records(account())
    args = {"charge_id": "PP-C1-1", "amount": "5"}
    proposal = desk.approvals.propose("C1", "issue_refund", args, by="sam", reason=FORMULA, ticket_id="+1")
    desk.approvals.approve(proposal.id, reviewer="@kim")
    for name in ("a.csv", "a.jsonl"):
        assert run(desk, "-o", tmp_path / name).output.endswith("1 row\n")
    [row] = csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text("utf-8-sig")))
    assert (row["reason"], row["approved_by"], row["ticket_id"]) == (f"'{FORMULA}", "'@kim", "'+1")
    assert (row["asked_by"], row["amount"], json.loads(row["facts"])[0]["charge.id"]) == (
        "staff:sam",
        "5.00",
        "PP-C1-1",
    )
    line = json.loads((tmp_path / "a.jsonl").read_text())
    assert (line["reason"], line["approved_by"], line["events"][-1]["event"]) == (FORMULA, ["@kim"], "done")


def test_the_audit_holds_none_of_the_customers_words(refunded):
    assert "refund-window" in (everything := run(refunded).output) and WANTS_REFUND not in everything


@pytest.mark.parametrize("change", ["UPDATE {} SET {} = 'x'", "DELETE FROM {}"])
def test_the_database_refuses_to_edit_or_delete_the_audit(refunded, change):
    for table, column in [("audit", "actor"), ("decisions", "body"), ("wordings", "wording")]:
        with pytest.raises(Exception, match="append-only"):
            refunded.db.execute(change.format(table, column))


def test_the_command_explains_an_action_even_while_the_policy_is_broken(refunded):
    action_id = next(refunded.audit.records()).action_id
    edit(refunded.path / "policies/refunds.md", "charge.age_days", "charge.nonsense")
    shown = run(refunded, action_id).output
    assert all(part in shown for part in ('amount="50.00"', "sam", f"re_{action_id}", "charge.age_days <= 14"))


def test_bad_requests_are_refused_and_leave_no_file(refunded, tmp_path):
    for unknown in ("nothing", "", f"{next(refunded.audit.records()).proposal_id}-7"):
        with pytest.raises(NotFound):
            refunded.audit.get(unknown)
    with pytest.raises(InvalidInput, match="xml"):
        refunded.audit.export(io.StringIO(), "xml")
    file = tmp_path / "a.csv"
    assert "is after" in run(refunded, "--since", "2026-02-02", "--until", "2026-02-01", "-o", file).output
    assert not file.exists()
    file.write_text("mine")
    assert "never overwrites" in run(refunded, "-o", file).output and file.read_text() == "mine"
