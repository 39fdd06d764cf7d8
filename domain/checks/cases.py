"""Looks for facts under which some conditions hold and others do not, among the values at their boundaries."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from tillkeeper.domain.expressions import Expression, Language, Unknown
from tillkeeper.domain.facts import CHOICES, Facts, shown
from tillkeeper.domain.money import to_minor
from tillkeeper.domain.records import ENDED
from tillkeeper.domain.slips import TEXT, compared_texts

Wish = tuple[Expression, bool]
TRIES = 20_000
CURRENCY, REFUNDS = "request.currency", "customer.refunds"
TODAY = date(2030, 6, 15)  # any day serves
ALWAYS = (  # true of any real records
    "!(charge.is_duplicate && charge.is_bank_hold)",
    '!charge.is_duplicate || charge.status == "succeeded"',
    '!charge.is_bank_hold || charge.status == "pending"',
    "!(charge.after_subscription_ended && charge.is_bank_hold)",
    "!charge.after_subscription_ended || charge.for_subscription",
    "!charge.is_renewal || charge.for_subscription",
    "charge.refundable <= charge.amount && charge.refunded <= charge.amount",
    "charge.age_days == days_since(charge.date)",
    f"subscription.ended == (subscription.status in {list(ENDED)})",
    "subscription.days_left <= subscription.days_in_period",
    "new_plan.same_interval == (new_plan.interval == subscription.interval)",
)


class GaveUp(Exception):
    """There are too many cases to try."""


class Cases:
    def __init__(self, language: Language) -> None:
        self._types = language.facts
        self._always = [(language.compile(source, "bool"), True) for source in ALWAYS]

    def find(self, kind: str, wishes: Sequence[Wish]) -> Facts | None:
        """Facts of a request of this kind under which each expression is as wished. Raises GaveUp."""
        sources = " ".join(expression.source for expression, _ in wishes)
        names = list(dict.fromkeys(name for expression, _ in wishes for name in _named(expression)))
        known: Facts = {"request.kind": kind, "request.date": TODAY.isoformat(), CURRENCY: "USD"}
        names = sorted((name for name in names if name == CURRENCY or name not in known), key=CURRENCY.__ne__)
        tries = iter(range(TRIES))

        def extend(facts: Facts, left: Sequence[str], wanted: Sequence[Wish]) -> Facts | None:
            if next(tries, None) is None:
                raise GaveUp
            still = _unsettled(wanted, facts)
            if still is None or _unsettled([a for a in self._always if a[0].facts <= facts.keys()], facts) is None:
                return None
            needed = {name for expression, _ in still for name in _named(expression)}
            if not (left := [name for name in left if name in needed]):
                return None if still else facts
            for value in self._values(left[0], sources, wishes, facts):
                if found := extend(facts | {left[0]: value}, left[1:], still):
                    return found
            return None

        return extend({name: value for name, value in known.items() if name not in names}, names, wishes)

    def _values(self, name: str, sources: str, wishes: Sequence[Wish], facts: Facts) -> Sequence[Any]:
        own = " ".join(expression.source for expression, _ in wishes if name in _named(expression))
        currency = facts.get(CURRENCY, "USD")
        numbers = _around(int(number) for number in re.findall(r"(?<![\w.\"(])\d+(?![\w.\"])", own))
        amounts = _around(_amounts(own, currency))
        texts = [text for fact, text in compared_texts(sources) if fact == name]
        kind = self._types.get(name)
        peers = [value for other, value in facts.items() if self._types.get(other) == kind]
        match kind:
            case "bool":
                return [False, True]
            case "int":
                return sorted({*numbers, *_around(peers)})
            case "money":
                return sorted({*amounts, *_around(peers), 10**9})
            case "date":
                days = {TODAY - timedelta(days=min(n, 10**5)) for n in (*numbers, facts.get("charge.age_days", 0))}
                with suppress(ValueError, OverflowError):
                    days |= {date.fromisoformat(day) + timedelta(n) for day in texts + peers for n in (-1, 0, 1)}
                return [day.isoformat() for day in sorted(days, reverse=True)]
            case "string":
                return list(CHOICES.get(name) or dict.fromkeys([*texts, "USD" if name == CURRENCY else "other"]))
        return list(_histories(own, amounts, numbers, currency))


def _named(expression: Expression) -> list[str]:
    return [name for name in expression.inputs if name in expression.facts or name == REFUNDS]


def _unsettled(wishes: Sequence[Wish], facts: Facts) -> list[Wish] | None:
    """The wishes that these facts leave open, or None if they break one."""
    still = []
    for expression, wanted in wishes:
        try:
            if expression.value(facts) is not wanted:
                return None
        except Unknown:
            still.append((expression, wanted))
    return still


def _around(numbers: Iterable[int]) -> list[int]:
    return sorted({0, 1, *(near for number in numbers for near in (number - 1, number, number + 1) if near > 0)})


def _amounts(source: str, currency: str) -> Iterator[int]:
    for amount in re.findall(r"money\(\s*[\"']?([\d.]+)", source):
        with suppress(ValueError):
            yield to_minor(amount, currency)


def _histories(source: str, amounts: Sequence[int], counts: Sequence[int], currency: str) -> Iterator[list[list[Any]]]:
    yield []
    windows = re.findall(rf"_within\(\s*(\d+)(?:\s*,\s*({TEXT}))?", source)
    for days, reason in dict.fromkeys(windows):
        refund = [int(days), 1, currency, reason[1:-1] or "other"]
        yield from ([refund] * count for count in counts if 0 < count < 10)
        yield from ([[int(days), amount, *refund[2:]]] for amount in amounts if amount > 1)


def described(facts: Mapping[str, Any], types: Mapping[str, str]) -> str:
    """The facts that were chosen, for a rule's author."""
    chosen = [f"{name} is {shown(name, facts, types)}" for name in facts if name in types and "request." not in name]
    if facts.get(CURRENCY, "USD") != "USD":
        chosen.append(f"{CURRENCY} is {facts[CURRENCY]}")
    if REFUNDS in facts:
        chosen.append(f"earlier refunds number {len(facts[REFUNDS])}")
    return ", ".join(chosen)
