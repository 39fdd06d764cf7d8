"""From a `rule` block's YAML to a checked rule. Every fault is reported with its file and line."""

import re
from collections.abc import Callable, Collection
from typing import Any

import yaml
from babel.numbers import is_currency

from tillkeeper.domain.documents import Document, RuleBlock
from tillkeeper.domain.errors import PolicyError, did_you_mean
from tillkeeper.domain.expressions import Language
from tillkeeper.domain.money import to_minor
from tillkeeper.domain.requests import KINDS
from tillkeeper.domain.rules import CHANGES_A_SUBSCRIPTION, MODES, PARAMETERS, TOPICS, Rule, Step

DECIDING = ("request", "when", "priority", "mode", "cite", "unstated")
KEYS = {
    "do": (*DECIDING, "confirm", "say", "all_charges"),
    "decline": DECIDING,
    "explain": DECIDING,
    "hand_off": (*DECIDING, "say"),
    "require_approval": ("when", "amount", "over", "lapse_hours", "approvers", "unstated"),
    "note": ("about", "when", "unstated"),
}
PLACEHOLDER = re.compile(r"\{(\w+\.\w+)\}")


def parse_rule(block: RuleBlock, document: Document, language: Language, own_actions: Collection[str]) -> Rule:
    values, lines = _load(block, document)
    kinds = [key for key in values if key in KEYS]
    known = {*KEYS, *(key for keys in KEYS.values() for key in keys)}
    reader = _Reader(language, own_actions)
    fields: dict[str, Any] = {}
    for key, value in values.items():
        try:
            if key not in known:
                raise ValueError(f'unknown key "{key}"{did_you_mean(str(key), known)}')
            if len(kinds) == 1 and key not in (*kinds, *KEYS[kinds[0]]):
                raise ValueError(f'"{key}" has no meaning in a rule with "{kinds[0]}"')
            name, read = reader.keys[key]
            fields[name] = read(value)
        except ValueError as error:
            raise PolicyError(f"{document.path}:{lines.get(key, block.line)}: {error}") from None
    if fault := _incomplete(kinds, fields, values):
        raise PolicyError(f"{document.path}:{block.line}: {fault}")
    fields["confirm"] = bool(fields.get("confirm") or fields.get("all_charges") or _changes_a_subscription(fields))
    section = next(section for section in document.sections if section.id == block.section)
    rule = Rule(document, section, block.line, block.source, kinds[0], **fields)
    early = sorted(fact for each in rule.expressions for fact in each.facts if fact.startswith("proposal."))
    if early and rule.kind != "require_approval":
        raise PolicyError(f'{rule.place}: {early[0]} is known only in a rule with "require_approval"')
    return rule


def _load(block: RuleBlock, document: Document) -> tuple[dict[str, Any], dict[str, int]]:
    try:
        values, node = yaml.safe_load(block.source), yaml.compose(block.source, yaml.SafeLoader)
    except yaml.YAMLError as error:
        line = block.line + getattr(getattr(error, "problem_mark", None), "line", 0)
        hint = 'put quotes around a value that starts with "!" or "{", or holds ": "'
        raise PolicyError(f"{document.path}:{line}: {getattr(error, 'problem', error)} ({hint})") from None
    except ValueError as error:  # what YAML took for a date or a number
        raise PolicyError(f"{document.path}:{block.line}: {error} (put quotes around the value)") from None
    if node is None or not isinstance(values, dict):
        raise PolicyError(f'{document.path}:{block.line}: a rule is made of "key: value" lines')
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if key.value in lines:
            raise PolicyError(f'{document.path}:{block.line + key.start_mark.line}: "{key.value}" stands twice')
        lines[key.value] = block.line + key.start_mark.line
    return values, lines


def _changes_a_subscription(fields: dict[str, Any]) -> bool:
    return any(step.name in CHANGES_A_SUBSCRIPTION for step in fields.get("steps", ()))


def _incomplete(kinds: list[str], fields: dict[str, Any], values: dict[str, Any]) -> str | None:
    if len(kinds) != 1:
        return f"a rule needs exactly one of {', '.join(KEYS)}"
    needed = "about" if kinds == ["note"] else None if kinds == ["require_approval"] else "request"
    if needed and needed not in values:
        return f'this rule needs "{needed}"'
    if ("amount" in values) != ("over" in values):
        return '"amount" and "over" go together'
    if fields.get("confirm") is False and _changes_a_subscription(fields):
        return 'a customer always confirms a change to a subscription: remove "confirm: false"'
    if fields.get("all_charges") and all(step.name != "issue_refund" for step in fields["steps"]):
        return '"all_charges" needs an issue_refund'
    if fields.get("all_charges") and fields.get("confirm") is False:
        return 'a customer always confirms a refund of charges that they did not name: remove "confirm: false"'
    return None


class _Reader:
    """Each key's field in `Rule`, and the function that checks its value."""

    def __init__(self, language: Language, own_actions: Collection[str]) -> None:
        self._language, self._own_actions = language, own_actions
        self.keys: dict[str, tuple[str, Callable[[Any], Any]]] = {
            "request": ("requests", lambda value: [_among(v, (*KINDS, *own_actions), "request") for v in _list(value)]),
            "about": ("about", lambda value: [_among(v, TOPICS, "topic") for v in _list(value)]),
            "when": ("when", lambda value: language.compile(value, "bool")),
            "amount": ("amount", lambda value: language.compile(value, "int")),
            "priority": ("priority", lambda value: _whole(value, 0)),
            "lapse_hours": ("lapse_hours", lambda value: _whole(value, 1)),
            "approvers": ("approvers", lambda value: _whole(value, 1)),
            "mode": ("mode", lambda value: _among(value, MODES, "mode")),
            "confirm": ("confirm", _flag),
            "all_charges": ("all_charges", _flag),
            "unstated": ("unstated", lambda value: [str(v) for v in _list(value)]),
            "cite": ("cite", lambda value: [str(v) for v in _list(value)]),
            "over": ("over", _limits),
            "do": ("steps", self._steps),
            "say": ("say", self._sentence),
        } | {key: ("text", self._sentence) for key in KEYS if key != "do"}

    def _sentence(self, value: object) -> str:
        if not isinstance(value, str) or not value.strip():
            raise ValueError("expected a sentence here")
        for fact in PLACEHOLDER.findall(value):
            _among(fact, self._language.facts, "fact")
        return value.strip()

    def _steps(self, value: object) -> list[Step]:
        steps = [
            self._step(name, parameters or {})
            for item in _list(value)
            for name, parameters in (item.items() if isinstance(item, dict) else [(item, None)])
        ]
        if len({step.name for step in steps}) < len(steps):
            raise ValueError("an action stands twice")
        return steps

    def _step(self, name: str, parameters: object) -> Step:
        _among(name, (*PARAMETERS, *self._own_actions), "action")
        if not isinstance(parameters, dict):
            raise ValueError(f"write the parameters of {name} like {{at: now}}")
        if str(parameters.get("amount")).count("(") > str(parameters.get("amount")).count(")"):
            raise ValueError("a bracket is left open; between { and }, put quotes around an amount that has commas")
        for parameter in parameters:
            _among(parameter, PARAMETERS.get(name, ()), f"parameter of {name}")
        if name in CHANGES_A_SUBSCRIPTION and "at" not in parameters:
            raise ValueError(f'{name} needs "at: now" or "at: period_end"')
        if name == "credit_account" and "amount" not in parameters:
            raise ValueError('credit_account needs an "amount"')
        if re.fullmatch(r"[\d.]*[1-9][\d.]*", str(parameters.get("amount"))):
            raise ValueError(f'write a fixed amount as money("{parameters["amount"]}")')
        later = _among(parameters["at"], ("now", "period_end"), "time") == "period_end" if "at" in parameters else None
        if later and "amount" in parameters:
            raise ValueError('a change at the period\'s end invoices nothing now: remove "amount"')
        amount = self._language.compile(parameters["amount"], "int") if "amount" in parameters else None
        return Step(name, amount, str(parameters["reason"]) if "reason" in parameters else None, later)


def _list(value: object) -> list[Any]:
    if value in (None, []):
        raise ValueError("expected at least one value here")
    return value if isinstance(value, list) else [value]


def _among(value: object, known: Collection[str], what: str) -> str:
    if not isinstance(value, str) or value not in known:
        hint = did_you_mean(str(value), known) or (f" (choose from {', '.join(known)})" if 0 < len(known) < 12 else "")
        raise ValueError(f'unknown {what} "{value}"{hint}')
    return value


def _whole(value: object, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= 100_000:
        raise ValueError(f'"{value}" must be a whole number from {least} to 100000')
    return value


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f'"{value}" must be true or false')
    return value


def _limits(value: object) -> dict[str, int]:
    if not isinstance(value, dict) or not all(is_currency(str(currency)) for currency in value):
        raise ValueError("write limits by currency, without thousands separators, like {USD: 50, JPY: 7500}")
    return {currency: to_minor(str(amount), currency) for currency, amount in value.items()}
