"""What the commands share: `--by`, and `--desk`, which may stand before or after a command's name."""

import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from tillkeeper.desk import Desk


def _remember(ctx: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder is not None:
        ctx.meta["desk"] = folder


desk_option = click.option(
    "--desk",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    expose_value=False,
    callback=_remember,
    help="The workspace folder (default: this one).",
)
by_option = click.option("--by", required=True, metavar="NAME", help="Who is responsible, for the audit.")


def workspace() -> Path:
    folder: Path = click.get_current_context().meta.get("desk", Path())
    return folder


def open_desk(**options: Any) -> "Desk":
    """The chosen workspace, open until the command ends."""
    if "tillkeeper.desk" not in sys.modules:
        # Libraries make no garbage as they load, and searching them for it costs a fifth of the start.
        gc.disable()
        import_module("tillkeeper.desk")
        gc.freeze()
        gc.enable()
    from tillkeeper.desk import Desk

    return click.get_current_context().with_resource(Desk.open(workspace(), **options))
