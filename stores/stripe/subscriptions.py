"""Plan changes and cancellations. In each, one request both takes effect and leaves the action's mark."""

from contextlib import suppress
from datetime import datetime

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.errors import BillingRefused, BillingUnavailable
from tillkeeper.domain.records import ENDED
from tillkeeper.domain.time import Clock
from tillkeeper.stores.stripe import marks, records, schedules
from tillkeeper.stores.stripe.amounts import from_stripe
from tillkeeper.stores.stripe.api import Json, Rejected, StripeApi, path
from tillkeeper.stores.stripe.catalogue import Catalogue

UNPAID = "the payment for the change did not go through"


class Subscriptions:
    def __init__(self, api: StripeApi, catalogue: Catalogue, clock: Clock) -> None:
        self._api, self._catalogue, self._clock = api, catalogue, clock

    def preview(self, subscription: Json, price_id: str, at: datetime) -> int:
        """The total, with tax and discounts, of the invoice that a prorated change would raise at once."""
        params = {"subscription": subscription["id"], "subscription_details": _prorated(subscription, price_id, at)}
        invoice = self._api.send("post", path("invoices", "create_preview"), params, harmless=True)
        period_end = records.first_item(subscription)["current_period_end"]
        # With nothing to bill now, as in a trial, Stripe previews the next renewal instead.
        due_now = any(line["period"]["start"] < period_end for line in invoice["lines"]["data"])
        return from_stripe(invoice["total"], invoice["currency"], round_up=True) if due_now else 0

    def change_plan(self, action: Action) -> Receipt:
        subscription = self._own(action)
        if earlier := self._receipt(action, subscription):
            return earlier
        subscription, price = _changeable(action, subscription), self._catalogue.on_sale().get(action.plan_id or "")
        if price is None or price["currency"] != subscription["currency"]:
            raise BillingRefused(f"plan {action.plan_id} is not on sale in this subscription's currency")
        if not action.at_period_end:
            return self._change_now(action, subscription, price)
        if records.ends_with_period(subscription):  # a schedule's next phase would undo the cancellation
            raise BillingRefused(f"subscription {subscription['id']} ends before that change would start")
        return self._at_period_end(action, subscription, price)

    def cancel(self, action: Action) -> Receipt:
        subscription = self._own(action)
        if earlier := self._receipt(action, subscription):
            return earlier
        subscription = _changeable(action, subscription)
        address = path("subscriptions", subscription["id"])
        if not action.at_period_end:
            self._api.commit(address, {"cancellation_details": {"comment": marks.comment(action)}}, method="delete")
        elif subscription["schedule"]:  # only the schedule may end a subscription that it manages
            return self._at_period_end(action, subscription, None)
        else:
            self._api.commit(address, {"cancel_at_period_end": True, "metadata": marks.adding(action, subscription)})
        return Receipt(subscription["id"])

    def find(self, action: Action) -> Receipt | None:
        return self._receipt(action, self._own(action))

    def _change_now(self, action: Action, subscription: Json, price: Json) -> Receipt:
        params = self._as_quoted(action, subscription, price) | {"metadata": marks.adding(action, subscription)}
        if schedules.later_phases(subscription["schedule"]):  # released afterwards: a declined card must not lose it
            params["metadata"][marks.REPLACES] = subscription["schedule"]["id"]
        if subscription["collection_method"] == "charge_automatically":
            params["payment_behavior"] = "pending_if_incomplete"
        changed = self._api.commit(path("subscriptions", subscription["id"]), params, key=marks.idempotency_key(action))
        if changed["pending_update"]:  # this may be the replay of an old answer, so the present state decides
            return self.find(action) or Receipt(subscription["id"], "failed", UNPAID)
        if marks.REPLACES in params["metadata"]:
            self._release(subscription["schedule"])
        return Receipt(subscription["id"])

    def _as_quoted(self, action: Action, subscription: Json, price: Json) -> Json:
        """The update that bills what the customer agreed to. Anything else is refused."""
        at = datetime.fromisoformat(action.priced_at) if action.priced_at else self._clock()
        if not action.amount and not _restarts_period(subscription, price):
            return {"items": _items(subscription, price["id"]), "proration_behavior": "none"}
        try:
            amount = self.preview(subscription, price["id"], at)
        except Rejected as error:
            raise BillingRefused(str(error)) from error
        if amount != (action.amount or 0):
            raise BillingRefused("Stripe would invoice another amount than the one quoted")
        return _prorated(subscription, price["id"], at)

    def _at_period_end(self, action: Action, subscription: Json, then: Json | None) -> Receipt:
        # A new schedule changes nothing until it is given phases, and a second attempt carries on with it.
        schedule = subscription["schedule"] or self._api.commit(
            path("subscription_schedules"), {"from_subscription": subscription["id"]}
        )
        params = schedules.ending_with_period(subscription, schedule, then)
        params["metadata"] = marks.adding(action, schedule)
        try:
            self._api.commit(path("subscription_schedules", schedule["id"]), params)
        except BillingRefused:
            if not subscription["schedule"]:
                with suppress(BillingUnavailable):
                    self._release(schedule)
            raise
        return Receipt(subscription["id"])

    def _own(self, action: Action) -> Json | None:
        """The customer's subscription, rid of any schedule that an interrupted change left behind."""
        subscription = self._api.find("subscriptions", action.subscription_id, expand=["schedule"])
        if subscription is None or subscription["customer"] != action.customer_id:
            return None
        schedule = subscription["schedule"]
        if schedule and schedule["id"] == marks.metadata(subscription).get(marks.REPLACES):
            self._release(schedule)
            subscription["schedule"] = None
        return subscription

    def _release(self, schedule: Json) -> None:
        self._api.send("post", path("subscription_schedules", schedule["id"], "release"), {})

    def _receipt(self, action: Action, subscription: Json | None) -> Receipt | None:
        if subscription is None:
            return None
        comment = (subscription.get("cancellation_details") or {}).get("comment")
        if marks.changed_by(action, subscription) or comment == marks.comment(action):
            return Receipt(subscription["id"])
        if action.at_period_end:
            past = self._api.every(path("subscription_schedules"), customer=action.customer_id)
            return Receipt(subscription["id"]) if any(marks.changed_by(action, each) for each in past) else None
        if marks.changed_by(action, subscription.get("pending_update")):
            return self._withdraw(action, subscription["latest_invoice"])
        if action.name == "change_plan":
            voided = self._api.every(path("invoices"), subscription=subscription["id"], status="void")
            if invoice := marks.made_by(action, voided):
                return Receipt(invoice["id"], "failed", UNPAID)
        return None

    def _withdraw(self, action: Action, invoice_id: str) -> Receipt:
        """Void an unpaid change's invoice, or paying it later would apply the change. Until then, nothing is known."""
        self._api.send("post", path("invoices", invoice_id), {"metadata": {marks.ACTION: action.id}})
        self._api.send("post", path("invoices", invoice_id, "void"), {})
        return Receipt(invoice_id, "failed", UNPAID)


def _changeable(action: Action, subscription: Json | None) -> Json:
    if subscription is None:
        raise BillingRefused(f"{action.subscription_id} is not among this customer's subscriptions")
    if obstacle := "it has ended" if subscription["status"] in ENDED else records.needs_person(subscription):
        raise BillingRefused(f"subscription {subscription['id']} cannot be changed here: {obstacle}")
    return subscription


def _restarts_period(subscription: Json, price: Json) -> bool:
    """Whether Stripe may bill a new period at once, prorated or not: on a new interval, or from free to paid."""
    old = records.first_item(subscription)["price"]
    same_interval = all(old["recurring"][name] == price["recurring"][name] for name in ("interval", "interval_count"))
    return not same_interval or not old["unit_amount"]


def _items(subscription: Json, price_id: str) -> list[Json]:
    # Without the item's id both prices would be billed, and without its quantity the seats would drop to one.
    item = records.first_item(subscription)
    return [{"id": item["id"], "price": price_id, "quantity": item.get("quantity")}]


def _prorated(subscription: Json, price_id: str, at: datetime) -> Json:
    # Stripe takes only a time within this period, and a quote may be older than the last renewal.
    item, items = records.first_item(subscription), _items(subscription, price_id)
    since = min(max(int(at.timestamp()), item["current_period_start"]), item["current_period_end"])
    return {"items": items, "proration_behavior": "always_invoice", "proration_date": since}
