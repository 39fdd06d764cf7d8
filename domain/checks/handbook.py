"""Every check of a handbook. None needs records or a model."""

from collections.abc import Iterator

from tillkeeper.domain.checks.conflicts import conflicts, idle_rules
from tillkeeper.domain.checks.numbers import unstated_numbers
from tillkeeper.domain.checks.remarks import Remark
from tillkeeper.domain.checks.versions import gaps_and_overlaps
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.domain.rules import GIVES_MONEY


def check(rulebook: Rulebook) -> list[Remark]:
    """The errors, then the warnings."""
    handbook = rulebook.handbook
    remarks = [
        *(Remark("error", problem) for problem in rulebook.problems),
        *gaps_and_overlaps(handbook.documents),
        *conflicts(rulebook),
        *(remark for rule in rulebook.rules for remark in unstated_numbers(rule, rulebook)),
        *(Remark("warning", cause) for cause in handbook.unreadable),
        *idle_rules(rulebook),
        *_unlimited(rulebook),
    ]
    return sorted(dict.fromkeys(remarks), key=lambda remark: remark.level)


def _unlimited(rulebook: Rulebook) -> Iterator[Remark]:
    if rulebook.problems or any(rule.kind == "require_approval" for rule in rulebook.rules):
        return
    for rule in rulebook.rules:
        if (rule.mode or rulebook.default_mode) == "auto" and any(step.name in GIVES_MONEY for step in rule.steps):
            yield Remark("warning", f'{rule.place}: this pays any amount by itself: no rule has "require_approval"')
            return
