"""`tillkeeper backup`."""

from pathlib import Path

import click

from tillkeeper.apps.options import desk_option, workspace


@click.command()
@desk_option
@click.argument("destination", metavar="DIR", type=click.Path(path_type=Path))
def backup(destination: Path) -> None:
    """Copy the workspace to a new folder that opens as a workspace. Safe while the desk runs."""
    from tillkeeper.backup import back_up
    from tillkeeper.settings import read_settings

    back_up(workspace(), destination, on_server=bool(read_settings(workspace()).database))
    click.echo(f"Backed up to {destination}.")
