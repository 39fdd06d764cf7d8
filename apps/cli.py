"""The `tillkeeper` command. Every click command that a module in `commands/` defines is found here."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from tillkeeper.apps import commands
from tillkeeper.apps.options import desk_option
from tillkeeper.domain.errors import TillkeeperError


class Tillkeeper(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TillkeeperError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Tillkeeper, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tillkeeper")
@desk_option
def main() -> None:
    """A billing-support agent that a company can trust with its money."""


def _add_commands() -> None:
    for module in pkgutil.iter_modules(commands.__path__):
        values = vars(import_module(f"{commands.__name__}.{module.name}")).values()
        found = [value for value in values if isinstance(value, click.Command)]
        nested = [inner for group in found if isinstance(group, click.Group) for inner in group.commands.values()]
        for command in found:
            command.short_help = command.get_short_help_str(limit=200)  # wrapped in a list, and not cut short
            if command not in nested:
                main.add_command(command)


_add_commands()

if __name__ == "__main__":
    main()
