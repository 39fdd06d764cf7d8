import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, ago, refunds, said, say, subscription, ticket

from tillkeeper.graphs.trace import steps

MAIN_PATH = ["classify", "retrieve_policy", "fetch_records", "decide_eligibility", "gated_action", "record_memory"]


def cited(out):
    return [citation["section"] for citation in out["citations"]]


def second_charge(**changes):
    records = account(doubled=True)
    records["charges"][1] |= changes
    return records


def test_a_double_charge_is_refunded_along_the_main_path_with_its_citation(desk):
    desk.import_records(account(doubled=True))
    out = say(desk, CHARGED_TWICE)
    assert (out["status"], refunds(desk)) == ("resolved", [("PP-C1-2", "49.00")])
    assert "$49.00" in said(out)
    assert cited(out) == ["duplicate-charges", "refund-timing"]
    assert [step.node for step in steps(desk.graph, "T-1")] == [*MAIN_PATH, "reply"]


def test_a_decision_keeps_its_rule_version_and_facts(desk):
    desk.import_records(account(age=15))
    say(desk, WANTS_REFUND)
    (finding,) = desk.ledger.of_ticket("T-1")[0].decision.findings
    assert (finding.outcome, finding.rule.section, finding.rule.version) == ("decline", "refund-window", "2026")
    assert finding.facts["charge.age_days"] == 15


@pytest.mark.parametrize(("age", "status"), [(180, "resolved"), (181, "handed_off")])
def test_a_duplicate_is_refunded_on_day_180_but_goes_to_a_person_on_day_181(desk, age, status):
    desk.import_records(account(doubled=True, age=age))
    assert (say(desk, CHARGED_TWICE)["status"], len(refunds(desk))) == (status, age == 180)


def test_a_bank_hold_is_explained_and_not_refunded(desk):
    desk.import_records(second_charge(status="pending"))
    out = say(desk, CHARGED_TWICE)
    assert (out["status"], cited(out), refunds(desk)) == ("resolved", ["pending-authorisations"], [])


def test_a_failed_attempt_is_shown_for_what_it_is(desk):
    desk.import_records(second_charge(status="failed"))
    out = say(desk, CHARGED_TWICE)
    assert (out["status"], refunds(desk)) == ("resolved", [])
    assert "a failed attempt at $49.00" in said(out)


@pytest.mark.parametrize("doubt", [{"disputed": "true"}, {"disputed": ""}, {"status": ""}, {"invoice_id": ""}])
def test_a_disputed_or_unknown_second_charge_goes_to_a_person(desk, doubt):
    desk.import_records(second_charge(**doubt))
    assert (say(desk, CHARGED_TWICE)["status"], refunds(desk)) == ("handed_off", [])


def test_two_instalments_of_one_invoice_are_not_refunded(desk):
    records = account(doubled=True)
    records["invoices"][0]["amount"] = "98.00"
    desk.import_records(records)
    assert (say(desk, CHARGED_TWICE)["status"], refunds(desk)) == ("handed_off", [])


def test_a_duplicate_is_not_refunded_when_staff_refunded_the_first_payment_instead(desk):
    refund = {"id": "re_1", "charge_id": "PP-C1-1", "created_at": ago(1), "amount": "49.00", "currency": "USD"}
    desk.import_records(account(doubled=True) | {"refunds": [refund | {"status": "succeeded", "reason": "duplicate"}]})
    assert (say(desk, CHARGED_TWICE)["status"], refunds(desk)) == ("handed_off", [("PP-C1-1", "49.00")])


def test_a_duplicate_behind_a_long_history_is_still_found(desk):
    records = account(doubled=True, age=100)
    later = [
        records["charges"][0] | {"id": f"PP-{n}", "invoice_id": f"INV-{n}", "created_at": ago(n)} for n in range(60)
    ]
    desk.import_records(records | {"charges": records["charges"] + later})
    say(desk, CHARGED_TWICE)
    assert refunds(desk) == [("PP-C1-2", "49.00")]


@pytest.mark.parametrize(
    ("records", "status"),
    [
        (account(age=14), "waiting_customer"),
        (account(age=15), "resolved"),
        (account(age=30, region="UK"), "waiting_customer"),
        (account(age=31, region="UK"), "resolved"),
        (account(age=30, plan="team-yearly"), "waiting_customer"),
        (account(age=31, plan="team-yearly"), "resolved"),
        (account(age=14, region=""), "waiting_customer"),
        (account(age=15, region=""), "handed_off"),
        (account(age=3, tier="enterprise"), "handed_off"),
    ],
)
def test_the_refund_window_includes_its_last_day(desk, records, status):
    desk.import_records(records)
    assert (say(desk, WANTS_REFUND)["status"], refunds(desk)) == (status, [])


def test_a_refund_ends_the_subscription_only_after_a_yes(desk):
    desk.import_records(account())
    question = say(desk, WANTS_REFUND)["question"]
    assert [action["name"] for action in question["actions"]] == ["issue_refund", "cancel_subscription"]
    assert say(desk, "Let me think about it.")["status"] == "waiting_customer"
    assert refunds(desk) == []
    assert say(desk, "Yes, please.")["status"] == "resolved"
    assert (refunds(desk), subscription(desk)["status"]) == ([("PP-C1-1", "49.00")], "canceled")


def test_a_no_closes_the_quote_so_that_a_later_yes_does_nothing(desk):
    desk.import_records(account())
    for text in (WANTS_REFUND, "No, thanks.", "Yes"):
        say(desk, text)
    assert (refunds(desk), subscription(desk)["status"]) == ([], "active")


@pytest.mark.parametrize(("days", "paid"), [(2, 1), (11, 0)])
def test_the_window_is_judged_when_the_customer_asked_while_the_quote_holds(desk, clock, days, paid):
    desk.import_records(account(age=14))
    say(desk, WANTS_REFUND)
    clock.advance(days=days)
    assert (say(desk, "Yes")["status"], len(refunds(desk))) == ("resolved", paid)


def test_a_charge_after_the_subscription_ended_is_refunded_whatever_the_wording(desk):
    desk.import_records(account(status="canceled", ended_at=ago(5)))
    out = say(desk, "What is this latest charge for?")
    assert (refunds(desk), cited(out)[0]) == ([("PP-C1-1", "49.00")], "charged-after-cancellation")


def test_an_edit_to_the_handbook_governs_the_next_ticket(desk):
    desk.import_records(account(age=20))
    assert say(desk, WANTS_REFUND)["status"] == "resolved"
    page = desk.path / "policies" / "refunds.md"
    page.write_text(page.read_text().replace("14", "21"))
    assert say(desk, WANTS_REFUND, "T-2")["status"] == "waiting_customer"


def test_while_an_edit_is_broken_every_write_needs_approval(desk):
    desk.import_records(account(doubled=True))
    page = desk.path / "policies" / "refunds.md"
    page.write_text(page.read_text().replace("charge.age_days", "charge.age"))
    assert (say(desk, CHARGED_TWICE)["status"], refunds(desk)) == ("waiting_approval", [])
    assert "policies/refunds.md" in desk.graph.get_state(ticket()).interrupts[0].value["reasons"][0]


def test_a_customer_whose_refund_was_lowered_is_told_so(desk):
    desk.import_records(account(plan="business", doubled=True))
    say(desk, CHARGED_TWICE)
    out = desk.approvals.approve(desk.approvals.list()[0].id, reviewer="sam", amount="60")
    assert "approved a smaller amount, so I've refunded $60.00" in said(out)
