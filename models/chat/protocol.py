"""Tool calls and typed answers as plain text, for models that have no native form of them."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from tillkeeper.models.chat.prompts import marked

Spec = Mapping[str, Any]  # a tool's name, description and parameters, as OpenAI's API takes them
_ACTION = re.compile(r"^[\s*`]*Action[*`]*:[\s*`]*(\w+)[\s*`]*(?:Input[*`]*:[\s*`]*(?:json\s*)?)?", re.I | re.M)
_IMAGINED = re.compile(r"^\W*Observation\W*:|<data\b", re.I | re.M)


class Call(TypedDict):
    name: str
    args: Any  # whatever the model sent; None if that was not JSON
    result: NotRequired[dict[str, Any]]


def json_instruction(schema: Mapping[str, Any]) -> str:
    return f"Reply with one JSON object that fits this schema, and nothing else: {json.dumps(schema)}"


def tools_instruction(tools: Sequence[Spec]) -> str:
    form = 'Action: the_name\nInput: {"argument": "value"}'
    return "\n".join([f"Call a tool by writing these two lines, then stop:\n{form}\nTools:", *map(json.dumps, tools)])


def instructed(messages: Sequence[BaseMessage], instruction: str) -> list[BaseMessage]:
    return [SystemMessage(f"{messages[0].text}\n\n{instruction}"), *messages[1:]]


def first_json(text: str) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None


def written_calls(text: str) -> list[Call]:
    """What follows a result that the model made up for itself does not count."""
    _, *pieces = _ACTION.split(_IMAGINED.split(text)[0])
    return [
        Call(name=name, args=first_json(rest) if "{" in rest else {})
        for name, rest in zip(pieces[::2], pieces[1::2], strict=True)
    ]


def history(steps: Sequence[Sequence[Call]], *, native: bool) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for number, calls in enumerate(steps):
        names = [re.sub(r"\W", "_", call["name"], flags=re.ASCII)[:64] or "unknown" for call in calls]
        arguments = [call["args"] if isinstance(call["args"], dict) else {} for call in calls]
        results = [marked(f"tool:{name}", call["result"]) for name, call in zip(names, calls, strict=True)]
        if native:
            ids = [f"call{number:03}{place:02}" for place in range(len(calls))]
            made = [{"name": n, "args": a, "id": i} for n, a, i in zip(names, arguments, ids, strict=True)]
            messages.append(AIMessage("", tool_calls=made))
            messages += [ToolMessage(result, tool_call_id=i) for result, i in zip(results, ids, strict=True)]
        else:
            lines = (f"Action: {n}\nInput: {json.dumps(a)}" for n, a in zip(names, arguments, strict=True))
            messages += [AIMessage("\n".join(lines)), HumanMessage("\n".join(results))]
    return messages
