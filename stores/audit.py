"""The audit. It reads only the ledger's append-only tables, so nothing that it shows can have been edited."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from functools import cache
from typing import Any, TextIO

from tillkeeper.domain.errors import InvalidInput, NotFound
from tillkeeper.domain.time import now
from tillkeeper.stores.audit_rows import AuditEvent, AuditRecord, records_of
from tillkeeper.stores.database import Database, Row, marks
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.spreadsheet import write_csv

PAGE = 500
FORMATS = ("csv", "jsonl")


@dataclass(frozen=True, slots=True)
class Selection:
    """Which part of the audit to read. The dates are UTC days, and both are included."""

    customer_id: str | None = None
    ticket_id: str | None = None
    since: date | None = None
    until: date | None = None

    def conditions(self, proposal: str, time: str) -> dict[str, str]:
        if self.since and self.until and self.since > self.until:
            raise InvalidInput(f"the audit's first day, {self.since}, is after its last, {self.until}")
        given = {
            f"{proposal} IN (SELECT id FROM proposals WHERE customer_id = ?)": self.customer_id,
            f"{proposal} IN (SELECT id FROM proposals WHERE ticket_id = ?)": self.ticket_id,
            f"substr({time}, 1, 10) >= ?": f"{self.since:%Y-%m-%d}" if self.since else None,
            f"substr({time}, 1, 10) <= ?": f"{self.until:%Y-%m-%d}" if self.until else None,
        }
        return {condition: value for condition, value in given.items() if value is not None}


class Audit:
    """`records`, `events` and `export` take the fields of `Selection` as keywords, and read a page at a time."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._wording = cache(Ledger(db, now).wording)  # only read, so the clock is never asked

    def get(self, any_id: str) -> list[AuditRecord]:
        """The record of one action, or those of all the actions of a proposal or an approval."""
        decisions = self._db.query("SELECT * FROM decisions WHERE id = ?", [any_id.partition("-")[0]])
        if found := [r for r in self._records(decisions) if any_id in (r.proposal_id, r.action_id)]:
            return found
        raise NotFound(f'there is no action or proposal "{any_id}": `tillkeeper audit` lists them all')

    def records(self, **selection: Any) -> Iterator[AuditRecord]:
        """One for each action, and one for each decision that led to none, in the order of deciding."""
        for page in self._pages("decisions", Selection(**selection).conditions("id", "decided_at")):
            yield from self._records(page)

    def events(self, **selection: Any) -> Iterator[AuditEvent]:
        """The log itself, which also says who stopped and started automatic actions."""
        for page in self._pages("audit", Selection(**selection).conditions("proposal_id", "at")):
            yield from map(_event, page)

    def export(self, file: TextIO, format: str = "csv", *, events: bool = False, **selection: Any) -> int:
        """Write to a file opened with `newline=""`, and return the number of rows."""
        if format not in FORMATS:
            raise InvalidInput(f'the audit is exported as "csv" or "jsonl", not "{format}"')
        Selection(**selection).conditions("", "")  # refused before anything is written
        rows = map(vars, self.events(**selection) if events else self.records(**selection))
        if format == "csv":
            return write_csv(file, [f.name for f in fields(AuditEvent if events else AuditRecord)], map(_cells, rows))
        return sum(bool(file.write(json.dumps(row, default=vars) + "\n")) for row in rows)

    def _pages(self, table: str, conditions: Mapping[str, str]) -> Iterator[list[Row]]:
        sql = f"SELECT * FROM {table} WHERE {' AND '.join(['seq > ?', *conditions])} ORDER BY seq LIMIT {PAGE}"
        last = 0
        while page := self._db.query(sql, [last, *conditions.values()]):
            yield page
            last = page[-1]["seq"]

    def _records(self, decisions: Sequence[Row]) -> Iterator[AuditRecord]:
        history: dict[str, list[AuditEvent]] = {row["id"]: [] for row in decisions}
        sql = f"SELECT * FROM audit WHERE proposal_id IN ({marks(history)}) ORDER BY seq"
        for row in self._db.query(sql, list(history)) if history else ():
            history[row["proposal_id"]].append(_event(row))
        for row in decisions:
            yield from records_of(row, history[row["id"]], self._wording)


def _event(row: Row) -> AuditEvent:
    return AuditEvent(row["seq"], row["at"], row["proposal_id"], row["event"], row["actor"], json.loads(row["detail"]))


_as_json = json.JSONEncoder(ensure_ascii=False, default=vars).encode


def _cells(row: Row) -> Row:
    """Lists of text are joined for reading. Anything else that is nested is JSON."""
    joined = {
        name: separator.join(row[name])
        for name, separator in (("approved_by", "; "), ("rules", "; "), ("policy_text", "\n\n"))
        if name in row
    }
    nested = {n: _as_json(v) if v else "" for n, v in row.items() if isinstance(v, list | dict) and n not in joined}
    return row | joined | nested
