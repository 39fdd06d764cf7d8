"""Each way of calling the desk, on a small and a large workspace, in turns.

python benchmarks/interfaces.py FOLDER     (the large workspace is built there once: about 3 GB)
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

from langgraph.types import Command
from workspaces import DOUBLE_CHARGE, add_customers, large, small

from tillkeeper import Desk

RUNS = 25
BACKGROUND = "We closed the quarter for client {} last week, and the new reports were a real help to the team. "
EMAIL = "Hello,\n\n" + "".join(BACKGROUND.format(n) + DOUBLE_CHARGE * (n == 100) + "\n" for n in range(200))
APPROVE = Command(resume={"decisions": [{"type": "approve"}], "reviewer": "benchmark"})
LOOP = asyncio.new_event_loop()


def call(customer: str, text: str = DOUBLE_CHARGE) -> tuple[dict[str, Any], Any]:
    return {"customer_id": customer, "messages": [("user", text)]}, {"configurable": {"thread_id": customer}}


def batch(desk: Desk, customers: list[str]) -> None:
    inputs, configs = zip(*map(call, customers), strict=True)
    desk.graph.batch(list(inputs), list(configs))


def pause_and_resume(desk: Desk, customers: list[str]) -> None:
    desk.graph.invoke(*call(customers[0]))
    desk.graph.invoke(APPROVE, call(customers[0])[1])


def sending(text: str) -> Callable[[Desk, list[str]], object]:
    return lambda desk, customers: desk.graph.invoke(*call(customers[0], text))


# What is timed, how many customers one run takes, and how those customers differ.
CASES: dict[str, tuple[Callable[[Desk, list[str]], object], int, dict[str, int]]] = {
    "invoke, a double charge": (sending(DOUBLE_CHARGE), 1, {}),
    "ainvoke": (lambda desk, c: LOOP.run_until_complete(desk.graph.ainvoke(*call(c[0]))), 1, {}),
    "batch of 10": (batch, 10, {}),
    "pause and resume": (pause_and_resume, 1, {"plan": 2}),
    "a look-up": (sending("When does my plan renew?"), 1, {}),
    "a policy question": (sending("Is it possible to settle with an Amex card?"), 1, {}),
    "a 20 KB e-mail": (sending(EMAIL), 1, {}),
    "a customer with 10,000 charges": (sending(DOUBLE_CHARGE), 1, {"charges": 10_000}),
    "desk.search": (lambda desk, _: desk.search("how long do you keep my books"), 0, {}),
    "desk.approvals.list": (lambda desk, _: desk.approvals.list(), 0, {}),
    "desk.tick": (lambda desk, _: desk.tick(), 0, {}),
}


def library(desks: list[Desk]) -> None:
    """Every case has its turn in each round, so that all meet the same machine."""
    pools = {
        (name, desk): add_customers(desk, uuid4().hex[:6], RUNS * each, **shape)
        for name, (_, each, shape) in CASES.items()
        for desk in desks
    }
    took: dict[tuple[str, Desk], list[float]] = {cell: [] for cell in pools}
    for number in range(RUNS):
        for (name, desk), pool in pools.items():
            run, each, _ = CASES[name]
            began = time.perf_counter()
            run(desk, pool[number * each : (number + 1) * each])
            took[name, desk].append(1000 * (time.perf_counter() - began))
    for name in CASES:
        print(f"{name:<34}" + "".join(f"{statistics.median(took[name, desk][1:]):9.1f} ms" for desk in desks))


def command(*words: str) -> tuple[float, float]:
    """Seconds from the start of the process to its end, and its peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("tillkeeper"), *words], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def commands(desks: list[Desk]) -> None:
    print(f"{'tillkeeper --help':<34}{statistics.median(command('--help')[0] for _ in range(5)):9.2f} s")
    for name, text in {"a double charge": DOUBLE_CHARGE, "a policy question": "Do you take Amex?"}.items():
        cells = []
        for desk in desks:
            runs = [
                command("--desk", str(desk.path), "chat", c, "-m", text)
                for c in add_customers(desk, uuid4().hex[:6], 3)
            ]
            cells.append(f"{statistics.median(run[0] for run in runs):6.2f} s, {max(run[1] for run in runs):.0f} MB")
        print(f"{'tillkeeper chat, ' + name:<34}", *cells)


def stored(desk: Desk) -> None:
    def size() -> int:
        return int(desk.db.query("SELECT page_count * page_size AS n FROM pragma_page_count, pragma_page_size")[0]["n"])

    customers = add_customers(desk, "stored", 100)
    before = size()
    for customer in customers:
        desk.graph.invoke(*call(customer))
    print(f"{'stored for a double charge':<34}{(size() - before) / len(customers) / 1000:9.1f} KB")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        small(Path(scratch, "desk")) as little,
        large(Path(sys.argv[1])) as big,
    ):
        print(f"{'':<34}{'small':>12}{'large':>12}")
        commands([little, big])  # first, while this process is small: a child's peak memory starts at its parent's
        library([little, big])
        stored(little)
