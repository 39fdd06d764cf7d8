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
