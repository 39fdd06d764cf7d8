"""Checked rows wait in a scratch file, so that memory stays flat and the desk's database is locked only to write."""

import json
import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.database import to_json
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.layout import Layout

BATCH = 2000
PRICED_BY = ("plan_id", "quantity", "unit_amount")


@dataclass(frozen=True)
class Origin:
    label: str
    layout: Layout

    def at(self, line: int, column: str | None = None) -> str:
        named = f', column "{self.layout.ours.get(column, column)}"' if column else ""
        return f"{self.label}, row {line}{named}"


class Staged(NamedTuple):
    values: Record  # only the columns that the input has; `extra` is JSON
    origin: Origin
    line: int

    def refuse(self, column: str | None, problem: object) -> InvalidInput:
        return InvalidInput(f"{self.origin.at(self.line, column)}: {problem}")


class Staging:
    """Piles of rows by name. Each comes back in order of id, which is the fastest order to write in."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # private, on disk once it outgrows its cache, and deleted on closing
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute("PRAGMA secure_delete = OFF")
        self._db.execute("PRAGMA cache_size = -20000")
        self._waiting: dict[str, list[tuple[str, int, int, bytes]]] = {}
        self.origins: list[Origin] = []

    def origin(self, label: str, layout: Layout) -> int:
        self.origins.append(Origin(label, layout))
        return len(self.origins) - 1

    def add(self, pile: str, values: Record, origin: int, line: int) -> None:
        if pile not in self._waiting:
            self._db.execute(f"CREATE TABLE {pile} (id TEXT, origin INTEGER, line INTEGER, record BLOB)")
            self._waiting[pile] = []
        waiting = self._waiting[pile]
        waiting.append((values["id"], origin, line, marshal.dumps(values)))
        if len(waiting) >= BATCH:
            self._flush(pile)

    def seal(self) -> None:
        for pile in self._waiting:
            self._flush(pile)
            self._db.execute(f"ALTER TABLE {pile} RENAME TO unsorted")
            self._db.execute(f"CREATE TABLE {pile} AS SELECT * FROM unsorted ORDER BY id, rowid")
            self._db.execute("DROP TABLE unsorted")
            self._db.execute(f"CREATE INDEX {pile}_by_id ON {pile} (id)")

    def join_repeats(self, pile: str) -> list[str]:
        """Make one row of those that share an id. Returns the ids of subscriptions with several prices."""
        if pile not in self._waiting:
            return []
        self._db.execute(f"""CREATE TABLE {pile}_repeats AS SELECT * FROM {pile} WHERE id IN
                             (SELECT id FROM {pile} GROUP BY id HAVING count(*) > 1) ORDER BY id, rowid""")
        self._db.execute(f"DELETE FROM {pile} WHERE id IN (SELECT id FROM {pile}_repeats)")
        bundles = []
        joint: dict[tuple[int, ...], int] = {}
        for _, group in groupby(self._db.execute(f"SELECT * FROM {pile}_repeats"), key=lambda row: row[0]):
            found = list(group)
            rows, origins = self._load(found), tuple(dict.fromkeys(row[1] for row in found))
            if pile == "subscriptions" and _is_bundle(rows):
                bundles.append(rows[0].values["id"])
                rows = [rows[0]._replace(values=rows[0].values | dict.fromkeys(PRICED_BY, ""))]
            if origins not in joint:
                extra = {name: header for row in rows for name, header in row.origin.layout.extra.items()}
                joint[origins] = self.origin(rows[0].origin.label, replace(rows[0].origin.layout, extra=extra))
            self.add(pile, _joined(rows), joint[origins], rows[0].line)
        self._flush(pile)
        return bundles

    def batches(self, pile: str) -> Iterator[list[Staged]]:
        if pile in self._waiting:
            cursor = self._db.execute(f"SELECT * FROM {pile} ORDER BY id")
            while found := cursor.fetchmany(BATCH):
                yield self._load(found)

    def count(self, pile: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {pile}").fetchone()[0])

    def has(self, pile: str, record_id: str) -> bool:
        sql = f"SELECT 1 FROM {pile} WHERE id = ?"
        return pile in self._waiting and self._db.execute(sql, [record_id]).fetchone() is not None

    def close(self) -> None:
        self._db.close()

    def _load(self, found: Iterable[tuple[str, int, int, bytes]]) -> list[Staged]:
        return [Staged(marshal.loads(record), self.origins[origin], line) for _, origin, line, record in found]

    def _flush(self, pile: str) -> None:
        self._db.executemany(f"INSERT INTO {pile} VALUES (?, ?, ?, ?)", self._waiting[pile])
        self._waiting[pile].clear()


def _is_bundle(rows: list[Staged]) -> bool:
    """Stripe lists a subscription once for each of its prices."""
    one_export = rows[0].origin.layout.stripe and all(row.origin is rows[0].origin for row in rows)
    return one_export and len({row.values.get("plan_id") for row in rows}) > 1


def _joined(rows: list[Staged]) -> Record:
    seen: dict[str, tuple[str, Staged]] = {}
    values: Record = {}
    extra: Record = {}
    for row in rows:
        further = json.loads(row.values.pop("extra", "") or "{}")
        for column, value in (row.values | dict.fromkeys(row.origin.layout.extra, "") | further).items():
            earlier, first = seen.setdefault(column, (value, row))
            if earlier != value:
                there = f'"{earlier}" in {first.origin.at(first.line)}'
                raise row.refuse(column, f'{row.values["id"]} has "{value}" here, but {there}: keep one of the rows')
        values |= row.values
        extra |= further
    return values | {"extra": to_json(extra) if extra else ""}
