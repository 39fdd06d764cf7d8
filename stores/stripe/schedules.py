"""Subscription schedules, which are how Stripe holds a change until the period's end."""

from typing import Any

from tillkeeper.stores.stripe import marks
from tillkeeper.stores.stripe.api import Json

# An update replaces whole phases, so whatever it does not repeat is lost.
SETTINGS = (
    "application_fee_percent",
    "automatic_tax",
    "billing_thresholds",
    "collection_method",
    "currency",
    "default_payment_method",
    "default_tax_rates",
    "description",
    "invoice_settings",
    "on_behalf_of",
    "transfer_data",
)
READ_ONLY = ("disabled_reason",)


def later_phases(schedule: Json | None) -> list[Json]:
    if not schedule or not schedule.get("current_phase"):
        return []
    return [phase for phase in schedule["phases"] if phase["start_date"] >= schedule["current_phase"]["end_date"]]


def may_rewrite(schedule: Json | None) -> bool:
    """Whether nobody else's plans would be lost: the schedule is the desk's own, or has nothing left to do."""
    if not schedule:
        return True
    if marks.ACTIONS in marks.metadata(schedule):
        return len(later_phases(schedule)) <= 1
    return not later_phases(schedule) and schedule["end_behavior"] == "release"


def ending_with_period(subscription: Json, schedule: Json, then: Json | None) -> Json:
    """The update that leaves this period as it is, and `then` moves to a price or, without one, cancels."""
    item, start = subscription["items"]["data"][0], schedule["current_phase"]["start_date"]
    current = next(phase for phase in schedule["phases"] if phase["start_date"] == start)
    settings = {name: current.get(name) for name in SETTINGS} | {"discounts": _discounts(subscription)}
    seats = {name: item.get(name) for name in ("quantity", "tax_rates", "metadata")} | {"discounts": _discounts(item)}
    trial_end = subscription["trial_end"] if subscription["status"] == "trialing" else None
    period = {"start_date": start, "end_date": item["current_period_end"], "trial_end": trial_end}
    phases = [settings | period | {"items": [seats | {"price": item["price"]["id"]}]}]
    if then:
        one_period = {name: then["recurring"][name] for name in ("interval", "interval_count")}
        change = {"items": [seats | {"price": then["id"]}], "duration": one_period, "proration_behavior": "none"}
        phases.append(settings | change)
    return {"phases": _as_sent(phases), "end_behavior": "release" if then else "cancel", "proration_behavior": "none"}


def _discounts(record: Json) -> list[Json]:
    # Naming the discount, and not its coupon, keeps the months that it has already run.
    return [{"discount": discount} for discount in record.get("discounts") or ()]


def _as_sent(value: Any) -> Any:
    """What Stripe returned, as it takes it back: records by id, and nothing blank."""
    if isinstance(value, list):
        return [_as_sent(entry) for entry in value]
    if not isinstance(value, dict):
        return value
    if value.get("object") == "tax_rate":
        return value["id"]
    return {
        key: _as_sent(entry) for key, entry in value.items() if entry not in (None, [], {}) and key not in READ_ONLY
    }
