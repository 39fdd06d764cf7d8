"""Time of `policy check`, scenarios and past tickets: `python benchmarks/evaluation.py [--tickets N] [--rules N]`."""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tillkeeper import Desk
from tillkeeper.apps.evaluation import read_scenarios, replay, run_scenarios
from tillkeeper.apps.evaluation.past_tickets import PastTicket
from tillkeeper.domain.checks.handbook import check
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.handbook import read_handbook
from tillkeeper.samples import sample_records

MESSAGES = ("I was charged twice", "I would like a refund", "Please cancel my plan", "Which cards do you accept?")


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, processor = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.perf_counter() - wall:.2f} s ({time.process_time() - processor:.2f} s CPU)")


def crowded(folder: Path, count: int) -> Path:
    """Every rule has the same request and priority, so every pair must be compared."""
    folder.mkdir()
    outcomes = ("do: issue_refund", "decline: No.")
    sections = (
        f"## Plan {n}\n\nWithin {n + 10} days.\n\n```rule\nrequest: refund_request\n{outcomes[n % 2]}\n"
        f'when: plan.name == "plan {n}" && charge.age_days <= {n + 10} && !charge.disputed\n```\n'
        for n in range(count)
    )
    (folder / "plans.md").write_text("\n".join(sections), encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=1000)
    parser.add_argument("--rules", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Desk.create(Path(scratch, "desk"), billing="sandbox") as desk:
        for folder in (desk.path, crowded(Path(scratch, "crowded"), args.rules)):
            rulebook = Rulebook(read_handbook(folder))
            with timed(f"check of {len(rulebook.rules)} rules"):
                check(rulebook)
        scenarios = read_scenarios([desk.path / "scenarios"])
        with timed(f"{len(scenarios)} scenarios, with loading the models"):
            run_scenarios(desk, scenarios)
        desk.import_records(records := sample_records())
        ids = [row["id"] for row in records["customers"]]
        tickets = [
            PastTicket(str(n), MESSAGES[n // len(ids) % len(MESSAGES)], ids[n % len(ids)], at=desk.clock())
            for n in range(args.tickets)
        ]
        with timed(f"{args.tickets:,} past tickets"):
            replay(desk, tickets)


if __name__ == "__main__":
    main()
