"""`tillkeeper teach`: labelled messages become the workspace's examples."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tillkeeper.apps.options import desk_option, open_desk

if TYPE_CHECKING:
    from tillkeeper.models.teaching import Report


@click.command()
@desk_option
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--message", metavar="TEXT", help="One message to teach.")
@click.option("--ticket", metavar="ID", help="Teach the message that opened this ticket.")
@click.option("--turn", type=click.IntRange(1), default=1, help="With --ticket: which of the customer's messages.")
@click.option("--label", help='What the message means, such as refund_request or "question: SECTION-ID".')
@click.option("--encoding", default="utf-8", show_default=True, help="The encoding of CSV files.")
@click.option("--dry-run", is_flag=True, help="Measure, and save nothing.")
def teach(
    files: tuple[Path, ...],
    message: str | None,
    ticket: str | None,
    turn: int,
    label: str | None,
    encoding: str,
    dry_run: bool,
) -> None:
    """Teach the desk your customers' wording, and report its accuracy before and after.

    FILES are tables (CSV or Excel) with the columns `message` and `label`, or examples files (.txt).
    """
    from tillkeeper import teaching

    if [bool(files), message is not None, ticket is not None].count(True) != 1:
        raise click.UsageError("Give one of: files, --message or --ticket.")
    if bool(files) == (label is not None):
        raise click.UsageError("--message and --ticket need --label; files carry their own labels.")
    desk = open_desk()
    if label is None:
        examples = [example for path in files for example in teaching.read_labelled(path, encoding)]
    else:
        text = message if ticket is None else teaching.customer_message(desk, ticket, turn)
        examples = [teaching.labelled(text or "", label, "--label")]
    _show(teaching.teach(desk, examples, save=not dry_run))


def _show(report: "Report") -> None:
    if report.repeated:
        click.echo(f"Already taught: {report.repeated}.")
    if not report.added:
        click.echo("Nothing to add.")
        return
    click.echo(f"Added {report.added} to {report.saved_to}." if report.saved_to else f"Would add {report.added}.")
    click.echo(f"\n{'Read as labelled':44}{'messages':>9}{'before':>8}{'after':>8}")
    for name, accuracy in (
        ("the new messages, once taught", report.taught),
        ("the same, each left out of the teaching", report.unseen),
        ("a sample of earlier and built-in examples", report.others),
    ):
        if accuracy:
            before, after = accuracy.before / accuracy.messages, accuracy.after / accuracy.messages
            click.echo(f"{name:44}{accuracy.messages:9}{before:8.0%}{after:8.0%}")
    if report.unseen:
        click.echo("\nThe second row is what to expect of wording that the desk has not seen.")
    else:
        click.echo("\nOne message says nothing of other wording: teach several together to measure that.")
    for example in report.spoiled[:10]:
        click.echo(f"No longer read as {example.heading}: {example.text!r}")
