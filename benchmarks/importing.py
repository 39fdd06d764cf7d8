"""Time and memory of importing charges: `python benchmarks/importing.py [--charges N] [--stripe]`."""

import argparse
import csv
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tillkeeper.stores.records.exporting import export_files, export_tables
from tillkeeper.stores.records.importing import import_files, import_tables
from tillkeeper.stores.schema import migrate
from tillkeeper.stores.sqlite import SqliteDatabase

OURS = "id,customer_id,invoice_id,created_at,amount,currency,status,disputed"
STRIPE = (
    "id,Customer ID,Invoice ID,Created date (UTC),Amount,Currency,Status,Dispute Status,Amount Refunded,Captured,"
    "Converted Amount,Converted Currency,Description,Fee,Seller Message,Customer Email"
)


def write_charges(path: Path, count: int, stripe: bool) -> None:
    """Random ids, as providers make them: the slowest order for an index. Ten charges a customer."""
    rng, start = random.Random(1), datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow((STRIPE if stripe else OURS).split(","))
        for number in range(count):
            customer, amount = f"cus_{rng.randrange(count // 10 + 1)}", f"{rng.randrange(500, 50000) / 100:.2f}"
            at = start + timedelta(seconds=31 * number)
            row = [f"ch_{rng.getrandbits(96):024x}", customer, f"in_{rng.getrandbits(96):024x}"]
            if stripe:
                status, back = ("Paid", "0.00") if number % 50 else ("Refunded", amount)
                row += [f"{at:%Y-%m-%d %H:%M:%S}", amount, "usd", status, "", back, "true", amount, "usd"]
                row += ["Subscription update", "0.59", "Payment complete.", f"{customer}@example.com"]
            else:
                row += [at.isoformat(), amount, "USD", "succeeded", "false"]
            writer.writerow(row)


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what}: {time.perf_counter() - wall:.3f} s, {time.process_time() - cpu:.3f} s CPU, peak {peak:.0f} MB")


class TimedDatabase(SqliteDatabase):
    @contextmanager
    def transaction(self, lock: str | None = None, *, durable: bool = False) -> Iterator[None]:
        started = time.perf_counter()
        with super().transaction(lock, durable=durable):
            yield
        if lock == "import":
            print(f"  write lock held for {time.perf_counter() - started:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--charges", type=int, default=1_000_000)
    parser.add_argument("--stripe", action="store_true", help="a Dashboard payments export, not our own table")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, db = Path(folder, "charges.csv"), TimedDatabase(Path(folder, "desk.db"))
        migrate(db)
        write_charges(path, args.charges, args.stripe)
        for what in ("import", "import again"):
            with timed(f"{what}, {args.charges:,} charges"):
                import_files(db, [path])
        with timed("import one customer"):
            import_tables(db, {"customers": [{"id": "cus_0", "tier": "gold"}]})
        with timed("export one customer"):
            export_tables(db, "cus_0")
        with timed("export everything"):
            export_files(db, Path(folder, "out"))
        db.close()


if __name__ == "__main__":
    main()
