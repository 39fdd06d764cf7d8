"""`tillkeeper automation`: the switch that stops all automatic actions."""

from typing import TYPE_CHECKING

import click

from tillkeeper.apps.options import by_option, desk_option, open_database_alone

if TYPE_CHECKING:
    from tillkeeper.stores.switch import Switch


@click.group(invoke_without_command=True)
@desk_option
@click.pass_context
def automation(ctx: click.Context) -> None:
    """Show, stop or start automatic actions, in every process at once."""
    if not ctx.invoked_subcommand:
        _say(stopped=_switch().stopped)


@automation.command()
@desk_option
@by_option
def stop(by: str) -> None:
    """From now on, a person approves every action."""
    _switch().stop(by)
    _say(stopped=True)


@automation.command()
@desk_option
@by_option
def start(by: str) -> None:
    """Let the rules act by themselves again."""
    _switch().start(by)
    _say(stopped=False)


def _switch() -> "Switch":
    from tillkeeper.domain.time import now
    from tillkeeper.stores.ledger import Ledger
    from tillkeeper.stores.switch import Switch

    db = open_database_alone()
    return Switch(db, now, Ledger(db, now))


def _say(*, stopped: bool) -> None:
    click.echo("Stopped: a person approves every action." if stopped else "Running: each rule acts in its own mode.")
