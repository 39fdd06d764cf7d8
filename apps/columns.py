"""Reports for a terminal or a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
def new_file(path: Path | None) -> Iterator[TextIO | None]:
    """Claimed before the work starts, and taken back if the work fails."""
    if path is None:
        yield None
        return
    try:
        file = path.open("x", encoding="utf-8-sig", newline="")
    except FileExistsError:
        raise Conflict(f"{path} exists: remove it, or choose another name") from None
    except OSError as error:
        raise StorageError(f"{path}: {error.strerror}: choose another place") from None
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise


def save_rows(file: TextIO | None, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    from tillkeeper.stores.spreadsheet import write_csv

    if file:
        click.echo(f"\n{file.name}: {write_csv(file, columns, rows):,} rows")
