"""Time and memory of a back-test: `python benchmarks/backtest.py [--decisions N]`."""

import argparse
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tillkeeper import Desk
from tillkeeper.domain.proposals import Status
from tillkeeper.domain.records import Account, Charge, Customer, Invoice, Plan, Subscription
from tillkeeper.domain.requests import Request
from tillkeeper.domain.time import stamp
from tillkeeper.tools.gate import CLOSED_AS

NOW = datetime(2026, 12, 1, tzinfo=UTC)
PRICES = {"USD": 4900, "EUR": 4500, "GBP": 3900, "JPY": 7400}
REGIONS = {"USD": "US", "EUR": "EU", "GBP": "UK", "JPY": "JP"}
KINDS = ["refund_request"] * 6 + ["duplicate_charge"] * 2 + ["cancel_subscription", "change_plan"]


def ticket(number: int, rng: random.Random) -> tuple[Request, Account]:
    """Mostly refund requests, which meet the most rules."""
    kind, currency, who = rng.choice(KINDS), rng.choice(list(PRICES)), f"C{number}"
    price, paid = PRICES[currency], NOW - timedelta(days=rng.randrange(29))
    plans = [Plan(name, name, "month", price * times, currency) for name, times in (("small", 1), ("large", 4))]
    subscription = Subscription(f"S{number}", who, "small", "active", 1, price, paid, paid + timedelta(days=30))
    invoice = Invoice(f"I{number}", who, subscription.id, paid, price, currency)
    charges = [
        Charge(f"P{number}-{n}", who, invoice.id, paid, price, currency, "succeeded", False)
        for n in range(1 + (kind == "duplicate_charge"))
    ]
    account = Account(
        Customer(who, tier="standard", region=REGIONS[currency]), plans, [subscription], [invoice], charges
    )
    if kind in ("cancel_subscription", "change_plan"):
        return Request(kind, who, stamp(NOW), (), subscription.id, "large" if kind == "change_plan" else None), account
    return Request(kind, who, stamp(NOW), [charges[-1].id]), account


def fill(desk: Desk, count: int) -> None:
    """Decisions by the real rules, without the tickets around them. One quote in five is refused."""
    rng, gate = random.Random(1), desk.parts.gate
    with desk.db.transaction():
        for number in range(count):
            (decision,) = gate.eligibility.decide(*ticket(number, rng))
            acted: Status = "refused" if decision.confirm and rng.random() < 0.2 else "done"
            proposal_id = f"{rng.getrandbits(64):016x}"
            proposal = desk.ledger.add(proposal_id, f"T{number}", decision, CLOSED_AS.get(decision.outcome, acted), {})
            if proposal.status == "done":
                desk.ledger.reserve(proposal, [f"{number}-{n}" for n in range(len(decision.actions))], None)
                for event in ("ready", "running", "action_sent", "action_done", "done"):
                    desk.ledger.audit(proposal_id, event, "desk")
        desk.db.execute("UPDATE actions SET status = 'done'")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=100_000)
    count = parser.parse_args().decisions
    with tempfile.TemporaryDirectory() as scratch:
        folder, draft = Path(scratch, "desk"), Path(scratch, "draft")
        with Desk.create(folder, billing="sandbox", clock=lambda: NOW) as desk:
            fill(desk, count)
        refunds = shutil.copytree(folder / "policies", draft) / "refunds.md"
        refunds.write_text(refunds.read_text(encoding="utf-8").replace("14", "21"), encoding="utf-8")
        command = [Path(sys.executable).with_name("tillkeeper"), "backtest", "--desk", folder, "--show", "0", draft]
        started = time.perf_counter()
        subprocess.run([*command, "--out", Path(scratch, "flips.csv")], check=True)
        took, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    processor, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss // 1024
    print(f"\n{count:,} decisions, the whole command: {took:.1f} s ({processor:.1f} s CPU), {megabytes} MB")


if __name__ == "__main__":
    main()
