"""Kill worker processes with SIGKILL while they race on the same tickets and approvals, then check the money.

Usage: python benchmarks/chaos.py [--kills 1200] [--seed 1] [--workers 3] [--database URL]. It exits with 1 on a fault.

The seed fixes the customers, each worker's choices and the killer's delays; the scheduler decides the rest. A kill
counts as "in the window" if its victim had stored an intent and had not begun to write that run's last checkpoint.
"""

import argparse
import logging
import os
import random
import select
import signal
import sys
import time
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta
from multiprocessing import get_context
from multiprocessing.sharedctypes import RawArray, RawValue
from pathlib import Path
from tempfile import TemporaryDirectory

# Workers are forked from a parent that has loaded the models, which is safe only while those start no threads.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from chaos_provider import SETTLE_SECONDS, RemoteBilling, serve
from chaos_tickets import faults_of, inputs, tickets_of
from company import NOW, WANTS_REFUND, account, say, ticket

from tillkeeper import Desk
from tillkeeper.domain.errors import Conflict

STARTING, WORKING, IN_WINDOW = range(3)
CROWD = 3  # the customers that the workers fight over at any moment
WINDOW_SHARE = 0.3  # of the kills, at least
STARTED = time.time()


def clock():
    return NOW + timedelta(seconds=time.time() - STARTED)


class Chaos:
    def __init__(self, folder, books, seed, workers):
        self.folder, self.books, self.seed = folder, books, seed
        self.stage = RawArray("b", workers)  # each worker's; it outlives the worker
        self.front = RawValue("i", 0)  # every customer before this one has said all that they have to say
        self.bell, self.ring = os.pipe()  # a worker rings as it sends a write
        os.set_blocking(self.ring, False)
        self.processes = {}

    def start(self, slot, life):
        self.stage[slot] = STARTING
        self.processes[slot] = get_context("fork").Process(target=self.work, args=(slot, life), daemon=True)
        self.processes[slot].start()

    def kill(self, slot):
        """Returns the stage that it died in."""
        process = self.processes.pop(slot)
        process.kill()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            raise SystemExit(f"a worker failed by itself, with exit code {process.exitcode}")
        process.close()
        return self.stage[slot]

    def rampage(self, kills):
        """Half of the kills come at any moment of work, and half just after a write has left."""
        chance, deaths = random.Random(self.seed), Counter()
        try:
            for slot in range(len(self.stage)):
                self.start(slot, f"first {slot}")
            while deaths[WORKING] + deaths[IN_WINDOW] < kills or deaths[IN_WINDOW] < kills * WINDOW_SHARE:
                slot, aimed, delay = chance.randrange(len(self.stage)), chance.random() < 0.5, chance.random()
                while select.select([self.bell], [], [], 0)[0]:
                    os.read(self.bell, 4096)
                if aimed and select.select([self.bell], [], [], 2)[0]:
                    slot = os.read(self.bell, 1)[0]
                while self.stage[slot] == STARTING and self.processes[slot].is_alive():
                    time.sleep(0.002)
                time.sleep(delay * (0.02 if aimed else 0.05))
                deaths[self.kill(slot)] += 1
                self.start(slot, deaths.total())
        finally:
            for slot in list(self.processes):
                self.processes[slot].kill()
                self.processes.pop(slot).join()
        return deaths

    def work(self, slot, life):
        def on_write():
            self.stage[slot] = IN_WINDOW
            with suppress(BlockingIOError):
                os.write(self.ring, bytes([slot]))

        def put(config, checkpoint, *rest):
            if not any(channel.startswith("branch:to:") for channel in checkpoint["channel_values"]):
                self.stage[slot] = WORKING  # no node is next, so this checkpoint is the last
            return save(config, checkpoint, *rest)

        try:
            desk = Desk.open(self.folder, billing=RemoteBilling(self.books, on_write), clock=clock)
            save, desk.graph.checkpointer.put = desk.graph.checkpointer.put, put
            chance, parent = random.Random(f"{self.seed} {life}"), os.getppid()
            while os.getppid() == parent:
                self.stage[slot] = WORKING
                self.step(desk, chance)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    def step(self, desk, chance):
        """Send what is next, send something again, call `invoke(None)`, or tick."""
        front, way = self.front.value, chance.random()
        if way < 0.05:
            errors = desk.tick().errors
            assert not errors, errors
            return
        if not self.still_to_send(desk, f"C{front}", chance):
            self.front.value = front + 1
        customer = f"C{max(0, front + chance.randrange(-1, CROWD))}"
        ticket_id = chance.choice(tickets_of(self.seed, customer))
        taken, following = inputs(desk, self.seed, customer, ticket_id, chance)
        if following is not None or way < 0.5:
            again = taken and (following is None or way < 0.2)
            with suppress(Conflict):  # another reviewer was first
                desk.graph.invoke(chance.choice([None, *taken]) if again else following, ticket(ticket_id))

    def still_to_send(self, desk, customer, chance):
        following = {t: inputs(desk, self.seed, customer, t, chance)[1] for t in tickets_of(self.seed, customer)}
        return {ticket_id: given for ticket_id, given in following.items() if given is not None}

    def finish(self, desk):
        """The last few customers say the rest. All that the kills left undone is left to `tick`."""
        chance = random.Random(self.seed)
        customers = [f"C{n}" for n in range(self.front.value + 3 * CROWD)]
        for customer in customers[self.front.value :]:
            while waiting := self.still_to_send(desk, customer, chance):
                for ticket_id, given in waiting.items():
                    desk.graph.invoke(given, ticket(ticket_id))
        for _ in range(10):
            desk.tick()
            if not desk.ledger.due_tickets():
                break
            time.sleep(SETTLE_SECONDS)
        return customers


def warm_up(folder):
    with Desk.create(folder, billing="sandbox", clock=clock) as desk:
        desk.import_records(account())
        for text in (WANTS_REFUND, "yes"):
            say(desk, text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"kills": 1200, "seed": 1, "workers": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database, in place of SQLite")
    options = parser.parse_args()
    logging.getLogger("tillkeeper").setLevel(logging.ERROR)
    with serve(options.seed) as host, TemporaryDirectory() as scratch:
        folder, books = Path(scratch, "desk"), host.books()
        warm_up(Path(scratch, "warm"))
        Desk.create(folder, billing=RemoteBilling(books), clock=clock, database=options.database).close()
        chaos = Chaos(folder, books, options.seed, options.workers)
        deaths = chaos.rampage(options.kills)
        with Desk.open(folder, billing=RemoteBilling(books), clock=clock) as desk:
            customers, writes, faults = chaos.finish(desk), defaultdict(list), Counter()
            for action in books.writes():
                writes[action.customer_id].append(action)
            for customer in customers:
                found = faults_of(desk, options.seed, customer, writes[customer])
                faults.update(found)
                if +found:
                    print(customer, dict(+found), *map(desk.tickets.messages, tickets_of(options.seed, customer)))
            retried = desk.db.query("SELECT count(*) AS n FROM actions WHERE attempts > 1")[0]["n"]
        made = Counter(action.name for actions in writes.values() for action in actions)
    counts = {
        "kills of a working process": deaths[WORKING] + deaths[IN_WINDOW],
        "of them between the intent and the last checkpoint": deaths[IN_WINDOW],
        "tickets": sum(len(tickets_of(options.seed, customer)) for customer in customers),
        "refunds": made["issue_refund"],
        "cancellations": made["cancel_subscription"],
        "actions sent again because they had not arrived": retried,
        **faults,
        "seconds": round(time.time() - STARTED),
    }
    print("\n".join(f"{count:7,}  {name}" for name, count in counts.items()))
    return bool(faults.total())


if __name__ == "__main__":
    sys.exit(main())
