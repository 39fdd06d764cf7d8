"""The queues that staff work from: `tillkeeper approvals`, `handoffs` and `manual`."""

import click

from tillkeeper.apps.console import printable, show, show_reply
from tillkeeper.apps.options import by_option, desk_option, open_desk

limit_option = click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="The oldest N.")
note_option = click.option("--note", default="", help="For the audit, such as the billing system's reference.")


def _heading(text: str) -> None:
    click.secho(printable(text), bold=True)


def _footer(shown: int, waiting: int) -> None:
    click.echo(f"{waiting} waiting{f', {shown} shown' * (shown < waiting)}.")


@click.group(invoke_without_command=True)
@desk_option
@click.pass_context
def approvals(ctx: click.Context) -> None:
    """List, decide and propose actions that need a person."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_approvals)


@approvals.command("list")
@desk_option
@limit_option
def list_approvals(limit: int) -> None:
    """List the pending approvals, the oldest first."""
    from tillkeeper.tools.handoff import describe

    queue = open_desk().approvals
    for proposal in (found := queue.list(limit)):
        _heading(f"{proposal.id}  ticket {proposal.ticket_id}, customer {proposal.customer_id}")
        for action in proposal.actions:
            show("action", describe(action))
        show("why", " ".join(proposal.review.reasons if proposal.review else ()))
        show("lapses", f"{(proposal.expires_at or '')[:16].replace('T', ' ')} UTC")
    _footer(len(found), queue.count())


@approvals.command()
@desk_option
@click.argument("approval")
@by_option
@click.option("--amount", help="Approve a lower amount, such as 25.00.")
def approve(approval: str, by: str, amount: str | None) -> None:
    """Approve a proposal. The rules are checked again on today's records."""
    show_reply(open_desk().approvals.approve(approval, reviewer=by, amount=amount))


@approvals.command()
@desk_option
@click.argument("approval")
@by_option
@click.option("--note", default="", help="Why, for the audit.")
def reject(approval: str, by: str, note: str) -> None:
    """Reject the whole proposal."""
    show_reply(open_desk().approvals.reject(approval, reviewer=by, message=note))


@approvals.command()
@desk_option
@click.argument("customer")
@click.argument("action")
@click.argument("args", metavar="[NAME=VALUE]...", nargs=-1)
@by_option
@click.option("--reason", required=True, help="Why the rules should not apply.")
@click.option("--ticket", metavar="ID", help="The ticket on which to tell the customer (default: a new one).")
def propose(customer: str, action: str, args: tuple[str, ...], by: str, reason: str, ticket: str | None) -> None:
    """Propose an exception, such as: C-1 issue_refund charge_id=ch_1 amount=5.00."""
    if wrong := [arg for arg in args if "=" not in arg]:
        raise click.UsageError(f'write "{wrong[0]}" as NAME=VALUE')
    given = {name: {"true": True, "false": False}.get(value, value) for name, value in (a.split("=", 1) for a in args)}
    proposal = open_desk().approvals.propose(customer, action, given, by=by, reason=reason, ticket_id=ticket)
    click.echo(f"Approval {proposal.id} is {proposal.status}: somebody else must approve it.")


@click.group(invoke_without_command=True)
@desk_option
@click.pass_context
def handoffs(ctx: click.Context) -> None:
    """List, answer and close the tickets that a person has."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_handoffs)


@handoffs.command("list")
@desk_option
@limit_option
def list_handoffs(limit: int) -> None:
    """List the open hand-offs, the oldest first."""
    queue = open_desk().handoffs
    for handoff in (found := queue.list(limit)):
        _heading(f"{handoff.id}  ticket {handoff.ticket_id}, customer {handoff.customer_id or 'unknown'}")
        show(handoff.cause, handoff.summary)
    _footer(len(found), queue.count())


@handoffs.command()
@desk_option
@click.argument("ticket")
@click.argument("text")
@by_option
def reply(ticket: str, text: str, by: str) -> None:
    """Answer the customer."""
    show("status", open_desk().handoffs.reply(ticket, text, by=by)["status"], dim=True)


@handoffs.command()
@desk_option
@click.argument("ticket")
@by_option
def close(ticket: str, by: str) -> None:
    """Close a hand-off whose matter is settled."""
    show_reply(open_desk().handoffs.close(ticket, by=by))


@handoffs.command("give-back")
@desk_option
@click.argument("ticket")
@by_option
def give_back(ticket: str, by: str) -> None:
    """Let the desk act on the ticket again."""
    show_reply(open_desk().handoffs.give_back(ticket, by=by))


@click.group(invoke_without_command=True)
@desk_option
@click.pass_context
def manual(ctx: click.Context) -> None:
    """List and settle the actions that staff carry out."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_manual)


@manual.command("list")
@desk_option
def list_manual() -> None:
    """What to carry out in the billing system, and outcomes to look up there."""
    from tillkeeper.tools.handoff import describe

    for item in (found := open_desk().manual.list()):
        _heading(f"{item.id}  ticket {item.ticket_id}, customer {item.action.customer_id}")
        show("look up" if item.unknown else "do", describe(item.action))
    _footer(len(found), len(found))


@manual.command()
@desk_option
@click.argument("action")
@by_option
@note_option
def done(action: str, by: str, note: str) -> None:
    """Mark an action as done, and tell the customer."""
    show_reply(open_desk().manual.done(action, by=by, note=note))


@manual.command()
@desk_option
@click.argument("action")
@by_option
@note_option
def failed(action: str, by: str, note: str) -> None:
    """Mark an action as never to be done, and hand its ticket off."""
    show_reply(open_desk().manual.failed(action, by=by, note=note))
