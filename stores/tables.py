"""A table of text, wherever it came from."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

Cells = dict[str, str]


class Number(str):
    """A cell that its file typed as a number, so that its point is certainly a decimal point."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    label: str  # for messages: the file, and the sheet if there are several
    names: tuple[str, ...]  # the sheet's name, if any, then the file's without its suffix
    columns: tuple[str, ...]  # as written
    rows: Callable[[], Iterator[tuple[int, Cells]]]  # each row with its number; every call starts again


def cell(value: object) -> str:
    """Any value as trimmed text. `None` and NaN are blank."""
    if isinstance(value, str):
        return normalize("NFC", value.strip())  # an accent is the same however it was typed
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or value != value:
        return ""
    if isinstance(value, dict | list):
        return json.dumps(value, default=str, ensure_ascii=False)
    if isinstance(value, float):
        value = Decimal(f"{value:.15g}")  # all the digits that a spreadsheet keeps
    return Number(f"{value:f}") if isinstance(value, Decimal) and abs(value.adjusted()) < 40 else str(value)


def fold(column: str) -> str:
    """What is left of a column's name without case, spaces and punctuation: `Customer ID` is `customerid`."""
    return re.sub(r"[\W_]+", "", column.casefold())
