"""Refunds and credits. Each looks for its own earlier attempt first, as Stripe forgets idempotency keys."""

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.errors import BillingRefused
from tillkeeper.stores.stripe import marks, records
from tillkeeper.stores.stripe.accounts import refunds_of
from tillkeeper.stores.stripe.amounts import to_stripe
from tillkeeper.stores.stripe.api import Json, StripeApi, path

# Stripe's third reason, "fraudulent", puts the customer on a block list.
HARMLESS_REASONS = ("duplicate", "requested_by_customer")


def refund(api: StripeApi, action: Action) -> Receipt:
    charge = _own_charge(api, action)
    if charge is None:
        raise BillingRefused(f"{action.charge_id} is not among this customer's charges")
    if earlier := marks.made_by(action, refunds_of(api, charge)):
        return _refund_receipt(earlier)
    record, amount = records.charge(charge, None), to_stripe(action.amount or 0, charge["currency"])
    if record.status != "succeeded" or record.disputed:
        raise BillingRefused(f"charge {record.id} is disputed, or was never collected")
    left = charge["amount_captured"] - charge["amount_refunded"]
    if not 0 < amount <= left or action.currency not in (None, record.currency):
        raise BillingRefused(f"charge {record.id} cannot be refunded by that amount")
    params = {
        "charge": record.id,
        "amount": amount,
        "reason": action.reason if action.reason in HARMLESS_REASONS else None,
        "metadata": _metadata(action),
    }
    return _refund_receipt(api.commit(path("refunds"), params, key=marks.idempotency_key(action)))


def find_refund(api: StripeApi, action: Action) -> Receipt | None:
    charge = _own_charge(api, action)
    made = marks.made_by(action, refunds_of(api, charge)) if charge else None
    return _refund_receipt(made) if made else None


def credit(api: StripeApi, action: Action) -> Receipt:
    if earlier := find_credit(api, action):
        return earlier
    if not action.currency or action.amount is None or action.amount <= 0:
        raise BillingRefused(f"customer {action.customer_id} cannot be credited by that amount")
    params = {
        "amount": -to_stripe(action.amount, action.currency),  # a balance is what the customer owes
        "currency": action.currency.lower(),
        "metadata": _metadata(action),
    }
    return Receipt(api.commit(_balance(action), params, key=marks.idempotency_key(action))["id"])


def find_credit(api: StripeApi, action: Action) -> Receipt | None:
    if api.find("customers", action.customer_id) is None:
        return None
    made = marks.made_by(action, api.every(_balance(action)))
    return Receipt(made["id"]) if made else None


def _own_charge(api: StripeApi, action: Action) -> Json | None:
    charge = api.find("charges", action.charge_id, expand=["refunds"])
    return charge if charge and charge["customer"] == action.customer_id else None


def _balance(action: Action) -> str:
    return path("customers", action.customer_id, "balance_transactions")


def _metadata(action: Action) -> Json:
    return {marks.ACTION: action.id, marks.REASON: action.reason and action.reason[:500]}


def _refund_receipt(raw: Json) -> Receipt:
    return Receipt(raw["id"], records.refund_status(raw), raw.get("failure_reason") or raw.get("pending_reason") or "")
