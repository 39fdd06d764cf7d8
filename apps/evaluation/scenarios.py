"""Scenario files: YAML that a support lead writes. Every fault is reported with its file and line."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tillkeeper.domain.errors import InvalidInput, NotFound, did_you_mean
from tillkeeper.nodes.state import Status

SUFFIXES = (".yaml", ".yml")
LARGEST = 2**20


def _span(text: Any) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,4}) *(hour|day)s?", str(text))):
        raise ValueError('write a time like "3 days" or "12 hours"')
    return timedelta(**{f"{found[2]}s": int(found[1])})


Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Amount = Annotated[Decimal, Field(ge=0, max_digits=15)]
Days = Annotated[int, Field(ge=0, le=10_000)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Payment(Part):
    days_ago: Days
    amount: Amount | None = None
    duplicate: bool = False
    status: Literal["succeeded", "pending", "failed"] = "succeeded"
    disputed: bool = False
    refunded: Amount | None = None


class Subscriber(Part):
    plan: str = "Plan"
    price: Amount
    currency: str = "USD"
    interval: Literal["month", "year"] = "month"
    seats: int = Field(default=1, ge=1)
    status: str = "active"
    ended_days_ago: Days | None = None
    tier: str = ""
    region: str = ""
    email: str = ""
    charges: list[Payment] = []
    other_plans: dict[str, Amount] = {}
    facts: dict[str, str] = {}


class Expectation(Part):
    status: Status | None = None
    question: Literal["intent", "charge", "subscription", "plan", "confirm"] | None = None
    refunded: Amount | None = None
    credited: Amount | None = None
    invoiced: Amount | None = None
    subscription: dict[str, str] | None = None
    cites: Texts | None = None
    path: Texts = []
    skips: Texts = []
    says: Texts = []
    never_says: Texts = []
    max_model_calls: int | None = None


class Turn(Part):
    customer: str | None = None
    reviewer: Annotated[str, Field(pattern=r"^(approve|reject|approve \d+(\.\d+)?)$")] | None = None
    wait: Annotated[timedelta, BeforeValidator(_span)] | None = None
    expect: Expectation | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError('start each of customer, reviewer, wait and expect with its own "- "')
        return self


class Scenario(Part):
    name: str
    today: date | None = None
    account: Subscriber | None = None
    records: dict[str, list[dict[str, str]]] = {}
    requester: dict[Literal["email", "role"], str] = {}
    conversation: list[Turn] = Field(min_length=1)
    expect: Expectation
    place: str = ""  # its file and line


KEYS = {key for part in (Payment, Subscriber, Expectation, Turn, Scenario) for key in part.model_fields} - {"place"}


def read_scenarios(paths: Iterable[Path | str]) -> list[Scenario]:
    """From files, or folders of them."""
    scenarios = []
    for path in map(Path, paths):
        inside = [file for file in path.rglob("[!.~]*") if file.suffix.lower() in SUFFIXES]
        if not path.is_file() and not inside:
            raise NotFound(f"{path} holds no scenarios: write one in a .yaml file there, or name a file")
        scenarios += [scenario for file in sorted(inside) or [path] for scenario in _read(file)]
    return scenarios


def _read(file: Path) -> list[Scenario]:
    if file.stat().st_size > LARGEST:
        raise InvalidInput(f"{file} is larger than 1 MB: split it")
    try:
        text = normalize("NFC", file.read_text(encoding="utf-8-sig")).replace("\xa0", " ")
        root = yaml.compose(text, yaml.BaseLoader)  # every value is text: 49.10, the region NO, the answer yes
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"{file} cannot be read ({error}): save it as UTF-8 text") from None
    except yaml.YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        hint = 'indent with spaces, and put quotes around a text that holds ": "'
        raise InvalidInput(f"{file}:{line}: {getattr(error, 'problem', error)} ({hint})") from None
    if not isinstance(root, yaml.SequenceNode) or not root.value:
        raise InvalidInput(f'{file}:1: this must be a list of scenarios, each starting with "- name:"')
    return [_scenario(node, file, text.splitlines()) for node in root.value]


def _scenario(node: yaml.Node, file: Path, lines: Sequence[str]) -> Scenario:
    try:
        scenario = Scenario.model_validate(_plain(node, file, lines, depth=0))
    except ValidationError as error:
        fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = next((str(step) for step in reversed(fault["loc"]) if isinstance(step, str)), "scenario")
        causes = {
            "extra_forbidden": f"is not a key here{did_you_mean(key, KEYS - {key})}",
            "missing": "is missing",
            "date_from_datetime_parsing": "must be a date written as year-month-day, such as 2030-01-31",
            "model_type": 'must be made of "key: value" lines',
            "string_pattern_mismatch": 'must be "approve", "reject", or a lower amount like "approve 20.00"',
        }
        cause = causes.get(fault["type"]) or f"is wrong: {fault['msg'].removeprefix('Value error, ')}"
        raise InvalidInput(f'{file}:{_line(node, fault["loc"])}: "{key}" {cause}') from None
    return scenario.model_copy(update={"place": f"{file}:{node.start_mark.line + 1}"})


def _plain(node: yaml.Node, file: Path, lines: Sequence[str], depth: int) -> Any:
    place = f"{file}:{node.start_mark.line + 1}"
    if depth > 6:
        raise InvalidInput(f"{place}: this is nested deeper than any key of a scenario")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, file, lines, depth + 1) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        values = {str(key.value): _plain(value, file, lines, depth + 1) for key, value in node.value}
        if len(values) < len(node.value):
            raise InvalidInput(f'{place}: a key stands twice here: keep one, or start a new item with "- "')
        return values
    rest = "".join(lines[node.end_mark.line : node.end_mark.line + 1])[node.end_mark.column :]
    if isinstance(node, yaml.ScalarNode) and not node.style and re.match(r" +#\w", rest):
        raise InvalidInput(f'{place}: all after " #" would be dropped as a comment: put quotes around the text')
    return node.value


def _line(node: yaml.Node, way: Sequence[int | str]) -> int:
    line = node.start_mark.line
    for step in way:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            key, node = next(((key, value) for key, value in node.value if key.value == step), (node, node))
            line = key.start_mark.line
    return line + 1
