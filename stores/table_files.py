"""Tables from CSV, Excel and JSON Lines files, as people save them."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.spreadsheet import unguarded
from tillkeeper.stores.tables import Cells, Table, cell, fold

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *JSON_LINES)
SEPARATORS = ",;\t|"
HEAD = 50  # rows in which the header is looked for
LONGEST_CELL = 10_000_000  # characters: far more than any e-mail thread, yet an unclosed quotation cannot fill memory

Grid = Iterator[tuple[int, list[str]]]


def read_tables(path: Path | str, known: Iterable[str] = (), *, encoding: str = "utf-8") -> list[Table]:
    """The tables in a file: one, or one for each visible sheet. Cells are trimmed text, and empty rows are left out.

    The header is the row with the most `known` column names, whatever their case and spacing, or else the widest.
    """
    path, names = Path(path), {fold(name) for name in known}
    if path.suffix.lower() in WORKBOOKS:
        tables = _sheets(path, names)
    elif path.suffix.lower() in JSON_LINES:
        rows = partial(_objects, path, encoding)
        columns = tuple(dict.fromkeys(column for _, row in islice(rows(), HEAD) for column in row))
        tables = [Table(str(path), (path.stem,), columns, rows)] if columns else []
    else:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))  # the whole process shares it
        with _open(path, encoding) as file:
            head = list(islice(file, HEAD))
        separator = max(SEPARATORS, key=lambda separator: _best_header(head, separator, names))
        tables = _headed(str(path), (path.stem,), partial(_lines, path, encoding, separator), names)
    if not tables:
        raise InvalidInput(f"{path} is empty: export it again")
    return tables


@contextmanager
def _open(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig" if fold(encoding) == "utf8" else encoding, newline="") as file:
            yield file
    except UnicodeError:
        way_out = 'save it as "CSV UTF-8", or name its encoding, such as --encoding cp1252 or utf-16'
        raise InvalidInput(f"{path} is not {encoding} text: {way_out}") from None
    except LookupError:
        raise InvalidInput(f'"{encoding}" is not an encoding: try utf-8, utf-16 or cp1252') from None
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}: check the path") from None


def _likeness(row: list[str], known: set[str]) -> tuple[int, int]:
    names = {fold(text) for text in row} - {""}
    return len(names & known), 0 if names & known else len(names)


def _best_header(lines: list[str], separator: str, known: set[str]) -> tuple[int, int]:
    with suppress(csv.Error):
        return max((_likeness(row, known) for row in csv.reader(lines, delimiter=separator)), default=(0, 0))
    return 0, 0


def _lines(path: Path, encoding: str, separator: str) -> Grid:
    with _open(path, encoding) as file:
        last, number, width, row = "", 0, 0, list[str]()
        lines = (last := line for line in file)
        try:
            for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
                width = max(width, len(row))
                plain = (whole := "".join(row)).isascii() and "'" not in whole
                yield number, list(map(str.strip, row)) if plain else [cell(unguarded(text)) for text in row]
        except csv.Error as error:
            way_out = "shorten that cell, or " * ("field limit" in str(error)) + "check the quotation marks in that row"
            raise InvalidInput(f"{path}, row {number + 1}: {error}: {way_out}") from None
        if 1 < len(row) < width and not last.endswith(("\n", "\r")):
            raise InvalidInput(f"{path}, row {number}: the file ends in the middle of a row: export it again")


def _sheets(path: Path, known: set[str]) -> list[Table]:
    from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

    def grid(sheet: CalamineSheet) -> Grid:
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, [cell(value) for value in row]

    try:
        with CalamineWorkbook.from_path(path) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = [
                sheet for name in shown if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
            ]
    except (CalamineError, OSError) as error:
        raise InvalidInput(f"{path} cannot be read as a workbook ({error}): save it again, or as CSV") from None
    labels = [f'{path}, sheet "{sheet.name}"' if len(sheets) > 1 else str(path) for sheet in sheets]
    return [
        table
        for label, sheet in zip(labels, sheets, strict=True)
        for table in _headed(label, (sheet.name, path.stem), partial(grid, sheet), known)
    ]


def _headed(label: str, names: tuple[str, ...], grid: Callable[[], Grid], known: set[str]) -> list[Table]:
    start, header = max(islice(grid(), HEAD), key=lambda row: _likeness(row[1], known), default=(0, []))
    columns = tuple(str(name) for name in header if name)
    if twice := next((name for name in columns if columns.count(name) > 1), None):
        raise InvalidInput(f'{label}, row {start}: two columns are named "{twice}": rename or remove one')
    named = [place for place, name in enumerate(header) if name]
    width = named[-1] + 1 if named else 0

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, row in islice(grid(), start, None):
            if not any(row) or row == header:
                continue
            if not len(row) == width == len(named):
                if any(row[width:]):
                    problem = "it has more values than the header has names: name the column, or quote the value"
                    raise InvalidInput(f"{label}, row {number}: {problem} that holds a separator")
                row = [row[place] if place < len(row) else "" for place in named]
            yield number, dict(zip(columns, row, strict=True))

    return [Table(label, names, columns, rows)] if columns else []


def _objects(path: Path, encoding: str) -> Iterator[tuple[int, Cells]]:
    decode = json.JSONDecoder(parse_float=Decimal).decode
    with _open(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if not (line := line.strip().removesuffix(",")):
                continue
            try:
                value = decode(line)
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict):
                raise InvalidInput(f"{path}, row {number}: it is not a JSON object: write one whole object a line")
            if value:
                yield number, {name.strip(): cell(item) for name, item in value.items()}
