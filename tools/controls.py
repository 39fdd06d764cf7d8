"""When a person must approve: the handbook's approval rules, and the controls that a finance team sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tillkeeper.domain.decisions import Decision, Review
from tillkeeper.domain.rules import PARAMETERS
from tillkeeper.domain.time import Clock, day
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.policy import Policy
from tillkeeper.stores.switch import Switch
from tillkeeper.tools.actions import subject_of

Limits = Mapping[str, int]  # minor units, by currency; a currency that is not listed has a limit of nothing


@dataclass(frozen=True)
class Controls:
    policy: Policy
    ledger: Ledger
    switch: Switch
    clock: Clock
    live: bool  # the billing system holds real money
    lapse_hours: int = 48
    daily_refund_cap: Limits | None = None
    reviewer_limits: Mapping[str, Limits] = field(default_factory=dict)

    def review(self, decision: Decision) -> Review | None:
        """Call it in the transaction that reserves the actions, or two refunds could each fit under the cap."""
        in_force = self.policy.current()
        by_rules = in_force.rulebook.review(decision.findings, day(self.clock()))
        causes = {
            f"An exception, proposed by {decision.request.staff or decision.request.by}.": decision.request.actions,
            "The rule runs as a draft.": decision.mode == "draft" and not decision.request.actions,
            "Automatic actions are stopped.": self.switch.stopped,
            f"The policy has a fault: {''.join(in_force.problems[:1])}": in_force.problems,
            "The sample company's rules are in the workspace.": self.live and in_force.rulebook.has_sample_rules,
            "Today's cap on automatic refunds is reached.": self._over_the_cap(decision),
            "The same was done for this customer before.": self._repeats_own_tool(decision),
        }
        reasons = [reason for reason, holds in causes.items() if holds]
        if by_rules is None:
            return Review(reasons) if reasons else None
        return replace(by_rules, reasons=[*by_rules.reasons, *reasons])

    def _over_the_cap(self, decision: Decision) -> bool:
        cap, today = self.daily_refund_cap, day(self.clock()).isoformat()
        refunds = [action for action in decision.actions if action.name == "issue_refund"]
        return cap is not None and any(
            sum(refund.amount or 0 for refund in refunds if refund.currency == currency)
            + self.ledger.refunded_automatically(today, currency)
            > cap.get(currency, 0)
            for currency in {refund.currency or "" for refund in refunds}
        )

    def _repeats_own_tool(self, decision: Decision) -> bool:
        subjects = {subject_of(action) for action in decision.actions if action.name not in PARAMETERS}
        past = self.ledger.past(decision.request.customer_id) if subjects else ()
        return any(entry.subject in subjects for entry in past)
