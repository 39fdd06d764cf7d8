"""Time the audit, the list of approvals, an idle tick and a backup, on a small ledger and on a large one.

Usage: python benchmarks/audit.py [TICKETS]. A few real tickets are run, and their rows are copied under new ids.
"""

import os
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from company import CHARGED_TWICE, Clock, account, say

from tillkeeper import Desk

PENDING = 20
IDS = {"decisions": "id", "proposals": "id", "actions": "proposal_id", "audit": "proposal_id"}


def fill(desk, tickets):
    for n in range(PENDING + 1):
        desk.import_records(account(f"C{n}", plan="business" if n else "team", doubled=True))
        say(desk, CHARGED_TWICE, f"T{n}", f"C{n}")
    [paid] = desk.ledger.of_ticket("T0")
    desk.tick()
    with desk.db.transaction():
        for table, column in IDS.items():
            rows = desk.db.query(f"SELECT * FROM {table} WHERE {column} = ?", [paid.id])
            for n in range(tickets - PENDING - 1):
                for row in rows:
                    copy = {k: v.replace(paid.id, f"{n:016x}") if isinstance(v, str) else v for k, v in row.items()}
                    desk.db.insert(table, {name: value for name, value in copy.items() if name != "seq"})
    return paid.id


def milliseconds(job, repeats):
    taken = []
    for n in range(repeats):
        started = time.process_time()
        job(n)
        taken.append((time.process_time() - started) * 1000)
    return median(taken)


def measure(tickets):
    with (
        TemporaryDirectory() as scratch,
        Desk.create(Path(scratch, "desk"), billing="sandbox", clock=Clock()) as desk,
        open(os.devnull, "w", encoding="utf-8", newline="") as sink,
    ):
        proposal_id = fill(desk, tickets)
        size = sum(file.stat().st_size for file in desk.backup(Path(scratch, "first")).glob("*.db"))
        jobs = {
            "explain one action": (lambda _: desk.audit.get(proposal_id), 50),
            f"list {PENDING} pending approvals": (lambda _: desk.approvals.list(), 50),
            "a tick with nothing due": (lambda _: desk.tick(), 20),
            "export CSV": (lambda _: desk.audit.export(sink, "csv"), 1),
            "export JSON Lines": (lambda _: desk.audit.export(sink, "jsonl"), 1),
            f"back up {size / 1e6:.0f} MB": (lambda n: desk.backup(Path(scratch, f"copy-{n}")), 3),
        }
        print(f"{tickets:,} tickets")
        for name, (job, repeats) in jobs.items():
            print(f"{milliseconds(job, repeats):10,.2f} ms CPU  {name}")


if __name__ == "__main__":
    for tickets in (100, int(sys.argv[1]) if len(sys.argv) > 1 else 10_000):
        measure(tickets)
