"""Staged rows into the tables, a batch at a time, inside the caller's transaction."""

import json
from collections.abc import Iterable
from operator import itemgetter

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.database import Database, marks, to_json
from tillkeeper.stores.records.amounts import in_currency
from tillkeeper.stores.records.columns import AMOUNTS, REQUIRED, TABLES, Record, quoted
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staged

STORED = {table: (*columns, "extra") for table, columns in TABLES.items()}
STORED["refunds"] += ("customer_id", "counted_at")
BLANK = {table: dict.fromkeys(columns, "") for table, columns in STORED.items()}
PRICED = {table: [c for c in columns if c in AMOUNTS and c != "balance"] for table, columns in TABLES.items()}


def select(db: Database, table: str, column: str, values: Iterable[str]) -> list[Record]:
    wanted = list(values)
    return db.query(f"SELECT * FROM {table} WHERE {column} IN ({marks(wanted)})", wanted) if wanted else []


def by_id(db: Database, table: str, ids: Iterable[str]) -> dict[str, Record]:
    return {row["id"]: row for row in select(db, table, "id", ids)}


def merged(table: str, staged: Staged, stored: Record | None) -> Record:
    """The stored row, with the columns that the input has."""
    row = (stored or BLANK[table]) | staged.values
    if stored and stored["extra"] != row["extra"] and stored["extra"]:
        kept = {name: v for name, v in json.loads(stored["extra"]).items() if name not in staged.origin.layout.extra}
        extra = kept | json.loads(row["extra"] or "{}")
        row["extra"] = to_json(dict(sorted(extra.items()))) if extra else ""
    return row


def check(table: str, row: Record, staged: Staged, currency: str) -> None:
    """Refuse a row that the desk could not read, and give its amounts their currency's decimals."""
    for column in REQUIRED[table]:
        if not row[column]:
            problem = "it is blank: fill it in" if column in staged.values else "there is no such column: add it"
            raise staged.refuse(column, f"{problem}, as {row['id']} cannot be stored among the {table} without it")
    for column in PRICED[table] if currency else ():
        if row[column]:
            try:
                row[column] = in_currency(row[column], currency)
            except InvalidInput as error:
                raise staged.refuse(column, error) from None


def write(db: Database, table: str, rows: list[Record]) -> None:
    columns = STORED[table]
    updates = ", ".join(f'"{column}" = excluded."{column}"' for column in columns[1:])
    sql = f"INSERT INTO {table} ({quoted(columns)}) VALUES ({marks(columns)}) ON CONFLICT (id) DO UPDATE SET {updates}"
    if rows:
        db.execute_many(sql, map(itemgetter(*columns), rows))


def save(db: Database, table: str, rows: list[Record], stored: dict[str, Record], report: ImportReport) -> list[Record]:
    """Write and count the rows. Returns those that changed anything."""
    changed = [row for row in rows if row != stored.get(row["id"])]
    write(db, table, changed)
    counts, updated = report.counts(table), sum(row["id"] in stored for row in changed)
    counts.added += len(changed) - updated
    counts.updated += updated
    counts.unchanged += len(rows) - len(changed)
    return changed
