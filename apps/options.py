"""What the commands share: `--by`, dates, and `--desk`, which may stand before or after a command's name."""

import gc
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from tillkeeper.desk import Desk
    from tillkeeper.stores.database import Database

DAY = click.DateTime(["%Y-%m-%d"])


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


def open_desk() -> "Desk":
    """The chosen workspace, open until the command ends."""
    if "tillkeeper.desk" not in sys.modules:
        # Libraries make no garbage as they load, and searching them for it costs a fifth of the start.
        gc.disable()
        import_module("tillkeeper.desk")
        gc.freeze()
        gc.enable()
    from tillkeeper.desk import Desk

    return click.get_current_context().with_resource(Desk.open(workspace()))


def open_database_alone() -> "Database":
    """The chosen workspace's database, for what must work with no billing key, or while a policy is broken."""
    from tillkeeper.databases import open_database
    from tillkeeper.settings import read_settings
    from tillkeeper.stores.schema import migrate

    db = open_database(workspace(), read_settings(workspace()).database)
    migrate(click.get_current_context().with_resource(closing(db)))
    return db
