"""`tillkeeper memory` and `tillkeeper forget`."""

import getpass
import sys
from datetime import datetime

import click

from tillkeeper.apps.console import printable
from tillkeeper.apps.options import DAY, by_option, desk_option, open_desk


@click.group()
@desk_option
def memory() -> None:
    """What the desk remembers of a customer, and which customers hit the same fault."""


@memory.command("list")
@desk_option
@click.argument("customer")
@click.option("--about", metavar="TEXT", default="", help="Only the five facts that are closest in meaning.")
def list_facts(customer: str, about: str) -> None:
    """The facts that still hold for a customer."""
    desk = open_desk()
    facts = desk.memory.recall(customer, about, 5 if about else sys.maxsize, staff=True)
    if not facts and desk.billing.account(customer, recent=1) is None:
        raise click.ClickException(f'unknown customer "{customer}": check the id')
    for fact in facts:
        origin = f"{fact.source}, {fact.at[:10]} to {fact.expires_at[:10]}{', staff only' * fact.staff_only}"
        _echo(f"{fact.key}: {fact.text} ({origin})")
    if not facts:
        _echo(f"Nothing is remembered of {customer}.")


@memory.command()
@desk_option
@by_option
@click.argument("customer")
@click.argument("text")
@click.option("--key", metavar="NAME", help="Supersede the customer's fact with this key.")
@click.option("--days", type=int, help="How long it holds (default: 400).")
@click.option("--staff-only", is_flag=True, help="Never give it to a chat model.")
def add(customer: str, text: str, by: str, key: str | None, days: int | None, staff_only: bool) -> None:
    """Remember a fact that you vouch for."""
    from tillkeeper.stores.memory.facts import KEPT_DAYS

    kept = KEPT_DAYS if days is None else days
    fact = open_desk().memory.add(customer, text, by=by, key=key, days=kept, staff_only=staff_only)
    _echo(f"Remembered as {fact.key}, until {fact.expires_at[:10]}.")


@memory.command()
@desk_option
@click.argument("customer")
@click.argument("key")
def remove(customer: str, key: str) -> None:
    """Drop one fact."""
    open_desk().memory.remove(customer, key)
    _echo(f"Removed {key}.")


@memory.command()
@desk_option
@click.argument("fault", required=False)
@click.option("--like", "ticket", metavar="TICKET", help="The other customers who hit this ticket's fault.")
@click.option("--since", type=DAY, metavar="DATE", help="Only charges made on or after this day.")
@click.option("--until", type=DAY, metavar="DATE", help="Only charges made on or before this day.")
def faults(fault: str | None, ticket: str | None, since: datetime | None, until: datetime | None) -> None:
    """Which customers hit a billing fault. Alone, it counts the customers of each fault."""
    if (fault and ticket) or ((since or until) and not (fault or ticket)):
        raise click.UsageError("Give either a FAULT or --like TICKET.")
    patterns = open_desk().patterns
    if not fault and not ticket:
        lines = [f"{name}: {count:,} customer{'s' * (count != 1)}" for name, count in patterns.faults().items()]
        click.echo("\n".join(lines) or "No ticket has shown a billing fault.")
        return
    hits = (patterns.like if ticket else patterns.who_hit)(ticket or fault or "", since=since, until=until)
    for hit in hits:
        _echo("  ".join(filter(None, [hit.customer_id, hit.fault, hit.charge_id, hit.made_on, hit.plan, hit.reason])))
    if not hits:
        click.echo("Nobody else." if ticket else "Nobody.")


@click.command()
@desk_option
@click.argument("customers", metavar="CUSTOMER...", nargs=-1, required=True)
@click.option("--by", metavar="NAME", help="Who is responsible, for the audit (default: your login).")
@click.option("--yes", is_flag=True, help="At a terminal, do not ask first.")
def forget(customers: tuple[str, ...], by: str | None, yes: bool) -> None:
    """Erase every copy of a customer's words, and withdraw their pending proposals. The financial record stays."""
    desk = open_desk()
    if not yes and sys.stdin.isatty():
        click.confirm(f"Erase all that {', '.join(customers)} wrote? This cannot be undone.", abort=True)
    done = desk.forget(*customers, by=getpass.getuser() if by is None else by)
    click.echo(
        f"Erased. Tickets: {done.tickets:,}. Messages: {done.messages:,}. Facts: {done.facts:,}. "
        f"Taught examples: {done.examples:,}. Proposals withdrawn: {done.withdrawn:,}. The financial record is kept."
    )
    if done.under_way:
        click.echo(f"Already with staff or the billing system, and going on: {done.under_way:,}.")
    if done.checkpoints_elsewhere:
        raise click.ClickException(
            f"{done.checkpoints_elsewhere:,} of the tickets had no checkpoints in this database. If you pass your own "
            "checkpointer, their words are still in it: call desk.forget on a desk opened with that checkpointer"
        )


def _echo(line: str) -> None:
    click.echo(printable(line))
