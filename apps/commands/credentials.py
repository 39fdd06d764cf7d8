"""`tillkeeper credentials`."""

from typing import TYPE_CHECKING, Any

import click

from tillkeeper.apps.options import desk_option, open_database_alone

if TYPE_CHECKING:
    from tillkeeper.stores.credentials import Credentials


@click.group()
@desk_option
def credentials() -> None:
    """Who may use the API and the inbox."""


@credentials.command("add")
@desk_option
@click.argument("name")
@click.option(
    "--role",
    required=True,
    type=click.Choice(["integration", "reviewer"]),
    help="An integration posts customers' messages. A reviewer is one person, who decides approvals.",
)
def add_credential(name: str, role: Any) -> None:
    """Make a credential, and print its secret."""
    click.echo(_store().add(name, role))
    click.echo("Keep it now: only its hash is stored, so it cannot be shown again.", err=True)


@credentials.command("list")
@desk_option
def list_credentials() -> None:
    """List the credentials, without their secrets."""
    found = _store().list()
    width = max((len(each.name) for each in found), default=0)
    for each in found:
        revoked = f", revoked {each.revoked_at[:10]}" if each.revoked_at else ""
        click.echo(f"{each.name:{width}}  {each.role:11}  added {each.created_at[:10]}{revoked}")
    if not found:
        click.echo("There are none. Make one with `tillkeeper credentials add NAME --role reviewer`.")


@credentials.command("revoke")
@desk_option
@click.argument("name")
def revoke_credential(name: str) -> None:
    """Stop a credential at once, and sign its browsers out."""
    _store().revoke(name)
    click.echo(f"Revoked {name}.")


def _store() -> "Credentials":
    from tillkeeper.domain.time import now
    from tillkeeper.stores.credentials import Credentials

    return Credentials(open_database_alone(), now)
