"""What one policy makes of one past case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tillkeeper.apps.backtest.history import Case
from tillkeeper.domain.billing import Action
from tillkeeper.domain.decisions import Finding, Review, actions_of
from tillkeeper.domain.facts import FACTS, FROM_HISTORY
from tillkeeper.domain.money import display
from tillkeeper.domain.rulebook import Rulebook

PAST_THE_GATE = ("running", "manual", "unknown", "done", "failed", "bounced")


@dataclass(frozen=True, slots=True)
class Ruling:
    findings: Sequence[Finding]
    actions: Sequence[Action]
    review: Review | None  # by the approval rules alone

    @property
    def outcome(self) -> str:
        return "act" if self.actions else self.findings[0].outcome

    @property
    def confirm(self) -> bool:
        return any(finding.confirm for finding in self.findings if finding.actions)

    @property
    def approvers(self) -> int:
        return self.review.approvers if self.review else 0

    @property
    def lead(self) -> Finding:
        return next((finding for finding in self.findings if finding.actions), self.findings[0])

    @property
    def rule(self) -> str:
        return self.lead.rule.section if self.lead.rule else "no rule"

    def __str__(self) -> str:
        steps = [
            f"{a.name} {display(a.amount, a.currency)}" if a.amount and a.currency else a.name for a in self.actions
        ]
        return " + ".join(steps) or self.outcome.replace("_", " ")


def recorded(case: Case, present: Rulebook) -> Ruling:
    """A quote that nobody accepted never met the approval rules, so the present ones stand in."""
    if case.review or case.status in PAST_THE_GATE:
        return Ruling(case.findings, actions_of(case.findings), case.review if _by_rules(case.review) else None)
    return _ruling(case.findings, case, present)


def decide_again(case: Case, rulebook: Rulebook, present: Rulebook) -> Ruling:
    findings: list[Finding] = []
    for old in case.findings:
        new = _as_the_gate_would(old, rulebook.judge(old.facts), present)
        reaching = [finding.rule for finding in findings if rulebook.takes_all_charges(finding)]
        if not old.unasked or (new.actions and new.rule in reaching[:1]):
            findings.append(new)
    return _ruling(findings, case, rulebook)


def difference(before: Ruling, after: Ruling) -> str | None:
    if before.outcome != after.outcome:
        return f"{before.outcome} -> {after.outcome}".replace("_", " ")
    if _meanings(before) != _meanings(after):
        same_steps = [action.name for action in before.actions] == [action.name for action in after.actions]
        amounts = [action.amount for action in before.actions] != [action.amount for action in after.actions]
        return "other amount" if same_steps and amounts else "other actions"
    if before.approvers != after.approvers:
        both = before.approvers and after.approvers
        return "other approvers" if both else "needs approval" if after.approvers else "no approval"
    if before.confirm != after.confirm:
        return "needs a yes" if after.confirm else "needs no yes"
    return None


def unrecorded(ruling: Ruling, rulebook: Rulebook) -> str | None:
    """A fact that the ruling lacked, and that the records of the time may well have held."""
    lacking = [fact for f in ruling.findings for fact in re.findall(r"([\w.]+) is unknown", f.reason)]
    if ruling.review:
        places = {rule.place for rule in ruling.review.rules}
        named = (fact for rule in rulebook.rules if rule.place in places for e in rule.expressions for fact in e.facts)
        lacking += sorted(fact for fact in named if fact not in ruling.lead.facts)
    return next((fact for fact in lacking if fact not in FACTS or fact in FROM_HISTORY), None)


def _by_rules(review: Review | None) -> bool:
    return bool(review and review.rules)


def _ruling(findings: Sequence[Finding], case: Case, rulebook: Rulebook) -> Ruling:
    acting = [finding for finding in findings if finding.actions]
    return Ruling(findings, actions_of(acting), rulebook.review(acting, case.day) if acting else None)


def _meanings(ruling: Ruling) -> list[tuple[object, ...]]:
    return [(a.name, a.charge_id, a.amount, a.at_period_end) for a in ruling.actions]


def _as_the_gate_would(old: Finding, new: Finding, present: Rulebook) -> Finding:
    """No policy overrides the gate's own checks, or a price that the billing system set."""
    if not new.actions:
        return new
    if old.overruled:
        return old
    names, facts = [action.name for action in new.actions], new.facts
    if "issue_refund" in names and facts.get("charge.disputed"):
        return Finding("hand_off", facts, "A disputed charge is never refunded.", new.rule)
    if (
        names == ["cancel_subscription"]
        and new.actions[0].at_period_end
        and facts.get("subscription.cancel_at_period_end")
    ):
        return Finding("moot", facts, "The subscription was already set to end.", new.rule)
    if "change_plan" in names and new.actions != old.actions and _priced_alike(old, new):
        return replace(new, actions=old.actions) if present.judge(facts).actions == new.actions else new
    return new


def _priced_alike(old: Finding, new: Finding) -> bool:
    """The same actions, but for what a plan change invoices."""

    def unpriced(finding: Finding) -> list[Action]:
        return [
            replace(a, amount=0) if a.name == "change_plan" and a.amount is not None else a for a in finding.actions
        ]

    return unpriced(old) == unpriced(new)
