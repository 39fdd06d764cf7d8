from datetime import date

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_REFUND, account, ago, say

from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import InvalidInput


@pytest.fixture
def busy(desk):
    """C1, C2 and C3 were charged twice, and C4 only says so. C5 was charged after the end."""
    for customer, records, text in [
        ("C1", {"doubled": True}, CHARGED_TWICE),
        ("C2", {"doubled": True, "plan": "business"}, WANTS_REFUND),
        ("C3", {"doubled": True, "age": 9}, CHARGED_TWICE),
        ("C4", {}, CHARGED_TWICE),
        ("C5", {"status": "canceled", "ended_at": ago(8)}, "I cancelled and you still charged me."),
    ]:
        desk.import_records(account(customer, **records))
        say(desk, text, f"T-{customer}", customer)
    return desk


def customers(hits):
    return [hit.customer_id for hit in hits]


def test_the_other_customers_are_those_whose_records_show_the_same_fault(busy):
    hits = busy.patterns.like("T-C1")
    assert [(h.customer_id, h.charge_id, h.made_on, h.plan) for h in hits] == [
        ("C2", "PP-C2-2", "2026-10-17", "Business"),
        ("C3", "PP-C3-2", "2026-10-11", "Team"),
    ]
    assert busy.patterns.faults() == {"duplicate_charge": 3, "charged_after_cancel": 1}


def test_both_ends_of_a_span_of_days_are_included(busy):
    assert customers(busy.patterns.who_hit("duplicate_charge", since=date(2026, 10, 17))) == ["C1", "C2"]
    assert customers(busy.patterns.who_hit("duplicate_charge", since=date(2026, 10, 18))) == []
    assert customers(busy.patterns.who_hit("duplicate_charge", until=date(2026, 10, 11))) == ["C3"]


def test_a_failed_payment_is_kept_with_its_reason(desk):
    records = account()
    records["charges"][0] |= {"status": "failed", "failure_reason": "expired_card"}
    desk.import_records(records)
    say(desk, "Why did my payment fail?")
    assert [hit.reason for hit in desk.patterns.who_hit("payment_failed")] == ["expired_card"]
    assert desk.patterns.triples(predicate="billed_to") == [("charge:PP-C1-1", "billed_to", "customer:C1")]


def test_a_question_with_no_answer_says_why(busy):
    with pytest.raises(InvalidInput, match="no billing fault"):
        busy.patterns.like("T-C4")
    with pytest.raises(InvalidInput, match='did you mean "duplicate_charge"'):
        busy.patterns.who_hit("duplicate")


def test_a_customer_who_asks_learns_of_nobody_else(busy):
    out = say(busy, "Which other customers were charged twice?", "T-C1", "C1")
    seen = str([out["messages"][-1].text, busy.memory.context("T-C1", "other customers charged twice")])
    assert "C2" not in seen and "C3" not in seen


def test_staff_ask_and_keep_notes_from_the_command_line(busy):
    def run(*args):
        return CliRunner().invoke(main, ["memory", *args, "--desk", str(busy.path)]).output

    assert run("faults", "--like", "T-C1", "--since", "2026-10-15") == (
        "C2  duplicate_charge  PP-C2-2  2026-10-17  Business\n"
    )
    assert run("faults") == "duplicate_charge: 3 customers\ncharged_after_cancel: 1 customer\n"
    assert "Remembered as po" in run("add", "C4", "Needs a purchase order.", "--key", "po", "--by", "sam")
    assert run("list", "C4").startswith("po: Needs a purchase order. (staff:sam, ")
    run("remove", "C4", "po")
    assert run("list", "C4") == "Nothing is remembered of C4.\n"
    assert "unknown customer" in run("list", "C9")
