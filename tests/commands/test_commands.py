import subprocess
import sys

import pytest
from click.testing import CliRunner

from tillkeeper import Desk
from tillkeeper.apps.cli import main
from tillkeeper.stores.credentials import Credentials


@pytest.fixture
def run(tmp_path):
    def run(*words, code=0, typed=None):
        result = CliRunner().invoke(main, ["--desk", str(tmp_path / "acme"), *words], input=typed)
        assert result.exit_code == code, result.output
        return " ".join(result.output.split())

    return run


@pytest.fixture
def acme(run, tmp_path):
    run("init", str(tmp_path / "acme"), "--sample-records")
    with Desk.open(tmp_path / "acme") as desk:
        yield desk


def test_the_demo_plays_four_tickets_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "tools.py").write_text("raise SystemExit('the wrong tools')")
    command = [sys.executable, "-m", "tillkeeper.apps.cli", "demo"]
    played = " ".join(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split())
    for expected in (
        "§ duplicate-charges",
        "within 14 days",
        "waiting_approval",
        "refunded $199.00",
        "we refunded $49",
    ):
        assert expected in played
    assert [path.name for path in tmp_path.iterdir()] == ["tools.py"]


def test_help_loads_no_heavy_library():
    check = "import sys, tillkeeper.apps.cli; print({'langgraph', 'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout.strip() == "set()"


def test_a_folder_that_is_no_workspace_is_named(run):
    assert "tillkeeper init" in run("tick", code=1)


def test_chat_then_show_gives_each_step_its_evidence_and_its_time(run, acme):
    assert "$49.00" in run("chat", "accounts@acme-bakery.example", "--ticket", "T-1", typed="I was charged twice\n")
    shown = run("show", "T-1")
    for expected in ("classify", " ms duplicate_charge (local", "charge_ids: PP-88213", "charge.is_duplicate=True"):
        assert expected in shown


def test_a_customers_text_cannot_drive_the_terminal(run, acme):
    run("chat", "ACM-7742", "--ticket", "T-1", "-m", "I want to speak to a human \x1b]0;title\x07")
    assert "\x1b" not in run("show", "T-1") + run("handoffs", "list")


def test_staff_list_and_lower_an_approval_while_automation_is_stopped(run, acme):
    run("automation", "stop", "--by", "sam")
    run("chat", "ACM-7742", "-m", "I was charged twice")
    approval = acme.approvals.list()[0].id
    assert "Automatic actions are stopped" in run("approvals", "list")
    assert "$20.00" in run("approvals", "approve", approval, "--by", "sam", "--amount", "20")
    assert "no longer pending" in run("approvals", "reject", approval, "--by", "kim", code=1)


def test_an_exception_needs_somebody_else_to_approve_it(run, acme):
    wish = ["BRK-2210", "issue_refund", "charge_id=PP-87530", "amount=5.00"]
    run("approvals", "propose", *wish, "--by", "sam", "--reason", "Goodwill after an outage")
    approval = acme.approvals.list()[0].id
    assert "second person" in run("approvals", "approve", approval, "--by", "sam", code=1)
    assert "refunded $5.00" in run("approvals", "approve", approval, "--by", "kim")


def test_staff_answer_and_close_a_handoff(run, acme):
    run("chat", "ACM-7742", "--ticket", "T-1", "-m", "I want to speak to a human")
    run("handoffs", "reply", "T-1", "Hello!", "--by", "sam")
    assert "resolved" in run("handoffs", "close", "T-1", "--by", "sam")
    assert run("handoffs") == "0 waiting."


def test_staff_mark_a_manual_action_done(run, tmp_path):
    run("init", str(tmp_path / "acme"), "--sample-records", "--billing", "manual")
    assert "waiting_staff" in run("chat", "ACM-7742", "-m", "I was charged twice")
    assert "refunded $49.00" in run("manual", "done", run("manual", "list").split()[0], "--by", "sam")


def test_commands_know_the_tools_that_the_settings_name(run, acme):
    (acme.path / "tools.py").write_text(
        "from tillkeeper import write_tool\n\n"
        "@write_tool\ndef extend_trial(days: int) -> None:\n"
        '    """Extend the trial.\n\n    Args:\n        days: By how many days.\n    """\n'
    )
    rule = "request: extend_trial\nwhen: args.days <= 7\ndo: [extend_trial]"
    (acme.path / "policies" / "trials.md").write_text(f"## Trials\n\nUp to 7 more days.\n\n```rule\n{rule}\n```\n")
    assert "extend_trial" in run("policy", "check", code=1)
    settings = acme.path / "tillkeeper.toml"
    settings.write_text('tools = "tools.py"\n' + settings.read_text())
    assert "0 errors" in run("policy", "check")
    with Desk.open(acme.backup(acme.path.with_name("copy"))) as copy:
        assert "extend_trial" in copy.policy.own_actions


@pytest.mark.parametrize(
    ("file", "text"),
    [("policies/broken.md", "# Broken\n```rule\nwhen: (\n```\n"), ("tillkeeper.toml", 'billing = "stripe"')],
)
def test_the_emergency_commands_work_when_the_desk_cannot_be_opened(run, acme, monkeypatch, file, text):
    monkeypatch.delenv("STRIPE_API_KEY", raising=False)
    secret = run("credentials", "add", "sam", "--role", "reviewer").split()[0]
    path = acme.path / file
    path.write_text(path.read_text().replace('billing = "sandbox"', text) if path.exists() else text)
    run("tick", code=1)
    assert Credentials(acme.db, acme.clock).holder(secret)
    run("credentials", "revoke", "sam")
    run("automation", "stop", "--by", "kim")
    assert acme.automation.stopped and not Credentials(acme.db, acme.clock).holder(secret)
    assert "Stopped" in run("automation") and "No event" in run("webhook", "list")


@pytest.mark.parametrize("name", ["", "  ", "a\x07b", "x" * 201])
def test_nothing_is_done_in_nobodys_name(run, acme, name):
    for words in (["automation", "stop"], ["automation", "start"], ["memory", "add", "ACM-7742", "Pays late."]):
        assert "must name the person responsible" in run(*words, "--by", name, code=1)
    assert "must name the person responsible" in run("credentials", "add", name, "--role", "reviewer", code=1)
    assert list(acme.audit.events()) == []


def test_a_name_of_200_characters_serves_for_the_switch_and_for_memory(run, acme):
    run("automation", "stop", "--by", "x" * 200)
    run("memory", "add", "ACM-7742", "Pays late.", "--by", "x" * 200)
    assert [event.actor for event in acme.audit.events()] == ["x" * 200]
