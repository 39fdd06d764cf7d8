"""Reports for a terminal or a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

import click

from tillkeeper.apps.console import printable
from tillkeeper.domain.errors import Conflict, StorageError


def echo_columns(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """After a blank line, with figures set to the right. Without rows, nothing."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not cells:
        return
    columns = list(zip(header, *cells, strict=True))
    widths = [max(map(len, column)) for column in columns]
    figures = [all(re.fullmatch(r"[-+\d,.%]*", cell) for cell in column[1:]) for column in columns]
    click.echo()
    for row in (header, *cells):
        padded = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, figures, strict=True))
        click.echo("  ".join(padded).rstrip())


def one_line(value: object) -> str:
    return " ".join(printable(value).split())


def major(minor: int, currency: str, sign: str = "") -> str:
    from decimal import Decimal

    from tillkeeper.domain.money import to_major

    return f"{Decimal(to_major(minor, currency)):{sign},f}"


@contextmanager
def new_file(path: Path, *, for_spreadsheet: bool = True) -> Iterator[TextIO]:
    """Claimed before the work starts, and taken back if the work fails."""
    try:
        # A spreadsheet needs the byte order mark to read a CSV file as UTF-8.
        file = path.open("x", encoding="utf-8-sig" if for_spreadsheet else "utf-8", newline="")
        try:
            with file:
                yield file
        except BaseException:
            path.unlink()
            raise
    except FileExistsError:
        raise Conflict(f"{path} exists, and an export never overwrites: remove it, or choose another name") from None
    except BrokenPipeError:  # the terminal's, when the report is piped to `head`
        raise
    except OSError as error:
        place = error.filename or path
        raise StorageError(f"{place}: {error.strerror}: free some space, or choose another place") from error


def optional_file(path: Path | None) -> AbstractContextManager[TextIO | None]:
    return new_file(path) if path else nullcontext()


def save_rows(file: TextIO | None, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    from tillkeeper.stores.spreadsheet import write_csv

    if file:
        click.echo(f"\n{file.name}: {write_csv(file, columns, rows):,} rows")
