"""CSV in which no text can run as a spreadsheet's formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

# Text that already has apostrophes before such a sign gets one more, so that taking one off is always right.
FORMULA = re.compile(r"(?!-[0-9]+(?:\.[0-9]+)?\Z)['\s]*[-=+@\t\r＝＋－＠]")


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    """Write a header and the rows to a file opened with `newline=""`, and return how many rows there were.

    A missing or `None` value is blank. `table_files.read_tables` gives the same text back.
    """
    writer, count = csv.writer(file), 0
    writer.writerow(map(_guarded, columns))
    for row in rows:
        writer.writerow([_guarded(row.get(column)) for column in columns])
        count += 1
    return count


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text


def _guarded(value: object) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if text and not text[0].isalnum() and FORMULA.match(text) else text
