"""Tickets on a terminal."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

import click

WIDTH = 100
COLOURS = {"customer": "cyan", "desk": "green", "staff": "magenta"}


def printable(text: object) -> str:
    """A customer's text must not drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text))


def show(label: str, text: object, *, dim: bool = False) -> None:
    lines = [line for part in printable(text).splitlines() for line in textwrap.wrap(part, WIDTH - 12) or [""]]
    for number, line in enumerate(lines):
        margin = click.style(f"{label if number == 0 else '':>10}", fg=COLOURS.get(label), dim=dim)
        click.echo(f"{margin}  {click.style(line, dim=dim)}".rstrip())


def show_reply(out: Mapping[str, Any]) -> None:
    if out["messages"] and not out.get("silent"):
        show("desk", out["messages"][-1].text)
        if cited := [f"{c['document']} ({c['version']}) § {c['section']}" for c in out["citations"]]:
            show("cites", "; ".join(cited), dim=True)
    if out.get("notice"):
        show("note", out["notice"], dim=True)
    show("status", out["status"], dim=True)
