"""Records out, in the shape that they come in."""

import json
from collections.abc import Iterator
from pathlib import Path

from tillkeeper.domain.errors import Conflict, NotFound, StorageError
from tillkeeper.stores.database import Database
from tillkeeper.stores.records.columns import DATED_BY, TABLES, Record, quoted
from tillkeeper.stores.spreadsheet import write_csv

PAGE = 5000


def export_tables(db: Database, customer_id: str | None = None) -> dict[str, list[Record]]:
    """Every table, for everyone or for one customer (with all plans). Dated rows come oldest first."""
    _check_customer(db, customer_id)
    further = further_columns(db)
    tables = {table: list(_rows(db, table, further[table], customer_id)) for table in TABLES}
    for table, column in DATED_BY.items():
        tables[table].sort(key=lambda row: row[column])
    return tables


def export_files(
    db: Database, folder: Path | str, customer_id: str | None = None, *, overwrite: bool = False
) -> dict[Path, int]:
    """Write a CSV file for each table, in order of id. Returns how many rows each file has."""
    _check_customer(db, customer_id)
    paths = {table: Path(folder) / f"{table}.csv" for table in TABLES}
    if not overwrite and (taken := next((path for path in paths.values() if path.exists()), None)):
        raise Conflict(f"{taken} exists: choose another folder, or replace the files with --overwrite")
    further, counts = further_columns(db), {}
    drafts = {table: path.with_name(f".{path.name}.part") for table, path in paths.items()}
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        try:
            for table, draft in drafts.items():
                rows = _rows(db, table, further[table], customer_id)
                counts[paths[table]] = _write(draft, [*TABLES[table], *further[table]], rows)
            for table, draft in drafts.items():
                draft.replace(paths[table])
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{folder}: {error.strerror}: free some space, or choose another folder") from error
    return counts


def further_columns(db: Database) -> dict[str, list[str]]:
    rows = db.query("SELECT table_name, name FROM record_columns")
    return {table: sorted(row["name"] for row in rows if row["table_name"] == table) for table in TABLES}


def _check_customer(db: Database, customer_id: str | None) -> None:
    if customer_id is not None and not db.one("SELECT 1 FROM customers WHERE id = ?", [customer_id]):
        raise NotFound(f'there is no customer "{customer_id}": check the id, or import the customers first')


def _rows(db: Database, table: str, further: list[str], customer_id: str | None) -> Iterator[Record]:
    blanks = dict.fromkeys(further, "")
    for row in _stored(db, table, customer_id):
        extra = row.pop("extra")
        row |= blanks
        yield row | json.loads(extra) if extra else row


def _stored(db: Database, table: str, customer_id: str | None) -> Iterator[Record]:
    sql = f"SELECT {quoted(TABLES[table])}, extra FROM {table}"
    if customer_id is not None and table != "plans":
        rows = db.query(f"{sql} WHERE {'id' if table == 'customers' else 'customer_id'} = ?", [customer_id])
        yield from sorted(rows, key=lambda row: row["id"])
        return
    last = ""
    while page := db.query(f"{sql} WHERE id > ? ORDER BY id LIMIT {PAGE}", [last]):
        last = page[-1]["id"]
        yield from page


def _write(path: Path, columns: list[str], rows: Iterator[Record]) -> int:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # the mark tells Excel that it is UTF-8
        return write_csv(file, columns, rows)
