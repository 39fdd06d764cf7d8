"""Rules that disagree about one request, and rules that never get to decide."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import combinations

from tillkeeper.domain.checks.cases import Cases, GaveUp, described
from tillkeeper.domain.checks.remarks import Remark
from tillkeeper.domain.checks.versions import DAY, first_day, last_day
from tillkeeper.domain.expressions import Expression
from tillkeeper.domain.facts import Facts
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.domain.rules import Rule


def conflicts(rulebook: Rulebook) -> Iterator[Remark]:
    """Each conflict comes with a case that shows it, and that no higher priority settles."""
    contest = _Contest(rulebook)
    for one, other in combinations(rulebook.rules, 2):
        if one.priority != other.priority or one.outcome == other.outcome:
            continue
        pair = f"{other.place}: this rule and {one.place} ({one.section.id})"
        try:
            case = contest.won_by([one, other])
        except GaveUp:
            yield Remark("warning", f"{pair} are too intricate to compare; give one a higher priority")
            continue
        if case:
            example = described(case, rulebook.language.facts)
            when = f"a {case['request.kind']} where {example}" if example else f"any {case['request.kind']}"
            yield Remark("error", f"{pair} conflict on {when}; give one a higher priority, or narrow its condition")


def idle_rules(rulebook: Rulebook) -> Iterator[Remark]:
    contest = _Contest(rulebook)
    for rule in rulebook.rules:
        with suppress(GaveUp):
            if rule.requests and contest.won_by([rule]) is None:
                cause = "its condition cannot hold, or a higher priority always comes first"
                yield Remark("warning", f"{rule.place}: no case was found that this rule decides: {cause}")


class _Contest:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self._cases = rulebook, Cases(rulebook.language)
        self._conditions = {rule.place: self._condition(rule) for rule in rulebook.rules}

    def won_by(self, rules: Sequence[Rule]) -> Facts | None:
        """A case in which all of these rules hold, and none above them."""
        holding = [(self._conditions[rule.place], True) for rule in rules]
        for kind in (kind for kind in rules[0].requests if all(kind in rule.requests for rule in rules)):
            if self._cases.find(kind, holding) is None:
                continue
            above = [rule for rule in self._rulebook.for_request(kind) if rule.priority > rules[0].priority]
            for on in _days(rules, above):
                failing = [(self._conditions[rule.place], False) for rule in above if rule.document.in_force(on)]
                if case := self._cases.find(kind, holding + failing):
                    return case
        return None

    def _condition(self, rule: Rule) -> Expression:
        """The rule's own condition, and its document's tiers and regions."""
        scopes = {
            "customer.tier": [tier.lower() for tier in rule.document.tiers],
            "customer.region": [region.upper() for region in rule.document.regions],
        }
        parts = [f"{fact} in {json.dumps(names, ensure_ascii=False)}" for fact, names in scopes.items() if names]
        own = f"({rule.when.source}\n)" if rule.when else "true"
        return self._rulebook.language.compile(" && ".join([*parts, own]), "bool")


def _days(rules: Sequence[Rule], above: Sequence[Rule]) -> list[date]:
    """The first day on which all the rules are in force, and each later one on which a rule above them has ended."""
    ends = {last_day(rule.document) for rule in above} - {date.max}
    days = {max(first_day(rule.document) for rule in rules), *(end + DAY for end in ends)}
    return sorted(day for day in days if all(rule.document.in_force(day) for rule in rules))
