"""`tillkeeper backtest`."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tillkeeper.apps.columns import echo_columns, major, one_line, optional_file, save_rows
from tillkeeper.apps.options import DAY, desk_option, open_desk

if TYPE_CHECKING:
    from tillkeeper.apps.backtest import Backtest


@click.command("backtest")
@desk_option
@click.argument("draft", metavar="NEW_POLICIES", type=click.Path(exists=True, path_type=Path))
@click.option("--since", type=DAY, metavar="DATE", help="Only decisions made on or after this day.")
@click.option("--as-of", type=DAY, metavar="DATE", help="Judge every decision by the draft's rules of this day.")
@click.option("--show", type=click.IntRange(0), default=5, metavar="N", help="List the latest N flips (default: 5).")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write every flip to a new CSV file.")
def backtest_draft(draft: Path, since: datetime | None, as_of: datetime | None, show: int, out: Path | None) -> None:
    """Decide past tickets again under a draft of the policies folder, changing nothing."""
    from tillkeeper.apps.backtest import backtest
    from tillkeeper.apps.backtest.report import COLUMNS

    with optional_file(out) as file:
        report = backtest(
            open_desk(), draft, since=since.date() if since else None, as_of=as_of.date() if as_of else None
        )
        _echo_totals(report)
        for flip in report.flips[::-1][:show]:
            click.echo("\n" + one_line(f"{flip.date}, ticket {flip.ticket}, {flip.request} {flip.record}"))
            click.echo(f"  was {flip.before} ({flip.rule_before}, {flip.came_to}); would be {flip.after}")
            click.echo(f"  {one_line(flip.why)}")
        save_rows(file, COLUMNS, report.rows())


def _echo_totals(report: "Backtest") -> None:
    if not report.decided and not report.cannot_tell and not report.left_out:
        click.echo("There are no decisions to test yet. `tillkeeper eval FILE.csv` tries a policy on past tickets.")
        return
    click.echo(f"{len(report.flips):,} of {report.decided:,} decisions flip.")
    if earlier := sum(flip.also_today for flip in report.flips):
        click.echo(f"The present policy flips {earlier:,} of them too: an earlier edit is the cause.")
    for fact, count in report.cannot_tell.most_common():
        click.echo(f"{count:,} more cannot be decided: {fact} was not recorded. Their money counts as unchanged.")
    if report.left_out:
        click.echo(f"Left out: {', '.join(f'{count:,} {cause}' for cause, count in report.left_out.most_common())}.")
    for note in report.notes:
        click.echo(note)
    kinds = Counter((flip.change, flip.rule_before, flip.rule_after) for flip in report.flips)
    echo_columns(("flips", "change", "rule before", "rule after"), ((f"{n:,}", *k) for k, n in kinds.most_common()))
    moved = [
        (m.currency, m.rule, m.action, major(m.before, c), major(m.after, c), major(m.difference, c, "+"))
        for m in report.money
        if m.difference and (c := m.currency)
    ]
    echo_columns(("currency", "rule", "action", "before", "after", "difference"), moved)
    totals = [f"{major(amount, currency, '+')} {currency}" for currency, amount in report.paid_out().items() if amount]
    click.echo(f"\nRefunds and credits: {', '.join(totals) or 'no difference'}.")
