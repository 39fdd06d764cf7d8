"""From Stripe's JSON to typed records."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal

from tillkeeper.domain.money import to_major
from tillkeeper.domain.records import Charge, Customer, Invoice, Plan, Refund, Subscription
from tillkeeper.stores.stripe import marks, schedules
from tillkeeper.stores.stripe.amounts import from_stripe
from tillkeeper.stores.stripe.api import Json


def customer(raw: Json) -> Customer:
    extra, currency = marks.theirs(raw), (raw.get("currency") or "").upper()
    credit = to_major(from_stripe(-(raw.get("balance") or 0), currency), currency) if currency else 0
    return Customer(
        id=raw["id"],
        name=raw.get("name") or None,
        email=raw.get("email") or None,
        tier=extra.pop("tier", "").strip().lower() or None,  # spelt as an import spells them
        region=extra.pop("region", "").strip().upper() or None,
        note=extra.pop("note", ""),
        balance=Decimal(credit),
        extra=extra,
    )


def plan(price: Json) -> Plan:
    """A price, with its product expanded. The price's nickname is for staff, so the product gives the name."""
    product, every = price["product"], price["recurring"]
    count = every["interval_count"]
    return Plan(
        id=price["id"],
        name=product.get("name") or price["id"],
        interval=every["interval"] if count == 1 else f"{count} {every['interval']}s",
        amount=_seat_price(price),
        currency=price["currency"].upper(),
        extra=marks.theirs(product) | marks.theirs(price),
    )


def subscription(raw: Json, *, customer_discount: bool = False) -> Subscription:
    """A subscription, with its schedule expanded."""
    item, obstacle = first_item(raw), needs_person(raw)
    at_list_price = not (customer_discount or raw.get("discounts") or item.get("discounts") or _odd_pricing(raw))
    later = schedules.later_phases(raw.get("schedule"))
    next_plan_id = later[0]["items"][0]["price"] if later else None
    return Subscription(
        id=raw["id"],
        customer_id=raw["customer"],
        plan_id=item["price"]["id"],
        status=raw["status"],
        quantity=item.get("quantity"),
        unit_amount=_seat_price(item["price"]) if at_list_price else None,
        period_start=_time(item["current_period_start"]),
        period_end=_time(item["current_period_end"]),
        cancel_at_period_end=ends_with_period(raw),
        next_plan_id=None if next_plan_id == item["price"]["id"] else next_plan_id,
        ended_at=_time(raw.get("ended_at")),
        trial_end=_time(raw.get("trial_end")),
        canceled_at=_time(raw.get("canceled_at")),
        needs_person=obstacle,
        extra=marks.theirs(raw),
    )


def first_item(subscription: Json) -> Json:
    item: Json = subscription["items"]["data"][0]
    return item


def ends_with_period(raw: Json) -> bool:
    return bool(raw["cancel_at_period_end"] or raw.get("cancel_at") == first_item(raw)["current_period_end"])


def needs_person(raw: Json) -> str | None:
    """Why the desk must not change a subscription, if there is a reason."""
    obstacles = {
        "its payments are paused": raw.get("pause_collection") or raw["status"] == "paused",
        "an earlier change to it is waiting for payment": raw.get("pending_update"),
        "it is billed in advance": raw.get("billing_schedules"),
        "it is set to end on a fixed date": raw.get("cancel_at") and not ends_with_period(raw),
        "it follows a schedule that was set up in Stripe": not schedules.may_rewrite(raw.get("schedule")),
    }
    return _odd_pricing(raw) or next((reason for reason, holds in obstacles.items() if holds), None)


def odd_price(price: Json) -> str | None:
    """Why a price is not simply so much a seat, if it is not."""
    if price["recurring"]["usage_type"] == "metered":
        return "it has metered prices"
    if price["billing_scheme"] != "per_unit":
        return "it has tiered prices"
    if price.get("transform_quantity") or price.get("unit_amount") is None:
        return "it is not priced by the seat"
    return None


def invoice(raw: Json) -> Invoice:
    currency, lines = raw["currency"].upper(), raw["lines"]["data"]
    origin = (raw.get("parent") or {}).get("subscription_details") or {}

    def total(parts: str) -> int:
        return from_stripe(sum(part["amount"] for part in raw.get(parts) or ()), currency)

    return Invoice(
        id=raw["id"],
        customer_id=raw["customer"],
        subscription_id=origin.get("subscription"),
        issued_at=_time(raw.get("effective_at") or raw["created"]),
        amount=from_stripe(raw["total"], currency),
        currency=currency,
        description="; ".join(filter(None, (line.get("description") for line in lines))) or raw.get("description"),
        number=raw.get("number"),
        status=raw["status"],
        tax=total("total_taxes"),
        discount=total("total_discount_amounts"),
        amount_due=from_stripe(raw["amount_remaining"], currency) if raw["status"] != "void" else 0,
        url=raw.get("hosted_invoice_url"),
        billing_reason=raw.get("billing_reason"),
        extra=marks.theirs(raw),
    )


def charge(raw: Json, invoice_id: str | None) -> Charge:
    status, method = raw["status"], raw.get("payment_method_details") or {}
    if status == "succeeded" and not raw["captured"]:  # a hold on the card, which a "refund" releases
        status = "failed" if raw["amount_refunded"] else "pending"
    return Charge(
        id=raw["id"],
        customer_id=raw["customer"],
        invoice_id=invoice_id,
        created_at=datetime.fromtimestamp(raw["created"], UTC),
        amount=from_stripe(raw["amount_captured" if status == "succeeded" else "amount"], raw["currency"]),
        currency=raw["currency"].upper(),
        status=status,
        disputed=raw["disputed"],
        failure_reason=raw.get("failure_message"),
        last4=(method.get(method.get("type")) or {}).get("last4"),
        extra=marks.theirs(raw),
    )


def refund(raw: Json) -> Refund:
    return Refund(
        id=raw["id"],
        charge_id=raw["charge"],
        created_at=_time(raw["created"]),
        amount=from_stripe(raw["amount"], raw["currency"], round_up=True),
        currency=raw["currency"].upper(),
        status=refund_status(raw),
        reason=marks.metadata(raw).get(marks.REASON) or raw.get("reason"),
    )


def refund_status(raw: Json) -> Literal["succeeded", "pending", "failed"]:
    if raw["status"] in ("failed", "canceled"):
        return "failed"
    return "succeeded" if raw["status"] == "succeeded" else "pending"


def _odd_pricing(raw: Json) -> str | None:
    price = first_item(raw)["price"]
    if len(raw["items"]["data"]) > 1:
        return "it has several items"
    if raw["currency"] != price["currency"]:
        return "it is billed in another currency than its price's own"
    return odd_price(price)


def _seat_price(price: Json) -> int | None:
    return None if odd_price(price) else from_stripe(price["unit_amount"], price["currency"], round_up=True)


def _time(seconds: int | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
