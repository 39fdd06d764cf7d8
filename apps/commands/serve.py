"""`tillkeeper serve`."""

import click

from tillkeeper.apps.options import desk_option, open_desk

LOOPBACK = ("127.0.0.1", "::1", "localhost")


@click.command("serve")
@desk_option
@click.option("--host", default="127.0.0.1", help="The address to listen on (default: this machine alone).")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), metavar="N", help="The port (default: 8000).")
def serve_desk(host: str, port: int) -> None:
    """Serve the HTTP API and the reviewers' inbox."""
    from tillkeeper.apps.server import serve
    from tillkeeper.stores.credentials import Credentials

    desk = open_desk()

    def ready(address: str) -> None:
        click.echo(f"Inbox: {address}/\nAPI:   {address}/openapi.json")
        roles = {each.role for each in Credentials(desk.db, desk.clock).list() if not each.revoked_at}
        for role, need in (("reviewer", "sign in"), ("integration", "post messages")):
            if role not in roles:
                click.echo(f"To {need}, first run: tillkeeper credentials add NAME --role {role} --desk {desk.path}")
        if host not in LOOPBACK:
            click.echo("This is plain HTTP, open to the network: put a proxy with TLS in front of it.", err=True)

    if desk.settings.database:
        from tillkeeper.apps.worker import Queue

        click.echo(f"Messages are queued for workers: run `tillkeeper worker --desk {desk.path}` beside this.")
        serve(desk, host, port, ready=ready, post=Queue(desk).post, tick_seconds=None)
    else:
        serve(desk, host, port, ready=ready)
