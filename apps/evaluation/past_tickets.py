"""Reads a help desk's export of past tickets."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time
from email.utils import parseaddr
from functools import cache
from pathlib import Path

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.records.times import is_written_as_midnight, read_time, shown_order, zone_named
from tillkeeper.stores.table_files import read_tables
from tillkeeper.stores.tables import Table, fold

COLUMNS = {  # the names that each goes by, the best first
    "message": ("message", "body", "text", "description", "content", "first message", "comment", "question"),
    "subject": ("subject", "title"),
    "id": ("ticket id", "ticket", "conversation id", "ticket number", "id", "number"),
    "customer": ("customer id", "account id", "customer"),
    "email": ("email", "requester email", "customer email", "contact email", "email address", "from"),
    "role": ("role", "requester role"),
    "date": ("created at", "created", "date", "created date", "created time", "opened at", "received", "timestamp"),
}


@dataclass(frozen=True, slots=True)
class PastTicket:
    id: str
    text: str
    customer: str = ""
    email: str = ""
    role: str = ""
    at: datetime | None = None
    day_only: bool = False  # its time of day is not known


def read_tickets(
    path: Path | str, *, dates: str | None = None, timezone: str = "UTC", encoding: str = "utf-8"
) -> list[PastTicket]:
    """The oldest first. Of several rows with one id, only the first message counts: the rest answered a person."""
    known = [name for names in COLUMNS.values() for name in names]
    tables = read_tables(path, known, encoding=encoding)
    usable = [table for table in tables if _columns(table).keys() & {"message", "subject"}]
    if not usable:
        raise InvalidInput(f'{path} needs a column named "message"; it has {", ".join(tables[0].columns)}')
    tickets = [ticket for table in usable for ticket in _tickets(table, dates, timezone)]
    if not tickets:
        raise InvalidInput(f"{path} has a header and no tickets: export it again")
    first: dict[tuple[str, str], PastTicket] = {}
    for ticket in sorted(tickets, key=lambda ticket: ticket.at or datetime.max.replace(tzinfo=UTC)):
        first.setdefault((ticket.id, ticket.customer), ticket)
    return list(first.values())


def _columns(table: Table) -> dict[str, str]:
    written = {fold(column).removesuffix("utc"): column for column in table.columns}
    found = {key: [written[fold(name)] for name in names if fold(name) in written] for key, names in COLUMNS.items()}
    return {key: names[0] for key, names in found.items() if names}


def _tickets(table: Table, dates: str | None, timezone: str) -> Iterator[PastTicket]:
    columns, zone = _columns(table), zone_named(timezone)

    @cache
    def order() -> str | None:
        shown = {shown_order(row.get(columns["date"], "")) for _, row in table.rows()} - {None}
        return dates or (shown.pop() if len(shown) == 1 else None)

    for number, row in table.rows():
        cells = {key: row.get(columns.get(key, ""), "") for key in COLUMNS}
        try:
            at = datetime.fromisoformat(read_time(cells["date"], zone, order)) if cells["date"] else None
        except InvalidInput as error:
            raise InvalidInput(f'{table.label}, row {number}, column "{columns["date"]}": {error}') from None
        # A bare date is read as midnight UTC, and many exports write one that way. 20:00 in New York is not one.
        day_only = at is not None and at.time() == time.min and is_written_as_midnight(cells["date"], order)
        subject = "" if cells["subject"] in cells["message"] else cells["subject"]
        text = "\n\n".join(filter(None, [subject, cells["message"]]))
        name = cells["id"] or f"{table.names[0]} row {number}"
        yield PastTicket(name, text, cells["customer"], parseaddr(cells["email"])[1], cells["role"], at, day_only)
