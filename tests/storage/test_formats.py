"""Workspaces of every format so far, of the next one, and of one that is too new."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from company import CHARGED_TWICE, refunds, said, say, ticket, verdict
from mishaps import at_once

from tillkeeper import Desk
from tillkeeper.domain.errors import StorageError
from tillkeeper.stores import schema

FORMATS = [int(folder.name) for folder in sorted(schema.MIGRATIONS.glob("[0-9]*"))]
NEXT = FORMATS[-1] + 1


def unpack(version, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / f"workspaces/format-{version}.zip", tmp_path / "kept")
    return tmp_path / "kept"


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "tillkeeper.db", isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def files(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """A release with one more format, which the given script makes."""

    def install(script):
        migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        (migrations / f"{NEXT:03}").mkdir()
        (migrations / f"{NEXT:03}/10_trial.sql").write_text(script)
        (migrations / f"{NEXT:03}/20_other.postgres.sql").write_text("This is not for SQLite;\n")
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)

    return install


@pytest.mark.parametrize("version", FORMATS)
def test_every_ticket_of_a_kept_workspace_goes_on(version, tmp_path, clock):
    with Desk.open(unpack(version, tmp_path), clock=clock) as desk:
        assert desk.graph.get_state(ticket("paused")).interrupts[0].value["approval_id"] == desk.approvals.list()[0].id
        assert "refunded $199.00" in said(desk.graph.invoke(verdict("approve"), ticket("paused")))
        assert "refunded $49.00" in said(say(desk, "yes", "quoted", "quoted"))
        assert "already been refunded" in said(say(desk, CHARGED_TWICE, "refunded", "refunded"))
        assert desk.handoffs.close("handed", by="sam")["status"] == "resolved"
        assert [len(refunds(desk, name)) for name in ("paused", "quoted", "refunded", "handed")] == [1, 1, 1, 0]
        assert next(desk.audit.records(customer_id="refunded")).receipt_status == "succeeded"


@pytest.mark.parametrize("version", FORMATS)
def test_a_kept_workspace_ends_up_with_the_tables_of_a_new_one(version, tmp_path):
    """If this fails, a migration was edited after its workspace was kept. See docs/storage.md."""
    kept, tables = unpack(version, tmp_path), "SELECT name, sql FROM sqlite_master ORDER BY name"
    Desk.open(kept).close()
    Desk.create(tmp_path / "new", database=None).close()
    assert sql(kept, tables) == sql(tmp_path / "new", tables)


def test_the_next_format_is_applied_once_and_the_paused_ticket_survives_it(next_release, tmp_path, clock):
    kept = unpack(FORMATS[0], tmp_path)
    next_release("CREATE TABLE trial (seq SERIAL_KEY, id TEXT);\nINSERT INTO trial (id) SELECT id FROM tickets;\n")
    one, other = at_once(*[lambda: Desk.open(kept, clock=clock)] * 2)
    with one, other:
        assert "refunded $199.00" in said(one.graph.invoke(verdict("approve"), ticket("paused")))
    assert sql(kept, "SELECT count(*) FROM trial") == [(4,)]
    assert sql(kept, "SELECT version FROM format") == [(version,) for version in [*FORMATS, NEXT]]


def test_a_migration_that_fails_half_way_changes_nothing(next_release, tmp_path):
    kept = unpack(FORMATS[-1], tmp_path)
    before = sql(kept, "SELECT * FROM sqlite_master")
    next_release("DROP TABLE proposals;\nINSERT INTO missing VALUES (1);\n")
    with pytest.raises(StorageError, match="missing"):
        Desk.open(kept)
    assert sql(kept, "SELECT * FROM sqlite_master") == before and sql(kept, "SELECT max(version) FROM format") < [
        (NEXT,)
    ]


def test_a_workspace_newer_than_the_code_is_refused_with_its_files_untouched(tmp_path):
    kept = unpack(FORMATS[-1], tmp_path)
    sql(kept, f"INSERT INTO format VALUES ({NEXT})")
    before = files(kept)
    with pytest.raises(StorageError, match=f"format {NEXT}.*upgrade Tillkeeper"):
        Desk.open(kept)
    assert files(kept) == before


def test_a_new_workspace_keeps_its_database_out_of_version_control(tmp_path):
    Desk.create(tmp_path / "new").close()
    assert "tillkeeper.db*" in (tmp_path / "new/.gitignore").read_text().split()
