"""`tillkeeper automation`: the switch that stops all automatic actions."""

import click

from tillkeeper.apps.options import by_option, desk_option, open_desk


@click.group(invoke_without_command=True)
@desk_option
@click.pass_context
def automation(ctx: click.Context) -> None:
    """Show, stop or start automatic actions, in every process at once."""
    if not ctx.invoked_subcommand:
        _say(stopped=open_desk().automation.stopped)


@automation.command()
@desk_option
@by_option
def stop(by: str) -> None:
    """From now on, a person approves every action."""
    open_desk().automation.stop(by)
    _say(stopped=True)


@automation.command()
@desk_option
@by_option
def start(by: str) -> None:
    """Let the rules act by themselves again."""
    open_desk().automation.start(by)
    _say(stopped=False)


def _say(*, stopped: bool) -> None:
    click.echo("Stopped: a person approves every action." if stopped else "Running: each rule acts in its own mode.")
