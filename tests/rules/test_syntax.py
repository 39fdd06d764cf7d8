import pytest
from handbooks import page, rulebook

DO = "do: issue_refund"
FAULTS = [
    (f"{DO}\nwhen: charge.age <= 3", 7, 'unknown fact "charge.age" (did you mean "charge.age_days"?)'),
    (f"{DO}\nwen: charge.disputed", 7, 'unknown key "wen" (did you mean "when"?)'),
    (f"{DO}\nwhen: charge.age_days", 7, "must be true or false"),
    (f"{DO}\nwhen: charge.age_days <= '3'", 7, '"<=" cannot be used on int and string'),
    (f"{DO}\nwhen: charge.age_days <=", 7, "Syntax error"),
    (f"{DO}\nwhen: !charge.disputed", 7, 'put quotes around a value that starts with "!"'),
    (f"{DO}\nwhen: 2026-13-45", 6, "put quotes around the value"),
    (f"{DO}\nwhen: true\nwhen: false", 8, '"when" stands twice'),
    (f"{DO}\nwhen: charge.amount <= 50", 7, "write an amount as money(50)"),
    (f"{DO}\nwhen: 50 >= charge.amount", 7, "write an amount as money(50)"),
    (f"{DO}\nwhen: refunded_within(30) < 50 && true", 7, "write an amount as money(50)"),
    (f"{DO}\nwhen: charge.amount <= 9.5", 7, 'money("9.50")'),
    (f"{DO}\nwhen: charge.amount <= money('9,50')", 7, '"9,50" is not an amount'),
    (f'{DO}\nwhen: subscription.interval == "monthly"', 7, 'is never "monthly" (did you mean "month"?)'),
    (f'{DO}\nwhen: subscription.status != "cancelled"', 7, 'did you mean "canceled"'),
    (f'{DO}\nwhen: customer.tier == "Gold"', 7, 'write "gold"'),
    (f'{DO}\nwhen: customer.region in ["EU", "uk"]', 7, 'write "UK"'),
    (f'{DO}\nwhen: charge.date < "1 July 2026"', 7, "year-month-day"),
    (f"{DO}\nwhen: proposal.refund > 0", 6, 'known only in a rule with "require_approval"'),
    (f"{DO}\npriority: high", 7, "must be a whole number"),
    (f"{DO}\nmode: dry", 7, 'unknown mode "dry"'),
    (f"{DO}\ncite: refund", 6, 'unknown section "refund" (did you mean "refunds"?)'),
    (f"{DO}\nsay: It was {{charge.ammount}}.", 7, 'did you mean "charge.amount"'),
    (f"{DO}\nlapse_hours: 3", 7, 'has no meaning in a rule with "do"'),
    (f"{DO}\ndecline: No.", 6, "exactly one of"),
    (f"{DO}\nrequest: refund", 7, 'unknown request "refund"'),
    (f"{DO}\nall_charges: true\nconfirm: false", 6, "always confirms"),
    ("do: refund", 6, 'unknown action "refund"'),
    ("do: [issue_refund, issue_refund]", 6, "an action stands twice"),
    ("do: {issue_refund: {amount: 10}}", 6, 'money("10")'),
    ("do: {issue_refund: {amount: '10'}}", 6, 'money("10")'),
    ("do: {issue_refund: {amount: share(charge.amount, 1, 2)}}", 6, "put quotes around an amount that has commas"),
    ("do: credit_account", 6, 'needs an "amount"'),
    ("do: cancel_subscription", 6, 'needs "at: now" or "at: period_end"'),
    ("do: {cancel_subscription: {at: now}}\nconfirm: false", 6, "always confirms"),
    ("do: {cancel_subscription: {at: now}}\nall_charges: true", 6, "needs an issue_refund"),
    ("require_approval: Large.\namount: proposal.refund", 6, '"amount" and "over" go together'),
    ("require_approval: Large.\namount: proposal.refund\nover: {JPY: 15,000}", 8, "without thousands separators"),
    ("about: refunds\nnote: Soon.", 6, 'unknown topic "refunds"'),
]


@pytest.mark.parametrize(("rule", "line", "cause"), FAULTS)
def test_a_fault_is_named_with_its_file_and_line(tmp_path, rule, line, cause):
    (problem,) = rulebook(tmp_path, terms=page(rule)).problems
    assert problem.startswith(f"policies/terms.md:{line}: ")
    assert cause in problem


@pytest.mark.parametrize(
    "condition",
    [
        "charge.amount > 0",
        'charge.amount <= money("9.50")',
        "charge.amount > 2 * plan.amount",
        "charge.amount / plan.amount > 2",
        'subscription.interval == "3 months"',
    ],
)
def test_a_sound_comparison_is_not_taken_for_a_slip(tmp_path, condition):
    assert rulebook(tmp_path, terms=page(f"{DO}\nwhen: {condition}")).problems == []


def test_every_faulty_rule_is_reported_at_once(tmp_path):
    assert len(rulebook(tmp_path, a=page("do: x", "do: y"), b=page("do: z")).problems) == 3


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ("{order.size: int}", "must be new"),
        ("{charge.amount: int}", "must be new"),
        ("{plan.x: float}", "unknown type"),
    ],
)
def test_a_fact_of_ones_own_needs_a_record_a_new_name_and_a_type(tmp_path, facts, cause):
    assert cause in rulebook(tmp_path, terms=page(DO, facts=facts)).problems[0]
