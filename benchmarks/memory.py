"""What memory costs: a long ticket against a short one, the routine ticket's share, recall, and forgetting.

Run: python benchmarks/memory.py
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from langchain_core.messages.utils import count_tokens_approximately

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from company import CHARGED_TWICE, Clock, account, say
from scripted_model import ScriptedModel, force_unsure, reads

from tillkeeper import Desk, build_graph
from tillkeeper.nodes.record_memory import record_memory

# Turn 10 and turn 200 are the same message. Each round adds two decisions to the ticket.
ROUND = [
    "Why was I charged $49?",
    "Please move me to Business.",
    "no",
    "What came of my request?",
    "Please refund that one.",
]
PAIRS = 3


def timed(call: Callable[[], Any]) -> float:
    """Milliseconds of CPU."""
    started = time.process_time()
    call()
    return (time.process_time() - started) * 1000


def checkpoint_bytes(desk: Desk, ticket_id: str) -> int:
    sql = "SELECT coalesce(sum(length(body)), 0) AS n FROM {} WHERE thread_id = ?"
    return sum(desk.db.query(sql.format(table), [ticket_id])[0]["n"] for table in ("checkpoints", "checkpoint_writes"))


def turn(desk: Desk, ticket_id: str, text: str) -> tuple[float, float, float]:
    """Tokens are those of all that memory can put in a prompt: the window, the pins, the summary and the facts."""
    before, outs = checkpoint_bytes(desk, ticket_id), []
    took = timed(lambda: outs.append(say(desk, text, ticket_id, ticket_id)))
    took += timed(lambda: outs.append(desk.memory.context(ticket_id, text)))
    tokens = count_tokens_approximately([*outs[0]["messages"], ("user", json.dumps(outs[1]))])
    return tokens, took, checkpoint_bytes(desk, ticket_id) - before


def long_ticket(desk: Desk) -> None:
    found: dict[tuple[int, int], list[tuple[float, ...]]] = {}
    for pair in range(PAIRS):
        for length in (10, 200):
            name = f"L{pair}x{length}"
            desk.import_records(account(name, age=20))
            for number in range(length - len(ROUND)):
                say(desk, ROUND[number % len(ROUND)], name, name)
        for place, text in enumerate(ROUND):
            for length in (10, 200):
                found.setdefault((length, place), []).append(turn(desk, f"L{pair}x{length}", text))
    print(f"{'turns':12}{'tokens':>22}{'ms of CPU':>22}{'checkpoint bytes':>24}")
    for place in range(len(ROUND)):
        short, long = ([median(column) for column in zip(*found[n, place], strict=True)] for n in (10, 200))
        cells = "".join(f"{f'{a:,.5g} -> {b:,.5g} ({b / a:.2f}x)':>28}" for a, b in zip(short, long, strict=True))
        print(f"{6 + place:2} and {196 + place}{cells}")


def real_prompts(folder: Path) -> None:
    """Every message goes to a scripted model, which is shown what a real one would be."""
    model = ScriptedModel(then=lambda asked: reads("explain_charge"))
    with Desk.create(folder, billing="sandbox", clock=Clock(), chat_model=model) as desk:
        force_unsure(desk).import_records(account())
        sizes = []
        for _ in range(200):
            model.asked.clear()
            say(desk, ROUND[0])
            sizes.append(sum(count_tokens_approximately(asked.messages) for asked in model.asked))
    print(f"tokens sent to a chat model: {sizes[9]} on turn 10, {sizes[199]} on turn 200")


def routine_ticket(folder: Path) -> None:
    spent: list[float] = []

    def with_a_stopwatch(desk: Desk) -> Any:
        def node(state: Any) -> Any:
            started = time.thread_time()
            update = record_memory(state, desk.parts)
            spent.append((time.thread_time() - started) * 1000)
            return update

        graph = build_graph(desk)
        del graph.nodes["record_memory"]
        return graph.add_node("record_memory", node)

    with Desk.create(folder, billing="sandbox", clock=Clock(), graph=with_a_stopwatch) as desk:
        for n in range(200):
            desk.import_records(account(f"R{n}", doubled=True))
        whole = [timed(lambda n=n: say(desk, CHARGED_TWICE, f"R{n}", f"R{n}")) for n in range(200)]
    print(f"a double charge: {median(whole):.1f} ms, of which record_memory {median(spent):.2f} ms")


def recall(desk: Desk) -> None:
    for size in (10, 1000):
        customer = f"F{size}"
        desk.import_records(account(customer))
        for n in range(size):
            desk.memory.add(customer, f"Branch {n} wants its invoices to carry cost centre {n * 7}.", by="sam")
        first, *later = (timed(lambda c=customer: desk.memory.recall(c, "cost centres")) for _ in range(11))
        print(f"recall among {size:,} facts: {first:,.0f} ms at first, then {median(later):.1f} ms")


def patterns(desk: Desk) -> None:
    with desk.db.transaction():
        for n in range(50_000):
            fault = "payment_failed" if n % 100 else "charged_after_cancel"
            desk.memory.triples.add_fault(f"P{n}", f"P{n}", f"P{n}", fault, made_on="2026-10-01", for_plan="A")
    took = timed(lambda: desk.patterns.who_hit("charged_after_cancel"))
    print(f"the 500 customers of one fault among 250,000 triples: {took:.1f} ms")


def forgetting(desk: Desk) -> None:
    file = desk.path / "tillkeeper.db"
    for pair, padding in enumerate((0, 200)):
        if padding:
            desk.db.execute("CREATE TABLE padding (body BLOB)")
            desk.db.execute_many("INSERT INTO padding VALUES (randomblob(2000))", [()] * padding * 250)
        started = time.perf_counter()
        desk.forget(f"L{pair}x200")
        took = time.perf_counter() - started
        print(f"forget 200 turns in a file of {file.stat().st_size / 1e6:,.0f} MB: {took:.1f} s by the clock")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        routine_ticket(Path(scratch, "routine"))
        real_prompts(Path(scratch, "chat"))
        with Desk.create(Path(scratch, "desk"), billing="sandbox", clock=Clock()) as opened:
            for measure in (long_ticket, recall, patterns, forgetting):
                measure(opened)
