"""A double-charge ticket, start to finish: Tillkeeper and two peers, taking turns on the same held-out messages.

python benchmarks/peers/compare.py [TICKETS]     (needs the "benchmarks" extra)
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agents_under_test import Play, langchain_agent, openai_agent
from shop import Shop

from tillkeeper import Desk
from tillkeeper.models.workspace_examples import read_examples
from tillkeeper.samples import sample_records

HERE = Path(__file__).parent
WARM_UP = 10


def customers(count: int) -> dict[str, list[dict[str, str]]]:
    """Copies of the sample customer who was charged twice."""
    sample = sample_records()
    model = sample["customers"][0]["id"]
    return {"plans": sample.pop("plans")} | {
        table: [
            row | {name: f"{value}-{n}" for name, value in row.items() if name.endswith("id") and name != "plan_id"}
            for n in range(count)
            for row in rows
            if model in (row["id"], row.get("customer_id"))
        ]
        for table, rows in sample.items()
    }


def race(players: dict[str, Play], tickets: list[tuple[str, str]]) -> dict[str, list[float]]:
    took: dict[str, list[float]] = {name: [] for name in players}
    for start in range(0, len(tickets), WARM_UP):  # in short rounds, so that all meet the same machine
        for name, play in players.items():
            for customer_id, text in tickets[start : start + WARM_UP]:
                began = time.perf_counter()
                play(customer_id, text)
                took[name].append(1000 * (time.perf_counter() - began))
    return {name: times[WARM_UP:] for name, times in took.items()}


def main(count: int, folder: Path, url: str) -> None:
    texts = [example.text.format(amount="$49", name="A.") for example in read_examples(HERE / "double_charges.txt")]
    records = customers(count + WARM_UP)
    tickets = [(row["id"], texts[n % len(texts)]) for n, row in enumerate(records["customers"])]
    with Desk.create(folder / "desk", billing="sandbox") as desk:
        desk.import_records(records)
        passages = [
            section.text for document in desk.policy.rulebook.handbook.documents for section in document.sections
        ]
        shops = [Shop(folder / f"shop-{n}.db", passages, records["charges"]) for n in range(2)]
        players: dict[str, Play] = {
            "Tillkeeper": lambda customer_id, text: desk.graph.invoke(
                {"customer_id": customer_id, "messages": [("user", text)]}, {"configurable": {"thread_id": customer_id}}
            ),
            "LangChain create_agent": langchain_agent(shops[0], folder, url),
            "OpenAI Agents SDK": openai_agent(shops[1], folder, url),
        }
        took = race(players, tickets)
        refunded = [len(desk.export_records()["refunds"]), *(shop.refunds() for shop in shops)]
    print(f"{count} tickets, {len(texts)} messages, median length {statistics.median(map(len, texts)):.0f} characters")
    for (name, times), paid in zip(took.items(), refunded, strict=True):
        spread = f"mean {statistics.mean(times):5.1f}, p95 {statistics.quantiles(times, n=20)[-1]:5.1f}"
        print(f"{name:<24} median {statistics.median(times):5.1f} ms, {spread}; refunded {paid} of {len(tickets)}")
    ours, *peers = (statistics.median(times) for times in took.values())
    print(f"The faster peer takes {min(peers) / ours:.2f} times as long.")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen([sys.executable, HERE / "model_server.py"], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            port = int(server.stdout.readline())
            main(int(sys.argv[1]) if sys.argv[1:] else 300, Path(scratch), f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()
