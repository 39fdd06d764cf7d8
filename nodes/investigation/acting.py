"""Run the calls of one step. Reads run; a write tool only becomes a proposal."""

import json
from decimal import Decimal

from tillkeeper.domain.errors import did_you_mean
from tillkeeper.models.chat.evidence import Evidence
from tillkeeper.models.chat.protocol import Call
from tillkeeper.nodes.investigation.bench import Bench
from tillkeeper.nodes.investigation.state import Investigation, customers_words
from tillkeeper.nodes.state import Update
from tillkeeper.tools.calculator import NUMBER
from tillkeeper.tools.catalogue import ENDINGS
from tillkeeper.tools.definitions import Tool, ToolError
from tillkeeper.tools.running import Result, failure, run_calls

MOST_CALLS = 8  # in one step
UNITS = (0, 1, 2, 7, 12, 24, 30, 60, 100, 365, 1000)  # numbers that need no source


def act(state: Investigation, bench: Bench) -> Update:
    *before, wanted = state["steps"]
    calls = [_storable(call) for call in wanted[:MOST_CALLS]]
    earlier = [call for step in before for call in step]
    results: dict[int, Result] = {}
    to_run: dict[int, tuple[Tool, object]] = {}
    for place, call in enumerate(calls):
        try:
            tool = _admitted(call, [*earlier, *calls[:place]], state, bench)
            if tool.writes:
                args = tool.as_json(tool.as_json(call["args"]))  # the second pass puts defaults in place of nulls
                proposal = {"kind": tool.name, "args": args}
                results[place] = {"value": {"outcome": "proposed", "proposal": proposal}}
            else:
                to_run[place] = tool, call["args"]
        except ToolError as error:
            results[place] = failure(error)
    results |= zip(to_run, run_calls(list(to_run.values()), bench.customer_id, state["deadline"]), strict=True)
    return {"steps": [*before, [{**call, "result": results[place]} for place, call in enumerate(calls)]]}


def _admitted(call: Call, earlier: list[Call], state: Investigation, bench: Bench) -> Tool:
    name, tools = call["name"], bench.own | bench.built_in
    same = [each for each in earlier if (each["name"], each["args"]) == (name, call["args"])]
    ends = name in ENDINGS  # a refused answer may stand once its evidence has been found
    if same and not ends and not (len(same) == 1 and same[0].get("result", {}).get("retry")):
        raise ToolError("You have made this very call before. Use its result, or do something else.", code="repeated")
    if name not in tools:
        raise ToolError(f"There is no such tool{did_you_mean(name, tools)}.", code="unknown_tool")
    if name == "calculator":
        _check_operands(tools[name].validate(call["args"])["expression"], state, bench)
    return tools[name]


def _check_operands(expression: str, state: Investigation, bench: Bench) -> None:
    """Or a number that a model made up would come back as evidence."""
    known = bench.evidence(state).figures | Evidence(results=customers_words(state)).figures
    for written in NUMBER.findall(expression):
        if Decimal(written) not in UNITS and ("number", Decimal(written)) not in known:
            raise ToolError(f"{written} is in no result so far: find it first.", retry=True, code="invalid_arguments")


def _storable(call: Call) -> Call:
    """JSON can spell half a character, or a NUL, which no database takes."""
    text = json.dumps([call["name"][:64], call["args"]], ensure_ascii=False, default=str)
    name, args = json.loads(text.encode(errors="replace").decode().replace("\\u0000", "\\u0020"))
    return Call(name=name, args=args)
