"""`tillkeeper chat`, `show` and `tick`."""

import sys
from collections.abc import Iterator
from uuid import uuid4

import click

from tillkeeper.apps.console import printable, show, show_reply
from tillkeeper.apps.options import desk_option, open_desk
from tillkeeper.domain.errors import InvalidInput


@click.command()
@desk_option
@click.argument("customer", required=False)
@click.option("--ticket", metavar="ID", help="The ticket to write on (default: a new one).")
@click.option(
    "--message", "-m", "messages", multiple=True, metavar="TEXT", help="Send this, with no prompt. Repeatable."
)
def chat(customer: str | None, ticket: str | None, messages: tuple[str, ...]) -> None:
    """Write to the desk as a customer, named by id or e-mail. Its actions are real ones."""
    from tillkeeper.tools.lookups import read_account

    desk = open_desk()
    if customer and "@" in customer and len(found := desk.find_customers(customer)) == 1:
        customer = found[0].id
    if customer:
        read_account(desk.billing, customer)
    elif ticket and (known := desk.tickets.find(ticket)):
        customer = known.customer_id
    ticket = ticket or f"T-{uuid4().hex[:8]}"
    show("ticket", f"{ticket}, {customer or 'no customer: policy questions only'}", dim=True)
    for text in messages or _typed():
        try:
            show_reply(desk.graph.carry_on(ticket, {"customer_id": customer, "messages": [("user", text)]}))
        except InvalidInput as error:
            if messages or not sys.stdin.isatty():
                raise
            show("refused", error)


def _typed() -> Iterator[str]:
    """Lines from the keyboard or a pipe, until it ends."""
    while True:
        try:
            line = input(f"{'you':>10}  " if sys.stdin.isatty() else "")
        except EOFError:
            return
        if line.strip():
            yield line


@click.command("show")
@desk_option
@click.argument("ticket")
def show_ticket(ticket: str) -> None:
    """A ticket's conversation, and each step with its evidence and its time."""
    from tillkeeper.apps.report import report

    report(open_desk(), ticket)


@click.command()
@desk_option
def tick() -> None:
    """Do all that is due: lapses, reconciliation, unfinished tickets. Run it from cron."""
    done = open_desk().tick()
    for ticket, message in done.replies:
        click.echo(printable(f"{ticket}: {' '.join(message.text.split())}"))
    if done.errors:
        raise click.ClickException(printable("\n".join(f"{ticket}: {error}" for ticket, error in done.errors.items())))
