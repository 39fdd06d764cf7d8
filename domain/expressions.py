"""CEL expressions over facts: checked when they are loaded, and unknown when a fact that matters is missing."""

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from cel_expr_python import cel

from tillkeeper.domain.errors import did_you_mean
from tillkeeper.domain.facts import Facts
from tillkeeper.domain.money import share, to_minor
from tillkeeper.domain.slips import slips

INT, STRING, BOOL = cel.Type.INT, cel.Type.STRING, cel.Type.BOOL
CEL_TYPES = {"int": INT, "money": INT, "bool": BOOL, "string": STRING, "date": STRING, "list": cel.Type.List(STRING)}

_facts: ContextVar[Facts] = ContextVar("facts")


class Unknown(Exception):
    """An expression has no value: a fact is missing, or the arithmetic failed."""


def need(facts: Facts, name: str) -> Any:
    if name not in facts:
        raise Unknown(f"{name} is unknown")
    return facts[name]


def _refunds(days: int) -> list[list[Any]]:
    refunds: list[list[Any]] = need(_facts.get(), "customer.refunds")
    if any(age is None for age, *_ in refunds):
        raise Unknown("the date of an earlier refund is unknown")
    return [refund for refund in refunds if refund[0] <= days]


def _refunded_within(days: int) -> int:
    refunds = _refunds(days)
    if any(currency != _facts.get().get("request.currency") for _, _, currency, _ in refunds):
        raise Unknown("an earlier refund is in another currency")
    return sum(amount for _, amount, _, _ in refunds)


def _refunds_within(days: int, reason: str) -> int:
    reasons = [given for *_, given in _refunds(days)]
    if None in reasons:
        raise Unknown("the reason for an earlier refund is unknown")
    return reasons.count(reason)


def _money(amount: int | str) -> int:
    return to_minor(amount, need(_facts.get(), "request.currency"))


def _share(amount: int, part: int, whole: int) -> int:
    if whole <= 0:
        raise Unknown(f"share() cannot divide by {whole}")
    return share(amount, part, whole)


def _days_since(on: str) -> int:
    return (date.fromisoformat(need(_facts.get(), "request.date")) - date.fromisoformat(on)).days


FUNCTIONS: dict[str, list[tuple[Callable[..., int], list[cel.Type]]]] = {
    "refunded_within": [(_refunded_within, [INT])],
    "refunds_within": [(_refunds_within, [INT, STRING]), (lambda days: len(_refunds(days)), [INT])],
    "money": [(_money, [INT]), (_money, [STRING])],
    "days_since": [(_days_since, [STRING])],
    "share": [(_share, [INT, INT, INT])],
    "min": [(min, [INT, INT])],
    "max": [(max, [INT, INT])],
}
READS = {
    "refunded_within": ("customer.refunds", "request.currency"),
    "refunds_within": ("customer.refunds",),
    "money": ("request.currency",),
    "days_since": ("request.date",),
}
REMEMBERED = 1024  # answers of each expression: most see the same few values again and again


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    facts: frozenset[str]  # the facts that it names
    inputs: tuple[str, ...]  # those, and the ones that its functions read
    program: cel.Expression
    _answers: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def value(self, facts: Facts) -> Any:
        given = {name: facts[name] for name in self.inputs if name in facts}
        if (answer := self._answers.get(key := repr(given))) is None:
            if len(self._answers) >= REMEMBERED:
                self._answers.clear()
            answer = self._answers[key] = self._evaluate(given)
        return answer

    def _evaluate(self, facts: Facts) -> Any:
        token = _facts.set(facts)
        try:
            result = self.program.eval(data=facts)
        finally:
            _facts.reset(token)
        if result.type() == cel.Type.ERROR:  # its value would be a truthy string
            detail = str(result.value()).partition(": ")[2]
            raise Unknown(re.sub(r'No value with name "(.+?)".*', r"\1 is unknown", detail))
        return result.value()


class Language:
    """The facts and functions that one handbook's rules may use."""

    def __init__(self, facts: Mapping[str, str]) -> None:
        self.facts = facts
        functions = [
            cel.FunctionDecl(
                name, [cel.Overload(f"{name}_{n}", INT, args, impl=f) for n, (f, args) in enumerate(forms)]
            )
            for name, forms in FUNCTIONS.items()
        ]
        self._env = cel.NewEnv(variables={name: CEL_TYPES[kind] for name, kind in facts.items()}, functions=functions)

    def compile(self, source: object, kind: str) -> Expression:
        """Raises ValueError, with a message for the rule's author."""
        text = str(source).lower() if isinstance(source, bool) else str(source)
        try:
            program = self._env.compile(text)
        except RuntimeError as error:
            raise ValueError(self._explain(str(error))) from None
        if program.return_type() != CEL_TYPES[kind]:
            wanted = "true or false" if kind == "bool" else 'a whole number of minor units, such as money("9.50")'
            raise ValueError(f'"{text}" must be {wanted}')
        if slip := next(slips(text, self.facts), None):
            raise ValueError(slip)
        named = [name for name in re.findall(r"\w+\.\w+", text) if name in self.facts]
        read = [fact for function in re.findall(r"(\w+)\s*\(", text) for fact in READS.get(function, ())]
        return Expression(text, frozenset(named), tuple(dict.fromkeys(named + read)), program)

    def _explain(self, error: str) -> str:
        if named := re.search(r"undeclared reference to '(.+?)'", error):
            what = "fact" if "." in named[1] else "name"
            known = [*self.facts, *FUNCTIONS]
            longer = [name for name in known if name.startswith(named[1])]
            return f'unknown {what} "{named[1]}"{did_you_mean(named[1], longer) or did_you_mean(named[1], known)}'
        if "overload" in error and "double" in error:
            return 'rules count in whole numbers: write an amount as money("9.50"), and a half as share(amount, 1, 2)'
        if unfit := re.search(r"overload for '[_@]*(.+?)_?' applied to '\((.*?)\)'", error):
            return f'"{unfit[1]}" cannot be used on {unfit[2].replace(", ", " and ") or "nothing"}'
        return re.sub(r"^.*?<input>:\d+:\d+: ", "", error.splitlines()[0])
