"""`tillkeeper import` and `tillkeeper export`."""

from pathlib import Path
from typing import Any

import click

from tillkeeper.apps.options import desk_option, open_desk


@click.command("import")
@desk_option
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--table", metavar="NAME", help="The table that the files hold (default: from their names or columns).")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 03/04/2026.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark, for an amount like 1.234.")
@click.option("--timezone", default="UTC", metavar="ZONE", help="The zone of times that name none (default: UTC).")
@click.option("--encoding", default="utf-8", metavar="NAME", help="The encoding of text files (default: utf-8).")
@click.option("--newer", is_flag=True, help="The files are later than every change so far: take them as they are.")
def import_records(files: tuple[Path, ...], **options: Any) -> None:
    """Import records from CSV, Excel or JSON Lines files, or a folder of them: all or nothing."""
    from tillkeeper.stores.records.lacking import lacking

    desk = open_desk()
    report = desk.import_files(files, progress=True, **options)
    for table, counts in report.tables.items():
        click.echo(f"{table}: {counts.added:,} added, {counts.updated:,} updated, {counts.unchanged:,} unchanged")
    for note in report.notes:
        click.echo(note)
    if lacks := lacking(desk.db, desk.policy.facts_needed()):
        click.echo("\nThe rules need facts that the records lack. A ticket that depends on one goes to a person.")
        for lack in lacks:
            click.echo(f"  {lack}")


@click.command("export")
@desk_option
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--customer", metavar="ID", help="Only this customer's records, with all plans.")
@click.option("--overwrite", is_flag=True, help="Replace the files of an earlier export.")
def export_records(folder: Path, customer: str | None, overwrite: bool) -> None:
    """Write the records to a folder, as one CSV file a table."""
    from tillkeeper.stores.records.exporting import export_files

    for path, rows in export_files(open_desk().records_database(), folder, customer, overwrite=overwrite).items():
        click.echo(f"{path}: {rows:,} {'row' if rows == 1 else 'rows'}")
