"""`tillkeeper webhook`."""

import base64
import secrets

import click

from tillkeeper.apps.options import desk_option, open_database_alone, open_desk


@click.group()
@desk_option
def webhook() -> None:
    """Events for your own systems."""


@webhook.command("secret")
def make_secret() -> None:
    """Print a new value for TILLKEEPER_WEBHOOK_SECRET. It is not stored."""
    click.echo(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")


@webhook.command("list")
@desk_option
def list_events() -> None:
    """List the oldest hundred events that have not arrived."""
    from tillkeeper.domain.time import now
    from tillkeeper.stores.outbox import Outbox

    events = Outbox(open_database_alone(), now, enabled=False).undelivered()
    for event in events:
        tried = f"  tried {event.attempts} times: {event.error}" if event.attempts else ""
        click.echo(f"{event.at[:19]}  {event.status:7}  {event.kind:18}  {event.ticket_id}{tried}")
    if not events:
        click.echo("No event is waiting.")


@webhook.command("retry")
@desk_option
def retry_events() -> None:
    """Send every undelivered event now, those given up on too."""
    desk = open_desk()
    due = desk.parts.gate.outbox.retry()
    click.echo(f"Delivered {desk.webhook.deliver():,} of {due:,}. Each tick goes on with any that are left.")
