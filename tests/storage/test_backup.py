import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, account, refunds, said, say, ticket, verdict
from databases import SERVER, sqlite_only
from mishaps import edit
from provider import Provider

from tillkeeper import Desk
from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import Conflict, InvalidInput, StorageError


@sqlite_only
@pytest.mark.parametrize("exists", [False, True])
def test_a_backup_opens_as_a_workspace_with_its_paused_ticket(desk, clock, tmp_path, exists):
    desk.import_records(account(plan="business", doubled=True))
    say(desk, CHARGED_TWICE)
    if exists:
        (tmp_path / "copy").mkdir()
    copy = desk.backup(tmp_path / "copy")
    assert {p.name for p in copy.iterdir()} >= {"tillkeeper.toml", "tillkeeper.db", "policies", ".gitignore"}
    assert not list(tmp_path.glob("**/.backup-*")) and stat.S_IMODE((copy / "tillkeeper.db").stat().st_mode) == 0o600
    with Desk.open(copy, clock=clock) as restored:
        assert "refunded $199.00" in said(restored.graph.invoke(verdict("approve"), ticket()))
    assert refunds(desk) == []


@sqlite_only
def test_backups_made_while_tickets_run_are_each_whole(desk, clock, tmp_path):
    names, copies = [f"C{n}" for n in range(12)], []
    for name in names:
        desk.import_records(account(name, doubled=True))
    say(desk, "hello", "warm", "C0")
    with ThreadPoolExecutor(1) as pool:
        for job in [pool.submit(say, desk, CHARGED_TWICE, name, name) for name in names][::3]:
            job.result()
            copies.append(desk.backup(tmp_path / f"copy-{len(copies)}"))
    for copy in copies:
        with Desk.open(copy, clock=clock) as restored:
            assert restored.db.query("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
            assert restored.tick().errors == {}
            assert all(len(refunds(restored, name)) == bool(restored.tickets.find(name)) for name in names)


@sqlite_only
def test_a_restored_backup_does_not_pay_again_what_was_refunded_after_it(make_desk, clock, tmp_path):
    provider = Provider()
    provider.add(account(plan="business", doubled=True))
    desk = make_desk(billing=provider)
    say(desk, CHARGED_TWICE)
    copy = desk.backup(tmp_path / "copy")
    desk.graph.invoke(verdict("approve"), ticket())
    with Desk.open(copy, clock=clock, billing=provider) as restored:
        assert "already been refunded" in said(restored.graph.invoke(verdict("approve"), ticket()))
    assert len(provider.writes) == 1


@sqlite_only
def test_a_backup_never_overwrites_and_never_copies_itself(desk, tmp_path):
    with pytest.raises(Conflict, match="never overwrites"):
        desk.backup(desk.path)
    with pytest.raises(InvalidInput, match="outside the workspace"):
        desk.backup(desk.path / "policies/copy")
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="another folder"):
        desk.backup(tmp_path / "file/copy")


@sqlite_only
def test_the_command_backs_up_a_workspace_whose_policy_is_broken(desk, tmp_path):
    edit(desk.path / "policies/refunds.md", "charge.age_days", "charge.nonsense")
    result = CliRunner().invoke(main, ["backup", str(tmp_path / "copy"), "--desk", str(desk.path)])
    assert result.exit_code == 0 and "nonsense" in (tmp_path / "copy/policies/refunds.md").read_text()


def test_the_command_points_to_pg_dump_without_connecting(tmp_path):
    (tmp_path / "tillkeeper.toml").write_text('database = "postgresql:///support"')
    result = CliRunner().invoke(main, ["backup", str(tmp_path / "copy"), "--desk", str(tmp_path)])
    assert result.exit_code == 1 and "pg_dump" in result.output and not (tmp_path / "copy").exists()


@pytest.mark.skipif(not SERVER, reason="TILLKEEPER_TEST_DATABASE is not set")
def test_a_desk_on_postgresql_points_to_pg_dump(desk, tmp_path):
    with pytest.raises(InvalidInput, match="pg_dump"):
        desk.backup(tmp_path / "copy")
