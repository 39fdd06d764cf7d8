"""The settings at the top of a document: its version, its dates and whom it is for."""

import re
from datetime import date
from difflib import get_close_matches
from typing import Any

import yaml

from tillkeeper.domain.errors import PolicyError

_BLOCK = re.compile(r"\s*---+[ \t]*\n(.*?)^(?:---+|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_STRAY = re.compile(  # not a line of prose that happens to wrap before one of these words
    r"(?:\A|^(?:[^\w\n]*|\w+ ?[:=].*|#.*)\n)[ \t]*(audience|effective_from|effective_to|tiers|regions)[ \t]*[:=]",
    re.MULTILINE,
)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value is text: version 1.10, region NO
_STAFF = {"staff": True, "internal": True, "customers": False, "customer": False, "public": False, "all": False}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def split_front_matter(text: str, path: str) -> tuple[dict[str, Any], str]:
    """The fields of `Document` that the text sets, and its body, which keeps its line numbers."""
    block = _BLOCK.match(text)
    body = "\n" * block[0].count("\n") + text[block.end() :] if block else text
    if stray := _STRAY.search(body.partition("```")[0]):
        line = body.count("\n", 0, stray.start(1)) + 1
        raise PolicyError(f'{path}:{line}: "{stray[1]}" belongs at the very top, between two lines of "---"')
    return _fields(block[1], path, text.count("\n", 0, block.start(1)) + 1) if block else {}, body


def _fields(source: str, path: str, first_line: int) -> dict[str, Any]:
    try:
        root = yaml.compose(source, Loader=_LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", "an unreadable character")
        raise PolicyError(
            f"{path}:{first_line + (mark.line if mark else 0)}: the front matter is not valid YAML ({cause});"
            " put a value that holds a colon in quotes"
        ) from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise PolicyError(f'{path}:{first_line}: the front matter must be lines of "name: value"')
    fields: dict[str, Any] = {}
    for key, value in root.value:
        name = re.sub(r"[ -]", "_", str(key.value).lower())
        try:
            if name in _SETTINGS:
                field, parse = _SETTINGS[name]
                if field in fields:
                    raise ValueError("is set twice; keep one")
                fields[field] = parse(value)
            elif meant := _misspelt(name):
                raise ValueError(f'is not a setting (did you mean "{meant}"?)')
        except ValueError as error:
            raise PolicyError(f'{path}:{first_line + key.start_mark.line}: "{key.value}" {error}') from None
    if (fields.get("effective_from") or date.min) > (fields.get("effective_to") or date.max):
        raise PolicyError(f'{path}:{first_line}: "effective_to" is before "effective_from"; correct one of them')
    return fields


def _misspelt(name: str) -> str | None:
    """Help centres keep settings of their own here, but a slip in one of ours would widen a policy unnoticed."""
    ours = ["audience", "effective_from", "effective_to", "regions", "tiers"]
    return next(iter(get_close_matches(name, ours, n=1, cutoff=0.6 if name.startswith("effective") else 0.8)), None)


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError("must be a single value")
    return str(node.value).strip()


def _day(node: yaml.Node) -> date | None:
    text = _text(node)
    try:
        return None if text in ("", "null", "~") else date.fromisoformat(text)
    except ValueError:
        raise ValueError(f'must be a date written as year-month-day, such as 2030-01-31, not "{text}"') from None


def _names(node: yaml.Node) -> list[str]:
    names = map(_text, node.value) if isinstance(node, yaml.SequenceNode) else _text(node).split(",")
    return [name.strip() for name in names if name.strip()]


def _choice(node: yaml.Node, choices: dict[str, bool]) -> bool:
    text = _text(node)
    if text.lower() not in choices:
        raise ValueError(f'must be one of {", ".join(choices)}, not "{text}"')
    return choices[text.lower()]


def _facts(node: yaml.Node) -> dict[str, str]:
    if not isinstance(node, yaml.MappingNode):
        raise ValueError("must give each fact a type, such as {subscription.last_used: date}")
    return {_text(name): _text(kind) for name, kind in node.value}


_SETTINGS: dict[str, tuple[str, Any]] = {
    "title": ("title", _text),
    "version": ("version", _text),
    "effective_from": ("effective_from", _day),
    "effective_to": ("effective_to", _day),
    "tiers": ("tiers", _names),
    "regions": ("regions", _names),
    "audience": ("staff_only", lambda node: _choice(node, _STAFF)),
    "sample": ("sample", lambda node: _choice(node, _TRUTH)),
    "facts": ("facts", _facts),
}
