"""Tickets through `tillkeeper serve` to `tillkeeper worker`, on a PostgreSQL of this script's own (Linux).

    python benchmarks/workers.py speed [--tickets 1000]     throughput and latency, for one worker and for two
    python benchmarks/workers.py faults [--tickets 10000]   two workers, killed, and the database restarted

Each customer was charged twice, and opens four tickets in a row, two of which ask for the same refund.
It exits with 1 if a ticket is lost or answered out of order, or a refund is missing or was attempted twice.
"""

import argparse
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from pathlib import Path
from typing import Any

from cluster import Cluster, cluster, free_port

from tillkeeper import Desk
from tillkeeper.apps.worker import Queue
from tillkeeper.domain.errors import StorageError
from tillkeeper.stores.credentials import Credentials

MESSAGES = (
    "I was charged twice this month.",
    "My card shows the same payment two times, please refund the duplicate.",
    "Which plan am I on?",
    "Could you send me my latest invoice?",
)
BACKLOG = 100  # unanswered tickets at which the senders pause
WARM_UP = 40
STUCK_SECONDS = 120


def records(customers: int) -> dict[str, list[dict[str, str]]]:
    now, money = datetime.now(UTC), {"amount": "49.00", "currency": "USD"}
    paid, renews = ((now + timedelta(days=days)).isoformat() for days in (-3, 27))
    tables: dict[str, list[dict[str, str]]] = defaultdict(list)
    tables["plans"] = [{"id": "team", "name": "Team", "interval": "month"} | money]
    for name in (f"C{n}" for n in range(customers)):
        own, period = {"customer_id": name}, {"period_start": paid, "period_end": renews}
        tables["customers"].append({"id": name, "tier": "standard", "region": "US"})
        tables["subscriptions"].append({"id": f"sub_{name}", "plan_id": "team", "status": "active"} | own | period)
        tables["invoices"].append(
            {"id": f"in_{name}", "subscription_id": f"sub_{name}", "issued_at": paid} | own | money
        )
        charge = {"invoice_id": f"in_{name}", "created_at": paid, "status": "succeeded", "disputed": "false"}
        tables["charges"] += [{"id": f"ch_{name}_{n}"} | charge | own | money for n in (1, 2)]
    return tables


class Site:
    """A workspace, its server and its workers. Ticket `C7.2` is the third of customer C7."""

    def __init__(self, desk: Desk, database: Cluster) -> None:
        self.desk, self.database, self.queue, self.port = desk, database, Queue(desk), free_port()
        self.secret = Credentials(desk.db, desk.clock).add("benchmark", "integration")
        self.server = self.start("serve", "--port", str(self.port))
        self.workers: list[subprocess.Popen[bytes]] = []
        self.sent: dict[str, float] = {}
        self.resent = self.customers = 0

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        with (self.desk.path / "log").open("ab") as log:
            program = Path(sys.executable).with_name("tillkeeper")
            return subprocess.Popen([program, *command, "--desk", self.desk.path], stdout=log, stderr=log)

    def add_worker(self) -> None:
        """Returns once it has opened the workspace."""
        self.workers.append(worker := self.start("worker"))
        while f"worker {worker.pid}: taking jobs" not in self.log():
            if worker.poll() is not None or self.server.poll() is not None:
                raise SystemExit(self.log()[-3000:])
            time.sleep(0.2)

    def log(self) -> str:
        return (self.desk.path / "log").read_text()

    def send(self, tickets: int, rate: float | None = None) -> list[str]:
        """As fast as they are answered, or else at random moments, `rate` a second. Returns when all are answered."""
        names = [f"C{self.customers + n}" for n in range(tickets // len(MESSAGES))]
        self.customers += len(names)
        if rate:
            moment, gaps = time.time(), random.Random(0)
            for number in range(len(MESSAGES)):
                for name in names:
                    moment += gaps.expovariate(rate)
                    time.sleep(max(0, moment - time.time()))
                    self._post(name, number, due=moment)
        else:
            with ThreadPoolExecutor(2) as senders:
                list(senders.map(self._write_in, names))
        self._wait_for(0)
        return [f"{name}.{number}" for name in names for number in range(len(MESSAGES))]

    def _write_in(self, customer: str) -> None:
        self._wait_for(BACKLOG)
        for number in range(len(MESSAGES)):
            self._post(customer, number, due=time.time())

    def _post(self, customer: str, number: int, due: float) -> None:
        """Like any integration, it sends the same request again until that is accepted."""
        ticket, body = f"{customer}.{number}", json.dumps({"customer_id": customer, "text": MESSAGES[number]})
        headers = {"Authorization": f"Bearer {self.secret}", "Idempotency-Key": "m", "Content-Type": "application/json"}
        self.sent[ticket] = due
        while time.time() < due + STUCK_SECONDS:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
            with suppress(OSError, HTTPException):
                connection.request("POST", f"/v1/tickets/{ticket}/messages", body, headers)
                response = connection.getresponse()
                if response.status == 202:
                    return connection.close()
                if response.status not in (429, 503):
                    raise SystemExit(f"{ticket}: {response.status} {response.read().decode()}")
            self.resent += 1
            time.sleep(0.2)
        raise SystemExit(f"{ticket} was never accepted")

    def _wait_for(self, backlog: int) -> None:
        deadline = time.time() + STUCK_SECONDS
        while time.time() < deadline:
            with suppress(StorageError):
                counts = self.queue.counts()
                if counts["waiting"] + counts["running"] <= backlog:
                    return
            time.sleep(0.2)
        raise SystemExit(f"the queue is stuck:\n{self.log()[-3000:]}")

    def replies(self) -> list[dict[str, Any]]:
        return self.desk.db.query("SELECT ticket_id, at FROM messages WHERE role = 'desk' ORDER BY seq")

    def timed(self, tickets: int, rate: float | None = None) -> dict[str, float]:
        """Latency runs from the moment that a message was due to be posted until its reply is stored."""
        posted = self.send(tickets, rate)
        answered = {row["ticket_id"]: datetime.fromisoformat(row["at"]).timestamp() for row in self.replies()}
        posted = [ticket for ticket in posted if ticket in answered]
        waits = sorted(answered[ticket] - self.sent[ticket] for ticket in posted)
        seconds = max(answered[ticket] for ticket in posted) - min(self.sent[ticket] for ticket in posted)
        shares = {f"p{share}_ms": round(1000 * waits[len(waits) * share // 100]) for share in (50, 99)}
        return {"tickets_a_second": round(len(posted) / seconds, 1), **shares, "load": round(os.getloadavg()[0], 1)}

    def cpu(self) -> dict[str, float]:
        pid = self.database.pid
        backends = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        parts = {"workers": [w.pid for w in self.workers], "server": [self.server.pid], "postgres": [pid, *backends]}
        return {name: sum(map(_cpu_seconds, pids)) for name, pids in parts.items()}

    def faults(self) -> dict[str, int]:
        order, attempts = defaultdict(list), "SELECT count(*) AS n FROM actions GROUP BY customer_id"
        for row in (replies := self.replies()):
            order[row["ticket_id"].partition(".")[0]].append(row["ticket_id"])
        answered = {row["ticket_id"] for row in replies}
        refunds = self.desk.db.query("SELECT count(*) AS n FROM refunds GROUP BY customer_id")
        return {
            "lost": len(self.sent.keys() - answered),
            "answered_twice": len(replies) - len(answered),
            "out_of_order": sum(tickets != sorted(tickets) for tickets in order.values()),
            "refunds_missing": self.customers - len(refunds),
            "refunds_doubled": sum(row["n"] > 1 for row in (*refunds, *self.desk.db.query(attempts))),
            "handed_off": self.desk.handoffs.count(),
        }


def _cpu_seconds(pid: int) -> float:
    with suppress(OSError):
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15])) / 100
    return 0.0


@contextmanager
def site(tickets: int, workers: int) -> Iterator[Site]:
    with (
        cluster() as database,
        tempfile.TemporaryDirectory() as folder,
        Desk.create(folder, billing="sandbox", database=database.url) as desk,
    ):
        desk.import_records(records((tickets + WARM_UP) // len(MESSAGES)))
        running = Site(desk, database)
        try:
            for _ in range(workers):
                running.add_worker()
            running.send(WARM_UP)
            running.resent = 0
            yield running
        finally:
            for process in (running.server, *running.workers):
                process.kill()
                process.wait()


def speed(tickets: int, rate: float) -> bool:
    sound = True
    for workers in (1, 2):
        with site(tickets * 2, workers) as running:
            before, flat_out = running.cpu(), running.timed(tickets)
            cpu = {name: round(1000 * (spent - before[name]) / tickets, 1) for name, spent in running.cpu().items()}
            steady, faults = running.timed(tickets // 2, rate), running.faults()
        print(json.dumps({"workers": workers, "flat_out": flat_out, "cpu_ms_a_ticket": cpu, "steady": steady} | faults))
        sound &= not any(faults.values())
    return sound


def faults(tickets: int, kills: int, restarts: int) -> bool:
    mishaps = sorted(
        [((n + 0.5) / kills, "kill") for n in range(kills)] + [((n + 1) / (restarts + 1), "") for n in range(restarts)]
    )
    with site(tickets, 2) as running, ThreadPoolExecutor(1) as background:
        sending, modes = background.submit(running.timed, tickets), cycle(("immediate", "fast"))
        for share, kill in mishaps:
            while len(running.sent) < WARM_UP + share * tickets and not sending.done():
                time.sleep(0.02)
            if kill:
                victim = running.workers.pop(0)
                victim.kill()
                victim.wait()
                running.add_worker()
            else:
                running.database.stop(next(modes))
                time.sleep(2)
                running.database.start()
        timing, found = sending.result(), running.faults()
        log = running.log()
        size = running.desk.db.query("SELECT pg_database_size(current_database()) AS n")[0]["n"]
        seen = {"taken_over": log.count("is taken over"), "retried": log.count("tried again"), "resent": running.resent}
        found["workers_that_quit"] = sum(worker.poll() is not None for worker in running.workers)
    if any(found.values()):
        print(log[-5000:], file=sys.stderr)
    done = {"tickets": tickets, "kills": kills, "restarts": restarts, "kb_a_ticket": round(size / tickets / 1000)}
    print(json.dumps(done | seen | timing | found))
    return not any(found.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "faults"])
    parser.add_argument("--tickets", type=int)
    parser.add_argument("--rate", type=float, default=8, help="speed: tickets a second in the steady part")
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--restarts", type=int, default=2, help="in turn a crash and a clean stop")
    args = parser.parse_args()
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # the restarts are ours
    if args.what == "speed":
        sys.exit(not speed(args.tickets or 1000, args.rate))
    sys.exit(not faults(args.tickets or 10_000, args.kills, args.restarts))


if __name__ == "__main__":
    main()
