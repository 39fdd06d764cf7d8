"""The fake Stripe's endpoints, with the traps that Stripe's documentation describes."""

import re

from fake_stripe_books import StripeFault
from fake_stripe_wire import page

ROUTES = []  # (request, handler, the name of the SDK's declaration of its parameters)
WHILE_PENDING = {"items", "metadata", "payment_behavior", "proration_behavior", "proration_date", "expand"}


def route(request, declared):
    def register(handler):
        ROUTES.append((request, handler, declared))
        return handler

    return register


def require(condition, message):
    if not condition:
        raise StripeFault(400, message)


class Api:
    def __init__(self, books):
        self.books = books

    def list(self, params, kind):
        """A blank filter is no filter."""
        filters = {key: params[key] for key in ("customer", "charge", "invoice", "email", "type") if params.get(key)}
        if "customer" in filters:
            require(filters["customer"] in self.books.records["customer"], "No such customer")
        if "active" in params:
            filters["active"] = params["active"] == "true"
        if params.get("status", "all") != "all":
            filters["status"] = params["status"]
        found = self.books.all(kind, **filters)
        if kind == "subscription" and "status" not in params:
            found = [record for record in found if record["status"] != "canceled"]
        if "subscription" in params:
            origin = {"subscription": params["subscription"]}
            found = [record for record in found if (record["parent"] or {}).get("subscription_details") == origin]
        return page(found, params, self.books.page_size)

    @route("GET /v1/customers/search", "customer_search")
    def search(self, params):
        clauses = params.get("query", "")
        clause = r'email:"((?:[^"\\]|\\.)*)"'
        require(re.fullmatch(f"{clause}( OR {clause})*", clauses), "We were unable to parse your search query")
        wanted = [re.sub(r"\\(.)", r"\1", text).lower() for text in re.findall(clause, clauses)]
        found = [c for c in self.books.all("customer") if any(text in c["email"].lower() for text in wanted)]
        return page(found, params, 100)

    @route("GET /v1/customers/*/balance_transactions", "customer_balance_transaction_list")
    def list_credits(self, params, customer):
        return self.list(params | {"customer": customer}, "customer_balance_transaction")

    @route("POST /v1/customers/*/balance_transactions", "customer_balance_transaction_create")
    def credit(self, params, customer_id):
        customer, amount = self.books.get("customer", customer_id), int(params["amount"])
        customer.update(balance=customer["balance"] + amount, currency=customer["currency"] or params["currency"])
        return self.books.add("customer_balance_transaction", customer=customer_id, **params | {"amount": amount})

    @route("POST /v1/refunds", "refund_create")
    def refund(self, params):
        charge = self.books.get("charge", params["charge"])
        left = charge["amount_captured"] - charge["amount_refunded"]
        amount = int(params.get("amount", left))
        require(not charge["disputed"], "That charge has been charged back")
        require(0 < amount <= left, "The refund is greater than the unrefunded amount")
        require(params.get("reason") in (None, "duplicate", "fraudulent", "requested_by_customer"), "Invalid reason")
        fields = {"reason": params.get("reason"), "metadata": params.get("metadata", {})}
        return self.books.add_refund(None, charge["id"], amount, self.books.refunds_start_as, **fields)

    @route("POST /v1/invoices/create_preview", "invoice_create_preview")
    def preview(self, params):
        subscription = self.books.get("subscription", params["subscription"])
        invoice = self._invoice(subscription, params["subscription_details"])
        return self.books.records["invoice"].pop(invoice["id"])

    @route("POST /v1/invoices/*", "invoice_update")
    def update_invoice(self, params, invoice_id):
        invoice = self.books.get("invoice", invoice_id)
        invoice["metadata"] |= params["metadata"]
        return invoice

    @route("POST /v1/invoices/*/void", "invoice_void_invoice")
    def void(self, params, invoice_id):
        invoice = self.books.get("invoice", invoice_id)
        require(invoice["status"] == "open", "You can only pass in open invoices")
        invoice["status"] = "void"
        for subscription in self.books.all("subscription", latest_invoice=invoice_id):
            subscription["pending_update"] = None
        return invoice

    @route("POST /v1/subscriptions/*", "subscription_update")
    def update_subscription(self, params, subscription_id):
        subscription, waits = self._running(subscription_id), params.get("payment_behavior") == "pending_if_incomplete"
        require(all(len(value) <= 500 for value in params.get("metadata", {}).values()), "Metadata value too long")
        if waits:
            require(params.keys() <= WHILE_PENDING, "That parameter is not supported with pending updates")
            require(subscription["collection_method"] == "charge_automatically", "Pending updates need a card on file")
        if params.get("cancel_at_period_end") == "true":
            require(not subscription["schedule"], "The subscription is managed by a schedule: update that instead")
            end = self.books.item(subscription_id)["current_period_end"]
            subscription.update(cancel_at_period_end=True, cancel_at=end, canceled_at=self.books.now)
        update = {"subscription_items": self._items(subscription, params), "metadata": params.get("metadata", {})}
        if self._bills_now(subscription, params):
            invoice = self._invoice(subscription, params)
            subscription["latest_invoice"] = invoice["id"]
            if self.books.card_works and subscription["collection_method"] == "charge_automatically":
                self.books.pay(invoice["id"])
            elif waits:
                subscription["pending_update"] = update
                return subscription
        self.books.apply(subscription, update)
        return subscription

    @route("DELETE /v1/subscriptions/*", "subscription_cancel")
    def cancel(self, params, subscription_id):
        subscription, now = self._running(subscription_id), self.books.now
        subscription.update(status="canceled", ended_at=now, canceled_at=now, schedule=None)
        subscription["cancellation_details"] = params.get("cancellation_details")
        return subscription

    @route("POST /v1/subscription_schedules", "subscription_schedule_create")
    def schedule(self, params):
        require(params.keys() == {"from_subscription"}, "Nothing else can be set with from_subscription")
        subscription, item = self._running(params["from_subscription"]), self.books.item(params["from_subscription"])
        require(not subscription["schedule"], "That subscription is already attached to a schedule")
        dates = {"start_date": item["current_period_start"], "end_date": item["current_period_end"]}
        phase = dates | {
            "items": [{"price": item["price"]["id"], "plan": item["price"]["id"], "quantity": item["quantity"]}],
            "automatic_tax": {"enabled": False, "disabled_reason": None, "liability": None},
            "collection_method": None,
            "default_tax_rates": subscription["default_tax_rates"],
        }
        owners = {"customer": subscription["customer"], "subscription": subscription["id"]}
        plan = {"phases": [phase], "current_phase": dates, "end_behavior": "release", "status": "active"}
        schedule = self.books.add("subscription_schedule", metadata={}, **owners | plan)
        subscription["schedule"] = schedule["id"]
        return schedule

    @route("POST /v1/subscription_schedules/*", "subscription_schedule_update")
    def update_schedule(self, params, schedule_id):
        schedule, phases = self._active(schedule_id), []
        start = schedule["current_phase"]["start_date"]
        require(int(params["phases"][0]["start_date"]) == start, "You cannot modify the start of the current phase")
        for phase in params["phases"]:
            require(("end_date" in phase) != ("duration" in phase), "A phase needs an end_date or a duration")
            require(all(isinstance(rate, str) for rate in phase.get("default_tax_rates", ())), "Invalid tax rate")
            phases.append(phase | {"start_date": start, "end_date": int(phase.get("end_date", start + 30 * 86400))})
            start = phases[-1]["end_date"]
        schedule.update(phases=phases, end_behavior=params["end_behavior"])
        schedule["metadata"] |= params.get("metadata", {})
        subscription = self.books.get("subscription", schedule["subscription"])
        subscription["cancel_at"] = start if params["end_behavior"] == "cancel" else None
        return schedule

    @route("POST /v1/subscription_schedules/*/release", "subscription_schedule_release")
    def release(self, params, schedule_id):
        schedule = self._active(schedule_id)
        self.books.get("subscription", schedule["subscription"]).update(schedule=None, cancel_at=None)
        schedule.update(status="released", subscription=None, current_phase=None)
        return schedule

    def _running(self, subscription_id):
        subscription = self.books.get("subscription", subscription_id)
        require(subscription["status"] != "canceled", "That subscription is canceled")
        return subscription

    def _active(self, schedule_id):
        schedule = self.books.get("subscription_schedule", schedule_id)
        require(schedule["status"] == "active", "That schedule is no longer active")
        return schedule

    def _items(self, subscription, change):
        """An item without an id is added to the others, and a new price without a quantity has one seat."""
        items = {item["id"]: item for item in subscription["items"]["data"]}
        for item in change.get("items", ()):
            price, item_id = self.books.get("price", item["price"]), item.get("id", "si_added")
            require(price["active"], "The price specified is inactive")
            seats = {"id": item_id, "price": price, "quantity": int(item.get("quantity", 1))}
            items[item_id] = subscription["items"]["data"][0] | seats
        return list(items.values())

    def _restarts(self, subscription, change):
        old, new = subscription["items"]["data"][0]["price"], self._items(subscription, change)[0]["price"]
        return old["recurring"] != new["recurring"] or old["unit_amount"] == 0 < new["unit_amount"]

    def _bills_now(self, subscription, change):
        asked = change.get("proration_behavior") == "always_invoice" or self._restarts(subscription, change)
        return asked and subscription["status"] != "trialing"

    def _invoice(self, subscription, change):
        """The change, prorated by the second; or the next renewal if it bills nothing now."""
        old, at = subscription["items"]["data"], int(change.get("proration_date", self.books.now))
        start, end = old[0]["current_period_start"], old[0]["current_period_end"]
        require(start <= at <= end, "The proration date must be within the current period")

        def lines(items, since, share):
            amounts = (round(item["price"]["unit_amount"] * item["quantity"] * share) for item in items)
            return [{"object": "line_item", "amount": amount, "period": {"start": since}} for amount in amounts]

        new, left = self._items(subscription, change), (end - at) / (end - start)
        billed = lines(old, at, -left) + lines(new, at, 1 if self._restarts(subscription, change) else left)
        billed = billed if self._bills_now(subscription, change) else lines(new, end, 1)
        total = sum(line["amount"] for line in billed) * (100 + self.books.tax_percent) // 100
        owners, state = (subscription["customer"], subscription["id"]), {"status": "open", "amount_remaining": total}
        return self.books.add_invoice(None, *owners, total, subscription["currency"], billed, **state)


def add_plain_routes(kind):
    route(f"GET /v1/{kind}s", f"{kind}_list")(lambda api, params: api.list(params, kind))
    route(f"GET /v1/{kind}s/*", f"{kind}_retrieve")(lambda api, params, id: api.books.get(kind, id))


for each in ("charge", "customer", "invoice", "invoice_payment", "price", "refund", "subscription"):
    add_plain_routes(each)
add_plain_routes("subscription_schedule")
