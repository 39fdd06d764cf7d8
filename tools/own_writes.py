"""A user's write tool as an action of the gate."""

import re
from collections.abc import Mapping
from typing import Any

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.errors import BillingRefused, InvalidInput
from tillkeeper.domain.records import Account
from tillkeeper.tools.actions import ActionKind
from tillkeeper.tools.definitions import Tool, ToolError

FACT_TYPES = {"integer": "int", "boolean": "bool", "string": "string"}


def action_kind(tool: Tool) -> ActionKind:
    def carry_out(action: Action) -> Receipt:
        try:
            reference = tool.run(action.params, customer_id=action.customer_id, action_id=action.id)
        except ToolError as error:
            raise BillingRefused(str(error)) from error
        return Receipt(reference if isinstance(reference, str) else action.id)

    def find_receipt(action: Action) -> Receipt | None:
        return Receipt(action.id) if tool.was_done and tool.was_done(action.id) else None

    def fault(action: Action, account: Account) -> str | None:
        try:
            tool.validate(action.params)
        except ToolError as error:
            return str(error)
        return None

    arguments = {name: _fact_type(tool, name, schema) for name, schema in tool.spec["parameters"]["properties"].items()}
    finder = find_receipt if tool.was_done else None
    return ActionKind(tool.name, carry_out, finder, fault, arguments=arguments, wording=_wording(tool, arguments))


def free_text(tool: Tool, args: Mapping[str, Any]) -> list[str]:
    """The arguments that a model could have filled with words of its own."""
    schemas = {name: _not_null(schema) for name, schema in tool.spec["parameters"]["properties"].items()}
    return [
        value
        for name, value in args.items()
        if isinstance(value, str) and not {"enum", "const", "format"} & schemas[name].keys()
        if value != schemas[name].get("default")
    ]


def _fact_type(tool: Tool, name: str, schema: Mapping[str, Any]) -> str:
    schema = _not_null(schema)
    if schema.get("type") not in FACT_TYPES:
        raise InvalidInput(
            f'write tool "{tool.name}": rules cannot judge "{name}": make it a str, int, bool, date or Literal'
        )
    return "date" if schema.get("format") == "date" else FACT_TYPES[schema["type"]]


def _not_null(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    return {**schema, **options[0]} if len(options) == 1 else schema


def _wording(tool: Tool, arguments: Mapping[str, str]) -> str:
    """The customer agrees to every argument, so the quote names every one."""
    named = re.findall(r"\{(\w+)\}", tool.wording)
    if unknown := [name for name in named if name not in arguments]:
        raise InvalidInput(f'write tool "{tool.name}": its wording names {{{unknown[0]}}}, which is not an argument')
    rest = ", ".join(f"{name.replace('_', ' ')}: {{{name}}}" for name in arguments if name not in named)
    return (tool.wording or tool.name.replace("_", " ")) + f" ({rest})" * bool(rest)
