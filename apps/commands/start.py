"""`tillkeeper demo` and `tillkeeper init`."""

from pathlib import Path

import click


@click.command()
@click.option("--serve", is_flag=True, help="Open the reviewers' inbox, filled with sample tickets.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="The port for --serve.")
def demo(serve: bool, port: int) -> None:
    """Play sample tickets through the graph. Needs no key, and leaves nothing behind."""
    if serve:
        from tillkeeper.apps.server.showcase import serve_showcase

        serve_showcase(port)
    else:
        from tillkeeper.apps.demo import play

        play()


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--blank", is_flag=True, help="Leave out the sample handbook.")
@click.option("--billing", type=click.Choice(["manual", "sandbox", "stripe"]), help="Default: manual.")
@click.option("--database", metavar="URL", help="A PostgreSQL URL (default: an SQLite file in the workspace).")
@click.option("--sample-records", "filled", is_flag=True, help="Add sample customers to try it with, in the sandbox.")
def init(folder: Path, blank: bool, billing: str | None, database: str | None, filled: bool) -> None:
    """Make a workspace. Nothing is overwritten."""
    from tillkeeper.desk import Desk
    from tillkeeper.samples import sample_records

    if filled and billing == "stripe":
        raise click.UsageError("with Stripe the records are read from Stripe: leave out --sample-records")
    billing = billing or ("sandbox" if filled else "manual")
    with Desk.create(folder, blank=blank, billing=billing, database=database) as desk:
        click.echo(f"Made {folder}, with {billing} billing. The handbook goes in {folder / 'policies'}.")
        if filled:
            desk.import_records(records := sample_records())
            click.echo(f"Sample customers: {', '.join(row['id'] for row in records['customers'])}")
        elif billing != "stripe":
            click.echo(f"Next, import your records: tillkeeper --desk {folder} import FILE...")
