import pytest
from company import account
from handbooks import edit, run

from tillkeeper.apps.evaluation import Results, read_scenarios, run_scenarios
from tillkeeper.apps.evaluation.playing import Result, Run
from tillkeeper.apps.evaluation.stand_in import stand_in
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.tools.definitions import write_tool

TWICE = """\
- name: Twice
  account: {price: 49, tier: standard, region: US, charges: [{days_ago: 3}, {days_ago: 3, duplicate: true}]}
  conversation:
    - customer: I was charged twice this month.
  expect: {refunded: 49}
"""
CANCELS = TWICE.replace("I was charged twice this month.", "Please cancel my subscription.\n    - customer: yes")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return read_scenarios([tmp_path / "s.yaml"])

    return read


def test_the_sample_scenarios_pass_and_leave_the_workspace_alone(desk, tmp_path):
    result = run("eval", "--desk", desk.path, "--out", tmp_path / "out.csv")
    assert result.exit_code == 0, result.output
    assert "pass^1 1.00" in result.output and "0 chat-model calls, 0 tokens" in result.output
    assert desk.db.query("SELECT id FROM tickets") == desk.export_records()["customers"] == []


def test_a_policy_edit_fails_the_command_with_the_transcript(desk):
    edit(desk.path / "policies/refunds.md", "charge.age_days <= 14", "charge.age_days <= 13")
    command = "eval", "--desk", desk.path, desk.path / "scenarios/refunds.yaml"
    result = run(*command)
    assert result.exit_code == 1
    assert "at step 2: question is none, not confirm" in result.output and "desk: I'm sorry" in result.output
    assert run(*command, "--at-least", "0.8").exit_code == 0


def test_each_kind_of_expectation_can_fail(desk, read):
    wrong = {
        "{}": "refunded 49.00, not nothing",
        "{refunded: 48}": "refunded 49.00, not 48",
        "{refunded: 49, credited: 5}": "credited nothing, not 5",
        "{refunded: 49, status: handed_off}": "status is resolved, not handed_off",
        "{refunded: 49, cites: duplicate-charges}": "cites duplicate-charges, refund-timing, not duplicate-charges",
        "{refunded: 49, path: [gated_action, classify]}": "without gated_action > classify",
        "{refunded: 49, skips: gated_action}": "went through gated_action",
        "{refunded: 49, says: voucher}": 'does not say "voucher"',
        "{refunded: 49, never_says: Refunded}": 'a reply says "Refunded"',
        "{refunded: 49, subscription: {status: canceled}}": "SUB-1 has status active, not canceled",
    }
    text = "".join(TWICE.replace("{refunded: 49}", expect) for expect in wrong)
    text += CANCELS.replace("{refunded: 49}", "{}") + TWICE.replace("  expect", "    - reviewer: approve\n  expect")
    wanted = [*wrong.values(), "cancel_at_period_end true, not false", "nothing waits for a reviewer"]
    for result, miss in zip(run_scenarios(desk, read(text)), wanted, strict=True):
        (found,) = result.runs[0].misses
        assert miss in found


def test_a_users_write_tool_does_nothing_on_the_stand_in(make_desk):
    called = []

    @write_tool
    def extend_trial(customer_id: str, days: int):
        """Extend the customer's trial."""
        called.append(days)

    with stand_in(make_desk(tools=[extend_trial]), "sandbox") as copy:
        copy.desk.import_records(account())
        proposal = copy.desk.approvals.propose("C1", "extend_trial", {"days": 3}, by="ann", reason="Goodwill")
        copy.desk.approvals.approve(proposal.id, reviewer="sam")
        assert (copy.desk.ledger.get(proposal.id).status, called) == ("done", [])


def test_pasted_spaces_and_accents_read_like_typed_ones(read):
    (scenario,) = read(TWICE.replace("name: Twice", "name:\xa0Cafe\u0301"))
    assert scenario.name == "Café"


def test_each_repeat_starts_afresh(desk, read):
    assert run_scenarios(desk, read(TWICE), repeats=3)[0].passes == 3


def test_pass_hat_k_is_the_chance_that_k_runs_all_pass():
    results = Results([Result(None, [Run(), Run(), Run(), Run(["wrong"])]), Result(None, [Run()] * 4)])
    assert [results.pass_hat(k) for k in (1, 2, 4)] == [0.875, 0.75, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("refunded:", "refundd:", 's.yaml:5: "refundd" is not a key here (did you mean "refunded"?)'),
        ("price: 49, ", "", 's.yaml:2: "price" is missing'),
        ("price: 49", "price: $49", 's.yaml:2: "price" is wrong'),
        ("customer: I was", "wait: I was", 's.yaml:4: "wait" is wrong: write a time like "3 days"'),
        ("I was", "Look: I was", "s.yaml:4: mapping values are not allowed here (indent with spaces, and put quotes"),
        ("this month.", "on invoice #1001", "s.yaml:4: all after"),
        ("this month.", "\n      customer: yes", "s.yaml:4: a key stands twice"),
        ("refunded: 49", "skips: gated_acton", 's.yaml:1: the graph has no step "gated_acton"'),
        ("price: 49", "price: 49.001", "s.yaml:1: "),
        ("  expect", "  today: 03/04/2026\n  expect", 's.yaml:5: "today" must be a date written as year-month-day'),
        (TWICE, "", "s.yaml:1: this must be a list"),
    ],
)
def test_a_faulty_scenario_is_refused_with_its_line(desk, read, old, new, error):
    with pytest.raises(InvalidInput) as raised:
        run_scenarios(desk, read(TWICE.replace(old, new)))
    assert error in str(raised.value)


def test_no_scenarios_is_a_failure_not_a_pass(make_desk):
    result = run("eval", "--desk", make_desk(blank=True).path)
    assert result.exit_code == 1 and "holds no scenarios" in result.output
