"""`tillkeeper worker` and `tillkeeper postgres`."""

from typing import TYPE_CHECKING

import click

from tillkeeper.apps.options import desk_option, open_desk, workspace

if TYPE_CHECKING:
    from tillkeeper.desk import Desk
    from tillkeeper.stores.publications import Publications


@click.command("worker")
@desk_option
@click.option("--concurrency", default=2, metavar="N", help="Customers answered at once (default: 2).")
def worker(concurrency: int) -> None:
    """Answer the messages that `serve` queues on PostgreSQL, and do what falls due."""
    import logging

    desk, _ = _on_postgres()
    from tillkeeper.apps.worker import work

    logging.basicConfig(format="%(asctime)s %(levelname)s worker %(process)d: %(message)s")
    logging.getLogger("tillkeeper.apps.worker").setLevel(logging.INFO)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # the worker reports an outage once
    work(desk, concurrency)


@click.group("postgres")
def postgres() -> None:
    """Move a workspace to PostgreSQL, and look after its workers."""


@postgres.command("move")
@desk_option
@click.argument("url")
def move(url: str) -> None:
    """Move the embedded database, paused tickets included, into the empty PostgreSQL database at URL."""
    from tillkeeper.moving import move_to_postgres
    from tillkeeper.stores.postgres_url import without_password
    from tillkeeper.workspace import DATABASE

    for table, rows in move_to_postgres(workspace(), url).items():
        if rows:
            click.echo(f"{table}: {rows:,}")
    click.echo(f"The workspace now runs on {without_password(url)}. Start its processes again.")
    if without_password(url) != url:
        click.echo("The password was not saved: give it in PGPASSWORD or ~/.pgpass.")
    click.echo(f"{workspace() / DATABASE} is sealed. It still holds customers' messages: delete it when you are sure.")


@postgres.command("publish")
@desk_option
@click.option("--by", metavar="NAME", help="Who publishes it (default: your login name).")
def publish(by: str | None) -> None:
    """Make this folder's rules and controls the ones that every worker must have."""
    from getpass import getuser

    from tillkeeper.domain.staff import staff_name

    desk, publications = _on_postgres()
    handbook = desk.policy.rulebook.handbook
    changed = publications.publish(handbook, staff_name(getuser() if by is None else by))
    click.echo(f"Policy {publications.digest(handbook)} is {'now' if changed else 'already'} in force.")


@postgres.command("status")
@desk_option
def status() -> None:
    """Show the queue, the workers and the published policy. Fails if this folder's policy is another."""
    desk, publications = _on_postgres()
    from tillkeeper.apps.worker import Queue

    for name, number in Queue(desk).counts().items():
        click.echo(f"{name}: {number:,}")
    latest = publications.latest()
    click.echo(f"policy: {f'{latest.digest}, by {latest.published_by} at {latest.at}' if latest else 'not published'}")
    desk.policy.agreed()


def _on_postgres() -> tuple["Desk", "Publications"]:
    desk = open_desk()
    if desk.policy.publications is None:
        raise click.ClickException(f"this needs PostgreSQL: move {desk.path} there with `tillkeeper postgres move URL`")
    return desk, desk.policy.publications
