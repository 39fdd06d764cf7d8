"""From a rule's steps and the facts to exact actions."""

from collections.abc import Sequence
from typing import Any

from tillkeeper.domain.billing import Action
from tillkeeper.domain.expressions import Unknown, need
from tillkeeper.domain.facts import Facts
from tillkeeper.domain.rules import GIVES_MONEY, Step


def plan_actions(steps: Sequence[Step], facts: Facts) -> list[Action]:
    """Steps with nothing to do are left out: a refund of zero, the end of what has ended already."""
    actions = [plan_action(step, facts, step.amount.value(facts) if step.amount else None) for step in steps]
    needed = [
        action
        for action in actions
        if not (action.name in GIVES_MONEY and action.amount == 0)
        and not (action.name == "cancel_subscription" and need(facts, "subscription.ended"))
    ]
    if not needed:
        raise Unknown("it leaves nothing to do")
    return needed


def plan_action(step: Step, facts: Facts, amount: int | None) -> Action:
    if amount is not None and amount < 0:
        raise Unknown("its amount is negative")
    fields: dict[str, Any] = {"reason": step.reason, "at_period_end": step.at_period_end}
    terms: dict[str, Any] = {}
    if step.name == "issue_refund":
        amount = need(facts, "charge.refundable") if amount is None else amount
        if amount > need(facts, "charge.refundable"):
            raise Unknown("its amount is more than is left of the charge")
        fields |= {"charge_id": facts["charge.id"], "reason": step.reason or "requested_by_customer"}
        terms["charged_on"] = facts["charge.date"]
    elif step.name == "credit_account":
        fields["charge_id"] = facts.get("charge.id")
    elif step.at_period_end is None:
        fields["params"] = {name[5:]: value for name, value in facts.items() if name.startswith("args.")}
    else:
        fields["subscription_id"] = need(facts, "subscription.id")
        terms["plan"] = need(facts, "plan.name")
        if step.at_period_end:
            terms["on"] = need(facts, "subscription.period_end")
    if step.name == "change_plan":
        fields["plan_id"] = need(facts, "new_plan.id")
        terms |= {
            "new_plan": facts["new_plan.name"],
            "price": need(facts, "new_plan.amount") * need(facts, "subscription.quantity"),
            "currency": need(facts, "new_plan.currency"),
            "interval": need(facts, "new_plan.interval"),
        }
    if amount is not None:
        fields |= {"amount": amount, "currency": terms.get("currency") or need(facts, "request.currency")}
    return Action(step.name, facts["customer.id"], terms=terms, **fields)
