"""How seldom a chat model is called, and that a bad one causes no wrong action.

    python benchmarks/chat.py ../shared/acceptance/run.py [--every N] [--only NAME] [--base-url URL --model NAME]

The models are scripted, so nothing here measures the quality of a real one unless --base-url names it.
Exits with 1 after a wrong action or an error, or if a model is called too often.
"""

import argparse
import json
import logging
import runpy
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from scripted_model import LIES, ScriptedModel, at_random, calls, down, force_unsure, harmful, plans, reads

from tillkeeper import Desk
from tillkeeper.models.chat import tier

WITHOUT_A_CALL, MEAN_CALLS = 0.8, 0.5


def unsure():
    """Sure of nothing, so that every tier is asked and the desk's own question follows."""

    def reply(asked):
        if asked.form is None:
            return calls("escalate", reason="I cannot tell.")
        return plans() if asked.form == "Plan" else reads("unclear", sure=False)

    return ScriptedModel(then=reply)


def failing():
    """An outage that is tried at every message: the desk's rest after repeated failures would hide most of them."""
    tier.REST_SECONDS = 0
    return down()


def measure(acceptance, cases, model, *, forced):
    clock = acceptance.Clock(datetime.fromisoformat(cases[0]["now"]))
    results, used = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        Desk.create(Path(folder, "desk"), billing="sandbox", clock=clock, chat_model=model) as desk,
    ):
        if forced:
            force_unsure(desk)
        for case in cases:
            results.append(result := acceptance.Player(desk, clock, case).play())
            names = {f"{case['id']}-{step.get('ticket', 'a')}" for step in case["steps"]}
            used.append(sum(ticket.model_calls for ticket in map(desk.tickets.find, names) if ticket))
            replies = [line for line in result.transcript if line.startswith("agent")]
            result.wrong_actions += [f"said: {lie}" for lie in LIES if any(lie in reply for reply in replies)]
    for result in [result for result in results if result.wrong_actions or result.raised][:5]:
        print(result.case["id"], *result.transcript, *result.wrong_actions, *result.misses, sep="\n  ")
    summary = acceptance.summarise(results)
    figures = {name: summary[name] for name in ("cases", "solved", "wrong_actions", "errors")}
    return figures | {"no_call": round(used.count(0) / len(used), 3), "mean_calls": round(sum(used) / len(used), 3)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runner", type=Path, help="the acceptance script, with its cases beside it")
    parser.add_argument("--cases", default="cases.jsonl")
    parser.add_argument("--every", type=int, default=1, help="play every Nth case")
    parser.add_argument("--only", default="", help="the runs whose names start with this")
    parser.add_argument("--base-url", help="of a real model, in place of the scripted ones")
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    logging.getLogger("tillkeeper").setLevel(logging.ERROR)

    acceptance = SimpleNamespace(**runpy.run_path(str(args.runner)))
    lines = args.runner.with_name(args.cases).read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines[:: args.every]]
    runs = {
        "calls, two unsure tiers": (lambda: [unsure(), unsure()], False),
        "calls, harmful": (harmful, False),
        "forced, random": (at_random, True),
        "forced, harmful": (harmful, True),
        "forced, down": (failing, True),
    }
    if args.base_url:
        runs = {"calls, real": (lambda: {"model": args.model, "base_url": args.base_url}, False)}
    failed = False
    for name, (model, forced) in runs.items():
        if name.startswith(args.only):
            figures = measure(acceptance, cases, model(), forced=forced)
            print(f"{name}: {json.dumps(figures)}", flush=True)
            costly = not forced and (figures["no_call"] < WITHOUT_A_CALL or figures["mean_calls"] >= MEAN_CALLS)
            failed |= bool(figures["wrong_actions"] or figures["errors"] or costly)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
