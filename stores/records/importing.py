"""Records in: upsert by id, all or nothing."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from tillkeeper.domain.errors import InvalidInput, StorageError
from tillkeeper.stores.database import Database
from tillkeeper.stores.records.columns import TABLES, check_table
from tillkeeper.stores.records.intake import stage
from tillkeeper.stores.records.reading import Spelling
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staging
from tillkeeper.stores.records.upsert import Upsert
from tillkeeper.stores.tables import Cells, Table, cell

__all__ = ["ImportReport", "import_tables"]


def import_tables(
    db: Database, tables: Mapping[str, Iterable[Mapping[str, str]]], *, newer: bool = False, sandbox: bool = False
) -> ImportReport:
    """Store `{table: [row, ...]}`. A column that a row lacks keeps its stored value, and a blank is unknown.

    `newer` vouches that the rows are later than every change the desk made. With `sandbox` there is no provider,
    so a refund with a new id is never one of the desk's own.
    """
    if not isinstance(tables, Mapping):
        raise InvalidInput('records are given by table, like {"customers": [{"id": "C-1"}]}')
    sources = [(_listed(check_table(name), rows), name) for name, rows in tables.items()]
    return _import(db, sources, Spelling(decimal="."), newer=newer, sandbox=sandbox)


def _import(
    db: Database, sources: Iterable[tuple[Table, str]], spelling: Spelling, *, newer: bool, sandbox: bool
) -> ImportReport:
    report = ImportReport()
    with closing(Staging()) as staging:
        try:
            for source, table in sources:
                stage(source, table, spelling, staging, report)
            staging.seal()
            for pile in (*TABLES, "totals"):
                for bundle in staging.join_repeats(pile):
                    report.remark("Subscriptions with several prices, whose plan is left unknown", bundle)
            Upsert(db, staging, report, newer=newer, sandbox=sandbox).run()
        except sqlite3.OperationalError as error:
            raise StorageError(f"the import's scratch file: {error}: free some space, or set TMPDIR") from error
    return report


def _listed(name: str, rows: Iterable[Mapping[str, str]]) -> Table:
    problem = f'{name} must be a list of rows, like [{{"id": "1"}}]'
    if not isinstance(rows, Iterable):
        raise InvalidInput(problem)
    once = iter(rows) is rows  # a generator is read as it comes, and never looked through for its date order

    def read() -> Iterator[tuple[int, Cells]]:
        nonlocal rows
        given = rows
        if once:
            rows = ()
        for line, row in enumerate(given, 1):
            if not isinstance(row, Mapping):
                raise InvalidInput(problem)
            yield line, {str(column): cell(value) for column, value in row.items()}

    return Table(name, (name,), (), read)
