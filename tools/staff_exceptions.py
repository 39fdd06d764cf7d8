"""Actions that no rule asks for. They meet the same checks as any other, and a person always approves them."""

from collections.abc import Mapping
from typing import Any

from tillkeeper.domain.billing import Action
from tillkeeper.domain.decisions import Decision
from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound, did_you_mean
from tillkeeper.domain.money import to_minor
from tillkeeper.domain.records import Account, Charge, Plan, Subscription
from tillkeeper.domain.requests import EXCEPTION, Request
from tillkeeper.domain.time import stamp
from tillkeeper.tools.gate import Gate
from tillkeeper.tools.lookups import read_account
from tillkeeper.tools.verdicts import MAX_NOTE

ARGUMENTS = {  # those that are needed, and those that are optional
    "issue_refund": (("charge_id",), ("amount", "reason")),
    "credit_account": (("amount",), ("currency", "reason")),
    "change_plan": (("subscription_id", "plan_id"), ("at_period_end", "amount")),
    "cancel_subscription": (("subscription_id",), ("at_period_end",)),
}
RECORDS: dict[str, type] = {"charge_id": Charge, "subscription_id": Subscription, "plan_id": Plan}


def exception(gate: Gate, customer_id: str, name: str, args: Mapping[str, Any], *, by: str, reason: str) -> Decision:
    """A decision to hand to `gate.submit`. Raises InvalidInput for what the records do not allow."""
    if not reason.strip() or len(reason) > MAX_NOTE:
        raise InvalidInput(f"an exception needs a reason, in up to {MAX_NOTE} characters")
    account = read_account(gate.billing, customer_id, [str(args.get("charge_id", ""))])
    wish = _wish(gate, account, name, args)
    request = Request(EXCEPTION, customer_id, stamp(gate.clock()), actions=[wish], by=by, reason=reason.strip())
    (decision,) = gate.eligibility.decide(request, account)
    if decision.outcome != "act":
        fault = decision.findings[0].reason
        raise Conflict(f"{name} is {fault.replace('_', ' ')}") if decision.outcome == "moot" else InvalidInput(fault)
    return decision


def _wish(gate: Gate, account: Account, name: str, args: Mapping[str, Any]) -> Action:
    registry = gate.till.registry
    if name not in registry:
        hint = did_you_mean(name, registry) or f": use {', '.join(registry)}"
        raise InvalidInput(f'unknown action "{name}"{hint}')
    needed, optional = ARGUMENTS.get(name, ((), tuple(registry[name].arguments)))
    if not set(needed) <= args.keys() <= {*needed, *optional}:
        raise InvalidInput(f"{name} takes {', '.join([*needed, *(f'[{each}]' for each in optional)])}")
    if name not in ARGUMENTS:
        return Action(name, account.customer.id, params=dict(args))
    ids = {field: str(args[field]) for field in RECORDS if field in args}
    records: dict[str, Any] = {field: account.get(RECORDS[field], value) for field, value in ids.items()}
    if missing := [ids[field] for field, record in records.items() if record is None]:
        raise NotFound(f'customer "{account.customer.id}" has no record "{missing[0]}"')
    later = args.get("at_period_end", True) if "subscription_id" in ids else None
    if not isinstance(later, bool | None) or (later and "amount" in args):
        raise InvalidInput("at_period_end is true or false, and a change at the period's end invoices no amount")
    priced = records.get("charge_id") or records.get("plan_id") or (account.charges[-1] if account.charges else None)
    currency = str(args.get("currency") or (priced and priced.currency) or "").upper()
    if "amount" in args and (not currency or (priced and priced.currency != currency)):
        raise InvalidInput(f"the amount must be in the customer's currency{f', {priced.currency}' if priced else ''}")
    amount = to_minor(str(args["amount"]), currency) if "amount" in args else None
    reason = str(args.get("reason", "goodwill")) if later is None else None
    return Action(
        name,
        account.customer.id,
        charge_id=ids.get("charge_id"),
        subscription_id=ids.get("subscription_id"),
        plan_id=ids.get("plan_id"),
        amount=amount,
        currency=currency or None,
        reason=reason,
        at_period_end=later,
    )
