"""The two nodes that call a model: `plan` and `reason`. Neither starts a call that the budget cannot pay for."""

import time
from collections.abc import Mapping
from dataclasses import replace

from tillkeeper.models.chat.forms import INVESTIGATE, PLAN, REPLAN, Plan
from tillkeeper.models.chat.prompts import prompt
from tillkeeper.models.chat.tier import Meter, tokens_in
from tillkeeper.nodes.investigation.bench import Bench
from tillkeeper.nodes.investigation.endings import short
from tillkeeper.nodes.investigation.observing import findings, given_up
from tillkeeper.nodes.investigation.state import Investigation, customers_words
from tillkeeper.nodes.state import Update


def begin(state: Investigation, bench: Bench) -> Update:
    deadline = time.monotonic() + bench.chat.budget.seconds
    offered = bench.relevant(" ".join(customers_words(state)[:2]))
    counts = dict.fromkeys(("tier", "repeats", "refusals", "model_calls", "tokens"), 0)
    return {"steps": [], "plan": [], "contradicted": False, "offered": offered, "deadline": deadline, **counts}


def plan(state: Investigation, bench: Bench) -> Update:
    """Without a plan, the investigation goes on all the same."""
    tools = {spec["name"]: spec["description"] for spec in bench.shown(state)}
    data = {"tools": tools, "plan": state["plan"], "findings": findings(state["steps"])}
    messages = prompt(REPLAN if state["contradicted"] else PLAN, _with_the_case(state, data))
    if spent := _spent(state, bench, tokens_in(messages)):
        return given_up(state, spent)
    meter = _meter(state, bench)
    found = replace(bench.chat, tiers=bench.chat.tiers[state["tier"] :]).ask(Plan, messages, meter)
    return _paid(meter) | {"plan": short(found[0].steps) if found else state["plan"], "contradicted": False}


def reason(state: Investigation, bench: Bench) -> Update:
    messages, tools = prompt(INVESTIGATE, _with_the_case(state, {"plan": state["plan"]})), bench.shown(state)
    meter, estimate = _meter(state, bench), tokens_in(messages, [state["steps"], tools])
    for tier in range(state["tier"], len(bench.chat.tiers)):
        if spent := _spent(state, bench, meter.tokens - state["tokens"] + estimate):
            return _paid(meter) | given_up(state, spent)
        if calls := bench.chat.tiers[tier].next_calls(messages, state["steps"], tools, meter):
            return _paid(meter) | {"steps": [*state["steps"], calls], "tier": tier}
    return _paid(meter) | given_up(state, _spent(state, bench, 0) or "The chat model gave no usable answer.")


def _with_the_case(state: Investigation, data: Mapping[str, object]) -> dict[str, object]:
    return {**state.get("context", {}), **data, "customer's last message": state["question"]}


def _spent(state: Investigation, bench: Bench, next_tokens: int) -> str | None:
    budget = bench.chat.budget
    limits = {
        f"{budget.steps} steps": len(state["steps"]) >= budget.steps,
        f"{budget.tokens:,} tokens": state["tokens"] + next_tokens > budget.tokens,
        f"{budget.seconds:g} seconds": time.monotonic() >= state["deadline"],
    }
    return next((f"The investigation spent its budget of {limit}." for limit, over in limits.items() if over), None)


def _meter(state: Investigation, bench: Bench) -> Meter:
    return Meter(bench.record_usage, state["deadline"], state["model_calls"], state["tokens"])


def _paid(meter: Meter) -> Update:
    return {"model_calls": meter.calls, "tokens": meter.tokens}
