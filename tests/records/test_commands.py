from click.testing import CliRunner

from tillkeeper import Desk
from tillkeeper.apps.cli import main


def test_the_commands_import_say_what_is_lacking_and_export(tmp_path):
    def run(*args):
        return CliRunner().invoke(main, [*map(str, args), "--desk", str(tmp_path / "desk")])

    with Desk.create(tmp_path / "desk"):
        (tmp_path / "customers.csv").write_text("ID;Tier\nC1;Standard\n")
    imported = run("import", tmp_path / "customers.csv").output
    assert "customers: 1 added, 0 updated, 0 unchanged" in imported
    assert "customer.region: 1 of 1 customers have no region" in imported
    assert "customers.csv: 1 row" in run("export", tmp_path / "out").output
    assert "C1,,,standard" in (tmp_path / "out/customers.csv").read_text(encoding="utf-8")
    again = run("export", tmp_path / "out")
    assert (again.exit_code, "--overwrite" in again.output) == (1, True)


def test_a_declared_fact_is_read_alike_from_python_and_from_a_file(desk, tmp_path):
    (desk.path / "policies/usage.md").write_text("---\nfacts:\n  customer.last_used: date\n---\n# Usage\nWe note it.\n")
    (tmp_path / "customers.csv").write_text("id,last_used\nC1,31 March 2026\n")
    assert (
        CliRunner().invoke(main, ["import", str(tmp_path / "customers.csv"), "--desk", str(desk.path)]).exit_code == 0
    )
    desk.import_records({"customers": [{"id": "C2", "last_used": "31 March 2026"}]})
    (tmp_path / "customers.csv").write_text("id,last_used\nC3,31 March 2026\n")
    desk.import_files([tmp_path / "customers.csv"])
    assert [row["last_used"][:10] for row in desk.export_records()["customers"]] == ["2026-03-31"] * 3
