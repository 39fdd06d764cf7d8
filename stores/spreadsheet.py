"""CSV in which no text can run as a spreadsheet's formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

SIGNS = "-=+@＝＋－＠"
# Text that already has apostrophes before such a sign gets one more, so that taking one off is always right.
FORMULA = re.compile(rf"(?!-[0-9]+(?:\.[0-9]+)?\Z)['\s]*[{SIGNS}\t\r]")

# A spreadsheet that splits on semicolons or tabs does not see our quotation marks, so for it a cell also starts
# after either, or after a line break. An apostrophe there could not be told from the text's own in the exports of
# 0.1.0. This look-alike can: Unicode normalisation replaces it, so no imported text has ever held it.
TICK = "\N{GREEK NUMERAL SIGN}"
INNER_CELL = re.compile(rf'([;\t\r\n][\s";]*)([{SIGNS}]?)')
INNER_GUARD = re.compile(rf"{TICK}(?=[{SIGNS}])")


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
    text = INNER_GUARD.sub("", text) if TICK in text else text
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text


def _guarded(value: object) -> str:
    text = "" if value is None else str(value)
    if text and not text[0].isalnum() and FORMULA.match(text):
        text = f"'{text}"
    if ";" in text or not text.isprintable():
        return INNER_CELL.sub(lambda start: f"{start[1]}{TICK}{start[2]}" if start[2] else start[0], text)
    return text
