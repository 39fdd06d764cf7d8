import csv
import shutil
from datetime import date

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, account, ago, say
from handbooks import draft_of, edit, page, run, write

from tillkeeper.apps.backtest import backtest
from tillkeeper.apps.backtest.history import cases
from tillkeeper.domain.errors import InvalidInput, PolicyError
from tillkeeper.stores.embedded_billing import EmbeddedBilling

WINDOW = "refunds.md", "charge.age_days <= 14"
LIMIT = "staff/approvals.md", "USD: 100"


def ask(desk, customer="C1", *replies, text=WANTS_REFUND, **records):
    desk.import_records(account(customer, **records))
    for message in (text, *replies):
        say(desk, message, f"T-{customer}", customer)


def window(desk, days):
    return draft_of(desk, *WINDOW, f"charge.age_days <= {days}")


def changes(report):
    return [(flip.customer, flip.change) for flip in report.flips]


def test_the_same_policy_flips_nothing_whatever_came_of_each_decision(desk, clock):
    ask(desk, "paid", "yes")
    ask(desk, "refused", "no")
    ask(desk, "silent", plan="business")
    ask(desk, "late", age=20)
    ask(desk, "twice", CHARGED_TWICE, text=CHARGED_TWICE, doubled=True)
    ask(desk, "leaves", "yes", text=WANTS_TO_CANCEL)
    ask(desk, "blank", tier="")
    for customer in ("rejected", "lowered", "lapsed"):
        ask(desk, customer, text=CHARGED_TWICE, plan="business", doubled=True)
    rejected, lowered, _ = desk.approvals.list()
    desk.approvals.reject(rejected.id, reviewer="sam")
    desk.approvals.approve(lowered.id, reviewer="sam", amount="50.00")
    say(desk, CHARGED_TWICE, "T-again", "rejected")  # the gate refers this one, not a rule
    desk.approvals.propose("late", "issue_refund", {"charge_id": "PP-late-1"}, by="ann", reason="Goodwill")
    clock.advance(days=4)
    desk.tick()
    report = backtest(desk, draft_of(desk))
    assert (report.flips, report.decided) == ([], 11)
    assert report.left_out == {"with nothing left to do": 1, "exceptions to the rules": 1}
    assert {line.rule: (line.before, line.after) for line in report.money} == {
        "refund-window": (4900, 4900),
        "duplicate-charges": (9900, 9900),
    }


def test_a_longer_window_flips_day_21_but_not_day_22_however_long_ago_they_asked(desk, clock):
    ask(desk, "C1", age=21)
    ask(desk, "C2", age=22)
    clock.advance(days=300)
    report = backtest(desk, window(desk, 21))
    assert (changes(report), report.paid_out()) == ([("C1", "decline -> act")], {"USD": 4900})
    assert "charge.age_days is 21" in report.flips[0].why and not report.flips[0].also_today


def test_a_quote_that_was_never_accepted_flips_but_saves_nothing(desk):
    ask(desk, "C1", "yes", age=10)
    ask(desk, "C2", "no", age=10)
    ask(desk, "C3", age=10)
    report = backtest(desk, window(desk, 7))
    assert (len(report.flips), report.paid_out()) == (3, {"USD": -4900})


def test_a_customer_who_asked_three_times_is_paid_once(desk):
    ask(desk, "C1", WANTS_REFUND, WANTS_REFUND, age=20)
    report = backtest(desk, window(desk, 21))
    assert (len(report.flips), report.paid_out()) == (3, {"USD": 4900})


def test_a_refund_that_would_only_have_come_sooner_costs_nothing(desk):
    ask(desk, age=20)
    desk.import_records({"customers": [{"id": "C1", "region": "EU"}]})
    say(desk, WANTS_REFUND, "T-2")
    say(desk, "yes", "T-2")
    report = backtest(desk, window(desk, 21))
    assert (changes(report), report.paid_out()) == ([("C1", "decline -> act"), ("C1", "paid earlier")], {"USD": 0})


def test_a_superseded_decision_counts_only_as_its_successor(desk):
    ask(desk, age=10)
    back = {"id": "R1", "charge_id": "PP-C1-1", "amount": "9.00", "currency": "USD", "created_at": ago(0)}
    desk.import_records({"refunds": [back | {"status": "succeeded", "reason": "goodwill"}]})
    say(desk, "yes", "T-C1")
    say(desk, "yes", "T-C1")
    report = backtest(desk, window(desk, 7))
    assert (len(report.flips), report.paid_out()) == (1, {"USD": -4000})


def test_a_lower_limit_flips_approval_and_no_money(desk):
    ask(desk, "C1", "yes")
    report = backtest(desk, draft_of(desk, *LIMIT, "USD: 48"))
    assert (changes(report), report.paid_out()) == ([("C1", "needs approval")], {"USD": 0})


def test_without_its_review_a_rejected_refund_would_have_been_paid(desk):
    ask(desk, "C1", "yes", plan="business")
    desk.approvals.reject(desk.approvals.list()[0].id, reviewer="sam")
    report = backtest(desk, draft_of(desk, *LIMIT, "USD: 199"))
    assert (changes(report), report.paid_out()) == ([("C1", "no approval")], {"USD": 19900})


def test_approval_is_judged_on_the_facts_that_the_gate_saw(desk):
    ask(desk, plan="team")
    back = {"id": "R1", "charge_id": "old", "amount": "60.00", "currency": "USD", "created_at": ago(0)}
    old = {"id": "old", "customer_id": "C1", "amount": "60.00", "currency": "USD", "created_at": ago(50)}
    desk.import_records({"charges": [old], "refunds": [back | {"status": "succeeded", "reason": "goodwill"}]})
    assert say(desk, "yes", "T-C1")["status"] == "waiting_approval"
    assert backtest(desk, draft_of(desk)).flips == []


def test_no_draft_refunds_a_disputed_charge(desk):
    desk.import_records(account() | {"charges": [account()["charges"][0] | {"disputed": "true"}]})
    say(desk, WANTS_REFUND)
    assert backtest(desk, draft_of(desk, "charges.md", "when: charge.disputed", "when: 'false'")).flips == []


def test_a_price_that_the_billing_system_set_is_no_flip(desk, monkeypatch):
    monkeypatch.setattr(EmbeddedBilling, "preview_plan_change", lambda *_: 13333)
    ask(desk, "C1", "yes", text="Please upgrade us to the Business plan.")
    report = backtest(desk, draft_of(desk))
    assert (report.flips, [line.after for line in report.money]) == ([], [13333])


def test_a_fact_that_was_not_recorded_is_said_and_is_no_flip(desk):
    ask(desk, "C1", "yes")
    rule = "decline: In use.\nwhen: days_since(subscription.last_used) < 3\npriority: 99"
    report = backtest(desk, write(draft_of(desk), use=page(rule, facts="{subscription.last_used: date}")))
    assert (report.flips, report.cannot_tell, report.paid_out()) == ([], {"subscription.last_used": 1}, {"USD": 0})


def test_a_version_that_starts_next_month_is_tested_as_if_in_force(desk):
    ask(desk, age=20)
    draft = draft_of(desk)
    coming = shutil.copy(draft / "refunds.md", draft / "refunds-next.md")
    edit(draft / "refunds.md", "effective_from: 2026-07-01", "effective_from: 2026-07-01\neffective_to: 2026-10-31")
    edit(coming, "2026-07-01", "2026-11-01")
    edit(coming, "14", "21")
    report = backtest(desk, draft)
    assert changes(report) == [("C1", "decline -> act")] and "as it stands on 2026-11-01" in report.notes[0]
    assert backtest(desk, draft, as_of=date(2026, 10, 31)).flips == []


def test_rules_that_the_draft_ends_next_month_are_tested_as_if_gone(desk):
    ask(desk, "C1", "yes")
    draft = draft_of(desk, "refunds.md", "sample: true", "effective_to: 2026-11-30")
    assert changes(backtest(desk, draft)) == [("C1", "act -> hand off")]


def test_a_flip_from_an_earlier_edit_is_marked(desk):
    ask(desk, age=20)
    edit(desk.path / "policies" / WINDOW[0], WINDOW[1], "charge.age_days <= 21")
    assert [flip.also_today for flip in backtest(desk, draft_of(desk)).flips] == [True]


def test_a_broken_or_empty_draft_is_refused(desk, tmp_path):
    with pytest.raises(PolicyError, match=r"draft/refunds\.md:\d+: unknown fact"):
        backtest(desk, draft_of(desk, *WINDOW, "charge.age <= 21"))
    with pytest.raises(InvalidInput, match="holds no rules"):
        backtest(desk, write(tmp_path / "empty"))


def test_the_command_reports_and_changes_nothing(desk, tmp_path):
    ask(desk, "=C1", age=20)
    before, out = (desk.export_records(), desk.db.query("SELECT * FROM audit")), tmp_path / "flips.csv"
    command = "backtest", "--desk", desk.path, window(desk, 21)
    output = run(*command, "--out", out).output
    assert "1 of 1 decisions flip" in output and "+49.00 USD" in output
    (row,) = csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines())
    assert (row["customer"], row["issue_refund"], row["rule_after"]) == ("'=C1", "49.00", "refund-window")
    assert "exists" in run(*command, "--out", out).output and out.exists()
    assert "no decisions" in run(*command, "--since", "2026-10-21").output
    assert (desk.export_records(), desk.db.query("SELECT * FROM audit")) == before


def test_a_decision_is_judged_on_the_facts_of_its_last_recheck(desk):
    ask(desk, plan="business", age=3, text=CHARGED_TWICE, doubled=True)
    (approval,) = desk.approvals.list()
    for age in (4, 5):
        facts = [finding.facts | {"charge.age_days": age} for finding in approval.decision.findings]
        desk.ledger.audit(approval.id, "rechecked", "desk", facts=facts, wordings=[])
    (case,) = cases(desk.db)
    assert case.findings[0].facts["charge.age_days"] == 5
    assert [finding.facts for finding in case.findings] == desk.audit.get(approval.id)[0].facts_rechecked
