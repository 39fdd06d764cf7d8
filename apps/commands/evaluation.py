"""`tillkeeper eval`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tillkeeper.apps.columns import echo_columns, major, one_line, optional_file, save_rows
from tillkeeper.apps.options import desk_option, open_desk, workspace

if TYPE_CHECKING:
    from tillkeeper.apps.evaluation import Replay, Results

RESULT_COLUMNS = ("scenario", "place", "run", "passed", "misses", "model_calls", "tokens", "milliseconds")


@click.command("eval")
@desk_option
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--repeats", type=click.IntRange(1, 1000), default=1, metavar="K", help="Run each scenario K times.")
@click.option("--at-least", type=click.FloatRange(0, 1), default=1.0, metavar="SHARE", help="The pass^K to reach.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write each result to a new CSV file.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read a ticket's date like 03/04/2026.")
@click.option("--timezone", default="UTC", metavar="ZONE", help="The zone of times that name none (default: UTC).")
@click.option("--encoding", default="utf-8", metavar="NAME", help="The encoding of a tickets file (default: utf-8).")
def evaluate(paths: tuple[Path, ...], repeats: int, at_least: float, out: Path | None, **spelling: Any) -> None:
    """Run scenarios (default: the workspace's), or see what the desk would have done with a CSV of past tickets.

    Nothing real is changed. Exits with 1 if scenarios fail.
    """
    from tillkeeper.apps.evaluation.scenarios import SUFFIXES

    tables = [path for path in paths if path.is_file() and path.suffix.lower() not in SUFFIXES]
    if tables and (len(tables) < len(paths) or repeats > 1 or at_least < 1):
        raise click.UsageError("give scenarios or past tickets, not both; --repeats and --at-least are for scenarios")
    if tables:
        _replay(tables, out, spelling)
    elif _run(paths, repeats, out).pass_hat(repeats) < at_least:
        raise click.exceptions.Exit(1)


def _run(paths: tuple[Path, ...], repeats: int, out: Path | None) -> "Results":
    from tillkeeper.apps.evaluation import read_scenarios, run_scenarios
    from tillkeeper.apps.evaluation.costs import costs_in_words

    with optional_file(out) as file:
        results = run_scenarios(open_desk(), read_scenarios(paths or [workspace() / "scenarios"]), repeats)
        for result in results:
            failed = next((run for run in result.runs if run.misses), None)
            count = f" ({result.passes} of {repeats} runs passed)" if failed and repeats > 1 else ""
            click.echo(f"{'FAIL' if failed else 'pass'}  {one_line(result.scenario.name)}{count}")
            if failed:
                said = [f"  {who}: {one_line(text)}" for who, text in failed.transcript]
                click.echo("\n".join(f"      {line}" for line in (result.scenario.place, *failed.misses, *said)))
        rates = ", ".join(f"pass^{k} {results.pass_hat(k):.2f}" for k in sorted({1, (repeats + 1) // 2, repeats}))
        click.echo(f"\n{sum(r.passes == repeats for r in results)} of {len(results)} scenarios passed; {rates}.")
        click.echo(costs_in_words([run.cost for result in results for run in result.runs]))
        rows = (
            (r.scenario.name, r.scenario.place, n, not run.misses, "; ".join(run.misses), *run.cost)
            for r in results
            for n, run in enumerate(r.runs, 1)
        )
        save_rows(file, RESULT_COLUMNS, (dict(zip(RESULT_COLUMNS, row, strict=True)) for row in rows))
    return results


def _replay(paths: list[Path], out: Path | None, spelling: dict[str, Any]) -> None:
    from tqdm import tqdm  # type: ignore[import-untyped]

    from tillkeeper.apps.evaluation import read_tickets, replay
    from tillkeeper.apps.evaluation.replaying import COLUMNS

    with optional_file(out) as file:
        tickets = [ticket for path in paths for ticket in read_tickets(path, **spelling)]
        report = replay(open_desk(), tqdm(tickets, unit=" tickets", delay=1, leave=False, disable=None))
        _echo_replay(report)
        save_rows(file, COLUMNS, report.rows())
    if out is None:
        click.echo("Add --out FILE for each ticket's reply and reasons.")


def _echo_replay(report: "Replay") -> None:
    from tillkeeper.apps.evaluation.costs import costs_in_words
    from tillkeeper.apps.evaluation.replaying import OUTCOMES

    def counted(title: str, counts: Counter[str]) -> None:
        rows = ((f"{n:,}", f"{n / len(report):.0%}", name) for name, n in counts.most_common(10))
        echo_columns(("tickets", "share", title), rows)

    alone = sum(each.outcome in ("answered", "acted", "declined") for each in report)
    click.echo(f"The desk would have settled {alone:,} of {len(report):,} tickets by itself. Nothing was changed.")
    counted("outcome", Counter(OUTCOMES[each.outcome] for each in report))
    counted("request", Counter(each.intents[0] for each in report if each.intents))
    counted("why a person", Counter(each.why[:100] for each in report if each.outcome == "handed_off"))
    money = [(c, action, OUTCOMES[outcome], major(n, c)) for (c, action, outcome), n in sorted(report.money().items())]
    echo_columns(("currency", "action", "outcome", "amount"), money)
    counted("caveat", Counter(caveat for each in report for caveat in each.caveats))
    click.echo(f"\n{costs_in_words([each.cost for each in report if each.outcome != 'unread'])}")
