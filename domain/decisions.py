"""What the rules made of a request, with everything needed to audit it or to decide it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tillkeeper.domain.billing import Action
from tillkeeper.domain.facts import Facts
from tillkeeper.domain.requests import Request
from tillkeeper.domain.rules import MODES, Mode

Outcome = Literal["act", "decline", "explain", "hand_off", "moot"]  # moot: there is nothing left to do
Citation = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class RuleRef:
    document: str
    version: str
    section: str
    place: str  # file and line
    wording: str  # the digest under which its prose and source are kept


@dataclass(frozen=True, slots=True)
class Finding:
    """The outcome for one charge or subscription."""

    outcome: Outcome
    facts: Facts
    reason: str = ""  # for staff; for a moot finding, the name of its reply template
    rule: RuleRef | None = None
    actions: Sequence[Action] = ()
    confirm: bool = False
    mode: Mode = "auto"
    say: str = ""  # for the customer
    citations: Sequence[Citation] = ()
    overruled: bool = False  # the rule would have acted, and the gate's own checks stood in the way
    unasked: bool = False  # the request was about another charge, and the rule took this one in


def actions_of(findings: Sequence[Finding]) -> list[Action]:
    """Each action once, and money first, so that a subscription is only ended on a refund's receipt."""
    every = [action for finding in findings for action in finding.actions]
    once = [action for n, action in enumerate(every) if action not in every[:n]]
    return sorted(once, key=lambda action: action.name != "issue_refund")


@dataclass(frozen=True, slots=True)
class Decision:
    """Findings with one outcome. Their actions stand or fall together."""

    request: Request
    findings: Sequence[Finding]

    @property
    def outcome(self) -> Outcome:
        return self.findings[0].outcome

    @property
    def actions(self) -> list[Action]:
        return actions_of(self.findings)

    @property
    def rules(self) -> list[RuleRef]:
        return [finding.rule for finding in self.findings if finding.rule]

    @property
    def confirm(self) -> bool:
        return any(finding.confirm for finding in self.findings)

    @property
    def mode(self) -> Mode:
        return min((finding.mode for finding in self.findings), key=MODES.index)


@dataclass(frozen=True, slots=True)
class Review:
    """Why a person must approve, and on what terms."""

    reasons: Sequence[str]
    approvers: int = 1
    lapse_hours: int | None = None
    rules: Sequence[RuleRef] = field(default_factory=tuple)
