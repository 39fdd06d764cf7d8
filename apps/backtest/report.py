"""What a back-test found."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from tillkeeper.apps.backtest.purse import Line
from tillkeeper.domain.money import to_major

COLUMNS = (
    "date", "ticket", "decision", "customer", "request", "record", "change", "before", "rule_before", "after",
    "rule_after", "why", "came_to", "also_today", "currency", "issue_refund", "credit_account", "change_plan",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Flip:
    date: date
    ticket: str
    decision: str
    customer: str
    request: str
    record: str  # the charge or subscription
    change: str  # such as "decline -> act", "other amount" or "needs approval"
    before: str
    rule_before: str
    after: str
    rule_after: str
    why: str
    came_to: str  # the status of the real decision
    also_today: bool  # the present policy would decide as the draft does: an earlier edit flipped it
    money: Mapping[Line, int]  # the difference, in minor units


@dataclass(frozen=True, slots=True)
class MoneyLine:
    """Over all decisions, in minor units. For `change_plan` it is invoiced; otherwise it is paid out."""

    currency: str
    rule: str
    action: str
    before: int
    after: int

    @property
    def difference(self) -> int:
        return self.after - self.before


@dataclass
class Backtest:
    decided: int = 0
    flips: list[Flip] = field(default_factory=list)
    money: list[MoneyLine] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by cause: no policy decides these
    cannot_tell: Counter[str] = field(default_factory=Counter)  # by the fact that was not recorded
    notes: list[str] = field(default_factory=list)

    def paid_out(self) -> dict[str, int]:
        """How much more the draft refunds and credits, by currency, in minor units."""
        totals: Counter[str] = Counter()
        for line in self.money:
            totals[line.currency] += line.difference * (line.action != "change_plan")
        return dict(totals)

    def rows(self) -> Iterator[dict[str, object]]:
        """Each flip under COLUMNS, with each action's difference in major units."""
        for flip in self.flips:
            row: dict[str, object] = {name: getattr(flip, name, None) for name in COLUMNS}
            for currency in sorted({line[0] for line in flip.money}) or [""]:
                sums: Counter[str] = Counter()
                for (of, _, action), amount in flip.money.items():
                    sums[action] += amount * (of == currency)
                yield row | {"currency": currency} | {action: to_major(n, currency) for action, n in sums.items()}
