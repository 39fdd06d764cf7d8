"""The registry of actions: everything that the gate needs to know about each kind of write."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tillkeeper.domain.billing import Action, Billing, Receipt
from tillkeeper.domain.proposals import key
from tillkeeper.domain.records import Account, Charge, Plan, Subscription


@dataclass(frozen=True, slots=True)
class ActionKind:
    name: str
    carry_out: Callable[[Action], Receipt]
    find_receipt: Callable[[Action], Receipt | None] | None = None  # without one, staff settle an unknown outcome
    fault: Callable[[Action, Account], str | None] = lambda action, account: None  # what no rule can override
    settle_seconds: float = 120.0
    in_billing: bool = False
    arguments: Mapping[str, str] = field(default_factory=dict)  # of a user's own tool: each one's fact type
    wording: str = ""  # of a user's own tool: what it does, as in "I can ...", with {argument} placeholders


Registry = Mapping[str, ActionKind]


def billing_actions(billing: Billing) -> dict[str, ActionKind]:
    faults = {
        "issue_refund": _refund_fault,
        "credit_account": _credit_fault,
        "change_plan": _plan_fault,
        "cancel_subscription": _subscription_fault,
    }

    def carry_out(action: Action) -> Receipt:
        receipt: Receipt = getattr(billing, action.name)(action)
        return receipt

    return {
        name: ActionKind(name, carry_out, billing.find_receipt, fault, billing.settle_seconds, in_billing=True)
        for name, fault in faults.items()
    }


def subject_of(action: Action) -> str:
    """The business key. Only one action on a subject is open at a time."""
    if action.name == "issue_refund":
        return f"charge {action.charge_id}"
    if action.subscription_id:
        return f"subscription {action.subscription_id}"
    return f"{action.name} {key(action.customer_id, action.charge_id, sorted(action.params.items()))}"


def _refund_fault(action: Action, account: Account) -> str | None:
    charge = account.get(Charge, action.charge_id)
    if charge is None:
        return f"{action.charge_id} is not one of this customer's charges"
    if charge.disputed:
        return f"{charge.id} is disputed"
    if action.currency != charge.currency or any(r.currency != charge.currency for r in account.refunds_of(charge)):
        return f"{charge.id} is in {charge.currency}, and a refund of it is not"
    if not 0 < (action.amount or 0) <= account.refundable(charge):
        return f"that is more than can be refunded of {charge.id}"
    return None


def _credit_fault(action: Action, account: Account) -> str | None:
    return None if action.currency and (action.amount or 0) > 0 else "a credit needs an amount above zero"


def _subscription_fault(action: Action, account: Account) -> str | None:
    subscription = account.get(Subscription, action.subscription_id)
    if subscription is None:
        return f"{action.subscription_id} is not one of this customer's subscriptions"
    if subscription.needs_person:
        return f"{subscription.id} needs a person: {subscription.needs_person}"
    return None if subscription.live else f"{subscription.id} has ended"


def _plan_fault(action: Action, account: Account) -> str | None:
    if account.get(Plan, action.plan_id) is None:
        return f"there is no plan {action.plan_id}"
    subscription = account.get(Subscription, action.subscription_id)
    if subscription and subscription.cancel_at_period_end:
        return f"{subscription.id} is set to end, and a change of plan would not keep it running"
    return _subscription_fault(action, account)
