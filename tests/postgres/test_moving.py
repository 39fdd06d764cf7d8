import sqlite3

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_TO_CANCEL, account, refunds, say, subscription, ticket, verdict
from databases import fresh_url

from tillkeeper import Desk, moving
from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import Conflict
from tillkeeper.moving import move_to_postgres
from tillkeeper.stores.seal import table_names

pytestmark = pytest.mark.usefixtures("on_postgres")


@pytest.fixture
def old(make_desk):
    """Embedded. T-1 waits for a reviewer, T-2 for its customer's yes, and T-3 was refunded."""
    desk = make_desk(database=None)
    for records in (account(plan="business", doubled=True), account("C2", age=20), account("C3", doubled=True)):
        desk.import_records(records)
    assert say(desk, CHARGED_TWICE)["status"] == "waiting_approval"
    assert say(desk, WANTS_TO_CANCEL, "T-2", "C2")["status"] == "waiting_customer"
    assert say(desk, CHARGED_TWICE, "T-3", "C3")["status"] == "resolved"
    return desk


def history(desk, ticket_id):
    return [(s.config, s.values, s.next, s.interrupts) for s in desk.graph.get_state_history(ticket(ticket_id))]


def test_every_row_and_step_moves_and_paused_tickets_resume(old, make_desk):
    result = CliRunner().invoke(main, ["postgres", "move", fresh_url(), "--desk", str(old.path)])
    assert "checkpointed tickets: 3" in result.output
    new = make_desk()
    for table in set(table_names(old.db)) - {"moved_out", "checkpoints", "checkpoint_writes"}:
        assert sorted(map(repr, new.db.query(f"SELECT * FROM {table}"))) == sorted(
            map(repr, old.db.query(f"SELECT * FROM {table}"))
        )
    assert history(new, "T-1") == history(old, "T-1")

    assert new.graph.invoke(verdict("approve"), ticket())["status"] == "resolved"
    assert refunds(new) == [("PP-C1-2", "199.00")]
    assert say(new, "Yes", "T-2", "C2")["status"] == "resolved"
    assert subscription(new, "C2")["cancel_at_period_end"] == "true"
    say(new, CHARGED_TWICE, "T-4", "C3")
    assert refunds(new, "C3") == [("PP-C3-2", "49.00")]
    assert [message.role for message in new.tickets.messages("T-2")] == ["customer", "desk"] * 2


def test_the_old_file_is_no_second_till(old):
    settings = (old.path / "tillkeeper.toml").read_text()
    move_to_postgres(old.path, fresh_url())
    with pytest.raises(sqlite3.IntegrityError, match="moved to PostgreSQL"):
        old.graph.invoke(verdict("approve"), ticket())
    assert refunds(old) == []
    with pytest.raises(Conflict, match="a second copy"):
        move_to_postgres(old.path, fresh_url())
    (old.path / "tillkeeper.toml").write_text(settings)
    with pytest.raises(Conflict, match="was moved to"):
        Desk.open(old.path)


def test_setting_database_does_not_leave_the_ledger_behind(old):
    with pytest.raises(Conflict, match="tillkeeper postgres move"):
        Desk.open(old.path, database=fresh_url())


def test_a_database_in_use_is_refused_and_the_workspace_works_on(old, tmp_path):
    with Desk.create(tmp_path / "theirs") as theirs:
        theirs.import_records(account("C9"))
        with pytest.raises(Conflict, match="an empty database"):
            move_to_postgres(old.path, theirs.settings.database)
        assert theirs.tickets.find("T-1") is None
    assert old.graph.invoke(verdict("approve"), ticket())["status"] == "resolved"


def test_a_move_that_is_cut_short_is_finished_by_running_it_again(old, make_desk, monkeypatch):
    url = fresh_url()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(moving, "_set_database", lambda *_: 1 / 0)
        move_to_postgres(old.path, url)
    assert move_to_postgres(old.path, url) == {}
    assert make_desk().approvals.count() == 1
