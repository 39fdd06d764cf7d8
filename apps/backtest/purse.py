"""The money that rulings come to. Customers and reviewers are taken to answer as they did."""

from collections import Counter

from tillkeeper.apps.backtest.history import Case
from tillkeeper.apps.backtest.rulings import Ruling
from tillkeeper.domain.billing import Action
from tillkeeper.domain.rules import GIVES_MONEY

Line = tuple[str, str, str]  # currency, rule, action
NOT_ACCEPTED = ("quoted", "lowered", "refused")
NOT_APPROVED = ("rejected", "lapsed")


class Purse:
    """One side's payments, in the order in which they would have been made."""

    def __init__(self) -> None:
        self.totals: Counter[Line] = Counter()
        self.refunded: Counter[str | None] = Counter()  # by charge
        self._given: set[tuple[object, ...]] = set()

    def pay(self, case: Case, ruling: Ruling, real: "Purse | None" = None) -> Counter[Line]:
        """`real` is the purse of what happened, before this case: the facts know of its refunds, and of no others."""
        paid: Counter[Line] = Counter()
        if not ruling.actions or _falls_through(case, ruling, happened=real is None):
            return paid
        for finding in ruling.findings:
            rule = finding.rule.section if finding.rule else ""
            for action in finding.actions:
                amount = _after_review(case, ruling, action)
                gift = action.name, action.customer_id, action.charge_id, rule
                if action.name == "issue_refund" and real and amount:
                    unknown_to_facts = max(0, self.refunded[action.charge_id] - real.refunded[action.charge_id])
                    amount = min(amount, finding.facts["charge.refundable"] - unknown_to_facts)
                if amount <= 0 or gift in self._given:
                    continue
                paid[action.currency or "", rule, action.name] += amount
                if action.name in GIVES_MONEY:
                    self._given.add(gift)  # a rule gives once, however often the customer asks
                if action.name == "issue_refund":
                    self.refunded[action.charge_id] += amount
        self.totals.update(paid)
        return paid


def _falls_through(case: Case, ruling: Ruling, *, happened: bool) -> bool:
    withdrawn = case.status == "withdrawn"
    unapproved = case.status in NOT_APPROVED or (withdrawn and case.review is not None)
    if unapproved:
        return happened or _is_reviewed(case, ruling)
    return (case.status in NOT_ACCEPTED or withdrawn) and (happened or ruling.confirm or not case.findings[0].confirm)


def _is_reviewed(case: Case, ruling: Ruling) -> bool:
    """A review that a control asked for, not a rule, would be asked for under any policy."""
    return bool(ruling.review or (case.review and len(case.review.reasons) > len(case.review.rules)))


def _after_review(case: Case, ruling: Ruling, action: Action) -> int:
    amount, cut = action.amount or 0, case.cut_to.get((action.name, action.charge_id))
    stands = cut is not None and (case.status in ("failed", "bounced") or _is_reviewed(case, ruling))
    return min(amount, cut or 0) if stands else amount
