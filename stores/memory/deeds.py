"""An action as something to remember: its key, its wording, and what the records show while it still holds."""

from collections.abc import Mapping
from typing import Any

from tillkeeper.domain.billing import Action
from tillkeeper.domain.money import display
from tillkeeper.domain.records import Account, Charge, Subscription

Claim = Mapping[str, Any]


def key_of(action: Action) -> str:
    """The latest change to a subscription supersedes those before it. Each payment out stands by itself."""
    if action.name in ("change_plan", "cancel_subscription"):
        return f"subscription:{action.subscription_id}"
    return f"{action.name}:{action.id}"


def wording(action: Action) -> str:
    amount = display(action.amount or 0, action.currency) if action.currency else ""
    when = "at the end of its period" if action.at_period_end else "at once"
    match action.name:
        case "issue_refund":
            reason = f" ({action.reason.replace('_', ' ')})" if action.reason else ""
            return f"refund of {amount} for charge {action.charge_id}{reason}"
        case "credit_account":
            return f"account credit of {amount}"
        case "cancel_subscription":
            return f"cancellation of subscription {action.subscription_id} {when}"
        case "change_plan":
            plan = action.terms.get("new_plan", action.plan_id)
            return f"change of subscription {action.subscription_id} to the {plan} plan {when}"
    return action.name.replace("_", " ")


def claim_of(action: Action) -> Claim | None:
    match action.name:
        case "issue_refund":
            return {"charge": action.charge_id}
        case "cancel_subscription":
            return {"subscription": action.subscription_id}
        case "change_plan":
            return {"subscription": action.subscription_id, "plan": action.plan_id}
    return None


def holds(claim: Claim | None, account: Account | None) -> bool:
    """Live records outrank memory: a claim that they do not bear out is not recalled."""
    if claim is None or account is None:
        return claim is None
    if "charge" in claim:
        charge = account.get(Charge, claim["charge"])
        return bool(account.refunded(charge)) if charge else not account.complete
    subscription = account.get(Subscription, claim["subscription"])
    if subscription is None:
        return False
    if "plan" in claim:
        return subscription.live and claim["plan"] == (subscription.next_plan_id or subscription.plan_id)
    return not subscription.live or bool(subscription.cancel_at_period_end)
