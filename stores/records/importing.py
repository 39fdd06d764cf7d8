"""Records in: upsert by id, all or nothing."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

from tillkeeper.domain.errors import InvalidInput, StorageError
from tillkeeper.stores.database import Database
from tillkeeper.stores.records.columns import TABLES, check_table
from tillkeeper.stores.records.intake import stage
from tillkeeper.stores.records.reading import Spelling
from tillkeeper.stores.records.recognising import KNOWN, table_of
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staging
from tillkeeper.stores.records.times import zone_named
from tillkeeper.stores.records.upsert import Upsert
from tillkeeper.stores.table_files import SUFFIXES, read_tables
from tillkeeper.stores.tables import Cells, Table, cell

__all__ = ["ImportReport", "import_files", "import_tables"]

MARKS = {None: None, "point": ".", "comma": ","}


def import_tables(
    db: Database,
    tables: Mapping[str, Iterable[Mapping[str, str]]],
    *,
    newer: bool = False,
    sandbox: bool = False,
    facts: Mapping[str, str] | None = None,
) -> ImportReport:
    """Store `{table: [row, ...]}`. A column that a row lacks keeps its stored value, and a blank is unknown.

    `newer` vouches that the rows are later than every change the desk made. With `sandbox` there is no provider,
    so a refund with a new id is never one of the desk's own. `facts` are the policy's own, with their types.
    """
    if not isinstance(tables, Mapping):
        raise InvalidInput('records are given by table, like {"customers": [{"id": "C-1"}]}')
    sources = [(_listed(check_table(name), rows), name) for name, rows in tables.items()]
    return _import(db, sources, Spelling(decimal=".", facts=facts or {}), ImportReport(), newer=newer, sandbox=sandbox)


def import_files(
    db: Database,
    paths: Iterable[Path | str],
    *,
    table: str | None = None,
    dates: Literal["dmy", "mdy"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    timezone: str = "UTC",
    encoding: str = "utf-8",
    newer: bool = False,
    sandbox: bool = False,
    progress: bool = False,
    facts: Mapping[str, str] | None = None,
) -> ImportReport:
    """`import_tables` for CSV, Excel and JSON Lines files, or folders of them, in our columns or Stripe's."""
    if dates not in (None, "dmy", "mdy") or decimal not in MARKS:
        raise InvalidInput('dates must be "dmy" or "mdy", and decimal must be "point" or "comma"')
    spelling = Spelling(MARKS[decimal], dates, zone_named(timezone), facts or {})
    report = ImportReport()

    def sources() -> Iterator[tuple[Table, str]]:
        for path in _files([paths] if isinstance(paths, str | Path) else paths):
            found = [
                (s, check_table(table) if table else table_of(s)) for s in read_tables(path, KNOWN, encoding=encoding)
            ]
            if not any(name for _, name in found):
                raise InvalidInput(f'{path} has no header that names our columns: add one, with at least "id"')
            for source, name in found:
                if name:
                    yield _with_progress(source) if progress else source, name
                else:
                    report.remark("Sheets skipped, having none of our columns", source.label)

    return _import(db, sources(), spelling, report, newer=newer, sandbox=sandbox)


def _files(paths: Iterable[Path | str]) -> Iterator[Path]:
    for path in map(Path, paths):
        inside = [file for file in path.glob("[!.~]*") if file.suffix.lower() in SUFFIXES] if path.is_dir() else [path]
        if not inside:
            raise InvalidInput(f"{path} holds no CSV, Excel or JSON Lines file: name the files to import")
        yield from sorted(inside)


def _with_progress(source: Table) -> Table:
    """A count of rows on a terminal, once reading has taken a second."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    return replace(
        source, rows=lambda: iter(tqdm(source.rows(), source.label, unit=" rows", delay=1, leave=False, disable=None))
    )


def _import(
    db: Database,
    sources: Iterable[tuple[Table, str]],
    spelling: Spelling,
    report: ImportReport,
    *,
    newer: bool,
    sandbox: bool,
) -> ImportReport:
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
