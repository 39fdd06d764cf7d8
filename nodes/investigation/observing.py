"""Weigh a step's results: has the investigation ended, is it going in circles, does the plan still hold?"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tillkeeper.domain.records import Charge, Plan, Subscription
from tillkeeper.domain.requests import ABOUT_A_SUBSCRIPTION
from tillkeeper.models.chat.checks import answer_faults, question_faults
from tillkeeper.models.chat.protocol import Call
from tillkeeper.nodes.chat.asking import staff_only_texts
from tillkeeper.nodes.investigation.bench import Bench
from tillkeeper.nodes.investigation.state import Investigation, customers_words
from tillkeeper.nodes.state import Update
from tillkeeper.tools.catalogue import ENDINGS, SHOWN
from tillkeeper.tools.definitions import ToolError
from tillkeeper.tools.own_writes import free_text
from tillkeeper.tools.running import failure

SURPRISES = ("not_found", "refused", "failed")
LONGEST_FINDING, LONGEST_ARGUMENT = 300, 200  # characters


def observe(state: Investigation, bench: Bench) -> Update:
    calls = state["steps"][-1]
    done = [call for call in calls if "value" in call["result"]]
    stronger = min(state["tier"] + 1, len(bench.chat.tiers) - 1)
    if ending := next((call for call in done if _ends(call, bench)), None):
        wish = ending["result"]["value"]
        if not (faults := _faults(wish, state, bench) if isinstance(wish, dict) else ["That is far too long."]):
            cited = [passage.citation for passage in bench.evidence(state).cited(wish.get("citations", ()))]
            return {**wish, "citations": cited, "findings": findings(state["steps"])}
        if state["refusals"]:
            return given_up(state, "What the chat model wrote failed the checks twice.")
        refusal = failure(ToolError(" ".join(faults), code="failed_checks"))
        checked = [{**call, "result": refusal} if call in done and _ends(call, bench) else call for call in calls]
        return {"steps": [*state["steps"][:-1], checked], "refusals": 1, "tier": stronger}

    values = {call["name"]: call["result"]["value"] for call in done}
    update: Update = {"plan": values.get("revise_plan", state["plan"])}
    update["contradicted"] = "revise_plan" not in values and any(map(_surprises, calls))
    if "find_tools" in values:
        update["offered"] = list(dict.fromkeys([*values["find_tools"], *state["offered"]]))[: 2 * SHOWN]
    if any(call["result"].get("error") == "repeated" for call in calls):
        if state["repeats"]:
            return given_up(state, "The chat model kept repeating a call.")
        update |= {"repeats": 1, "tier": stronger}
    return update


def given_up(state: Investigation, why: str) -> Update:
    return {"outcome": "escalated", "text": why, "findings": findings(state["steps"])}


def findings(steps: Sequence[Sequence[Call]]) -> list[str]:
    lines = [
        f"{call['name']}({_json(call['args'])[1:-1][:100]}): {_json(call['result'].get('value', call['result']))}"
        for calls in steps
        for call in calls
        if call["name"] not in (*ENDINGS, "revise_plan") and call["result"].get("error") != "repeated"
    ]
    return [line if len(line) <= LONGEST_FINDING else f"{line[:LONGEST_FINDING]}…" for line in lines]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _ends(call: Call, bench: Bench) -> bool:
    return call["name"] in ENDINGS or (call["name"] in bench.own and bench.own[call["name"]].writes)


def _surprises(call: Call) -> bool:
    """The plan counted on something that is not there."""
    result = call["result"]
    return (
        result["value"] in (None, [], {}) if "value" in result else result["error"] in SURPRISES and not result["retry"]
    )


def _faults(wish: dict[str, Any], state: Investigation, bench: Bench) -> list[str]:
    shown, private = bench.evidence(state), staff_only_texts(bench.parts)
    heard = replace(shown, results=[*shown.results, *customers_words(state)])
    match wish:
        case {"outcome": "answered", "text": text, "citations": citations, "record_ids": ids}:
            if unknown := [each for each in ids if not (bench.customer_id and bench.records().find(each))]:
                return [f"The customer has no record {unknown[0][:80]}."]
            return answer_faults(text, citations, shown, private) if text or citations or not ids else []
        case {"outcome": "asked", "text": text}:
            offered = [spec for spec in bench.shown(state) if spec["name"] != "calculator"]
            return question_faults(text, replace(heard, results=[*heard.results, offered]), private)
        case {"proposal": {"kind": kind, "args": args}}:
            texts = free_text(bench.own[kind], args)
            made_up = [
                text for text in texts if len(text) > LONGEST_ARGUMENT or text.casefold() not in heard.text.casefold()
            ]
            return [f'Neither the customer nor a tool said "{text[:80]}": copy it, or ask.' for text in made_up]
        case {"proposal": {"kind": kind, "record_id": record_id, "plan_id": plan_id}}:
            records, about = bench.records(), Subscription if kind in ABOUT_A_SUBSCRIPTION else Charge
            if record_id and not any(isinstance(record, about) for record in records.find(record_id)):
                return [f"record_id must be the id of one of the customer's {about.__name__.lower()}s."]
            if plan_id and (kind != "change_plan" or records.account.get(Plan, plan_id) is None):
                return ["plan_id goes with change_plan, and must be the id of a plan on sale."]
    return []
