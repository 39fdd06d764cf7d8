"""From a table as it was written to checked rows in our spelling."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cache, lru_cache, partial
from json.encoder import encode_basestring_ascii as json_text

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.facts import column_key
from tillkeeper.stores.records import words
from tillkeeper.stores.records.amounts import in_currency, read_amount, read_quantity, shown_mark
from tillkeeper.stores.records.columns import AMOUNTS, SIGNED, TIMES, Record
from tillkeeper.stores.records.layout import UTC_SUFFIX, Layout, lay_out
from tillkeeper.stores.records.staging import Origin, Staging
from tillkeeper.stores.records.times import read_time, shown_order
from tillkeeper.stores.tables import Cells, Number, Table, fold

NOTHING = {"", "-", "–", "—", "NULL", "null", "Null", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None"}
FREE_TEXT = {"name", "note", "description"}
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Spelling:
    """How a file writes numbers and times. What is `None` is worked out from the file."""

    decimal: str | None = None
    dates: str | None = None
    zone: tzinfo = UTC
    facts: Mapping[str, str] = field(default_factory=dict)  # the policy's own facts, whose columns are read by type


class RowReader:
    """Reads the rows that have one set of columns."""

    def __init__(self, source: Table, layout: Layout, spelling: Spelling) -> None:
        self.layout, self._source, self._origin = layout, source, Origin(source.label, layout)
        types = {fact.replace(".", "s.").casefold(): kind for fact, kind in spelling.facts.items()}
        self._types = {head: types.get(f"{layout.table}.{column_key(name)}") for name, head in layout.extra.items()}
        self._mark = cache(lambda: spelling.decimal or self._shown(AMOUNTS, "money", shown_mark))
        order = cache(lambda: spelling.dates or self._shown(TIMES, "date", shown_order))
        by_type: dict[str | None, words.Parse] = {
            "date": partial(read_time, zone=spelling.zone, file_order=order),
            "money": lambda text: read_amount(text, "", (lambda: ".") if isinstance(text, Number) else self._mark),
            "int": lambda text: "-" * text.startswith("-") + read_quantity(text.removeprefix("-"), self._mark),
        }
        self._typed = [(header, by_type[kind]) for header, kind in self._types.items() if kind in by_type]
        self._amount = lru_cache(65536, typed=True)(self._read_amount)
        self._amounts = [(column, header) for column, header in layout.ours.items() if column in AMOUNTS]
        self._free = [(column, header) for column, header in layout.ours.items() if column in FREE_TEXT]
        self._parsed: list[tuple[str, str, words.Parse]] = []
        for column, header in layout.ours.items():
            if column in TIMES:
                zone = UTC if UTC_SUFFIX.search(header) else spelling.zone
                self._parsed.append((column, header, partial(read_time, zone=zone, file_order=order)))
            elif column == "quantity":
                self._parsed.append((column, header, cache(partial(read_quantity, file_mark=self._mark))))
            elif column not in AMOUNTS | FREE_TEXT:
                self._parsed.append((column, header, words.parser(layout.table, column) or str))
        self._extra = [(f"{json_text(name)}:", header) for name, header in sorted(layout.extra.items())]
        self._currency = next((header for header in layout.extra.values() if fold(header) == "currency"), None)

    def read(self, line: int, cells: Cells) -> Record:
        values: Record = {}
        column = None
        try:
            for column, header, parse in self._parsed:
                text = cells[header]
                values[column] = "" if text in NOTHING else str(parse(text))
            for column, header in self._free:
                values[column] = str(cells[header])
            currency = values.get("currency") or (cells[self._currency].upper() if self._currency else "")
            for column, header in self._amounts:
                values[column] = self._amount(cells[header], currency, column)
            if not (text := "".join(values.values())).isprintable() and UNSTORABLE.search(text):
                column = next(name for name, value in values.items() if UNSTORABLE.search(value))
                raise InvalidInput("it holds a character that is not text: remove it")
        except InvalidInput as error:
            raise InvalidInput(f"{self._origin.at(line, column)}: {error}") from None
        for header, parse in self._typed:
            try:
                cells = cells | {header: "" if cells[header] in NOTHING else parse(cells[header])}
            except InvalidInput as error:
                raise InvalidInput(f'{self._source.label}, row {line}, column "{header}": {error}') from None
        if self._extra:
            extra = ",".join([name + json_text(text) for name, header in self._extra if (text := cells[header])])
            values["extra"] = f"{{{extra}}}" if extra else ""
        return values

    def _read_amount(self, text: str, currency: str, column: str) -> str:
        if text in NOTHING:
            return ""
        amount = read_amount(text, currency, (lambda: ".") if isinstance(text, Number) else self._mark)
        if amount.startswith("-") and (self.layout.table, column) not in SIGNED:
            raise InvalidInput(f'"{text}" is negative: write amounts without a sign, and money given back as refunds')
        return in_currency(amount, currency) if currency else amount

    def _shown(self, columns: set[str], kind: str, shows: Callable[[str], str | None]) -> str | None:
        """The one habit that the rest of the file proves."""
        headers = [header for column, header in self.layout.ours.items() if column in columns]
        headers += [header for header, declared in self._types.items() if declared == kind]
        texts = (cells.get(header, "") for _, cells in self._source.rows() for header in headers)
        habits = {shows(text) for text in texts if not isinstance(text, Number)} - {None}
        return habits.pop() if len(habits) == 1 else None


def read_rows(
    source: Table, table: str, spelling: Spelling, staging: Staging
) -> Iterator[tuple[RowReader, int, int, Cells]]:
    """Each row, with the reader and the origin for its columns: in JSON they may differ from row to row."""
    readers: dict[tuple[str, ...], tuple[RowReader, int]] = {}
    for line, cells in source.rows():
        headers = tuple(cells)
        if (found := readers.get(headers)) is None:
            try:
                layout = lay_out(table, headers)
            except InvalidInput as error:
                raise InvalidInput(f"{source.label}: {error}") from None
            if "id" not in layout.ours:
                raise InvalidInput(f'{source.label}, row {line}: there is no column "id": export it again with ids')
            found = readers[headers] = RowReader(source, layout, spelling), staging.origin(source.label, layout)
        yield found[0], found[1], line, cells
