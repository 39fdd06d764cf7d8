"""What a rule is. `rule_syntax` reads rules, and `rulebook` applies them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tillkeeper.domain.documents import Document, Section
from tillkeeper.domain.expressions import Expression

Mode = Literal["shadow", "draft", "auto"]
MODES: tuple[Mode, ...] = ("shadow", "draft", "auto")  # the most cautious first
PARAMETERS = {  # of the built-in actions
    "issue_refund": ("amount", "reason"),
    "credit_account": ("amount", "reason"),
    "change_plan": ("at", "amount"),
    "cancel_subscription": ("at",),
}
CHANGES_A_SUBSCRIPTION = ("change_plan", "cancel_subscription")
GIVES_MONEY = ("issue_refund", "credit_account")
TOPICS = ("refund", "credit", "cancellation", "plan_change", "failed_payment", "pending_payment")


@dataclass(frozen=True, slots=True)
class Step:
    """One action of a rule, before it meets the facts."""

    name: str
    amount: Expression | None = None
    reason: str | None = None
    at_period_end: bool | None = None

    @property
    def meaning(self) -> tuple[object, ...]:
        return self.name, self.amount and self.amount.source, self.reason, self.at_period_end


@dataclass(frozen=True, slots=True)
class Rule:
    document: Document
    section: Section
    line: int
    source: str
    kind: str  # do, decline, explain or hand_off; require_approval; note
    text: str = ""  # what follows that key, unless it is `do`
    when: Expression | None = None
    requests: Sequence[str] = ()
    priority: int = 0
    steps: Sequence[Step] = ()
    confirm: bool = False
    all_charges: bool = False  # it also takes in the subscription's other charges that it allows
    mode: Mode | None = None  # None: the workspace's default
    say: str = ""
    cite: Sequence[str] = ()
    about: Sequence[str] = ()
    amount: Expression | None = None
    over: Mapping[str, int] = field(default_factory=dict)  # minor units, by currency
    lapse_hours: int | None = None
    approvers: int = 1
    unstated: Sequence[str] = ()  # numbers that the prose leaves out on purpose

    @property
    def place(self) -> str:
        return f"{self.document.path}:{self.line}"

    @property
    def outcome(self) -> tuple[object, ...]:
        """Two rules agree when this is equal."""
        return self.kind, [step.meaning for step in self.steps], self.confirm, self.all_charges, self.mode

    @property
    def expressions(self) -> list[Expression]:
        return [e for e in (self.when, self.amount, *(step.amount for step in self.steps)) if e]

    @property
    def wording(self) -> str:
        """The prose and the rule, as the audit keeps them."""
        return f"## {self.section.title}\n\n{self.section.text}\n\n```rule\n{self.source.strip()}\n```"
