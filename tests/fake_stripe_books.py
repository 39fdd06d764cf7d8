"""The fake Stripe's records, and the things that happen to them outside the API."""

import json
from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from itertools import count


class StripeFault(Exception):
    def __init__(self, status, message, kind="invalid_request_error"):
        self.reply = status, json.dumps({"error": {"type": "api_error" if status >= 500 else kind, "message": message}})


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp()) if text else None


def cents(amount, currency):
    return int(Decimal(amount) * (1 if currency.upper() == "JPY" else 100))


def listed(records):
    return {"object": "list", "data": records, "has_more": False}


class Books:
    def __init__(self, clock):
        self.clock = clock
        self.records = defaultdict(dict)
        self.parts = defaultdict(list)  # a charge's refunds and an invoice's payments, by its id
        self.page_size = 100
        self.card_works = True
        self.refunds_start_as = "succeeded"
        self.tax_percent = 0
        self._serial = count(1)

    @property
    def now(self):
        return int(self.clock().timestamp())

    def add(self, kind, id=None, **fields):
        id = id or f"{kind}_{next(self._serial)}"
        record = self.records[kind][id] = {"id": id, "object": kind, "created": self.now, **fields}
        if owner := fields.get("charge") or fields.get("invoice"):
            self.parts[owner].append(record)
        return record

    def get(self, kind, id):
        if id not in self.records[kind]:
            raise StripeFault(404, f"No such {kind}: '{id}'")
        return self.records[kind][id]

    def all(self, kind, **wanted):
        return [record for record in self.records[kind].values() if all(record[k] == v for k, v in wanted.items())]

    def item(self, subscription_id):
        return self.get("subscription", subscription_id)["items"]["data"][0]

    def load(self, tables):
        """Take in the tables that `desk.import_records` takes."""
        for table in ("customers", "plans", "subscriptions", "invoices", "charges", "refunds"):
            for row in tables.get(table, ()):
                getattr(self, f"_load_{table}")(defaultdict(str, row))
        return self

    def add_price(self, id, product, amount, currency="usd", interval="month", **fields):
        if f"prod_{product}" not in self.records["product"]:
            self.add("product", f"prod_{product}", name=product, active=True, default_price=None, metadata={})
        recurring = {"interval": interval, "interval_count": 1, "usage_type": "licensed"}
        usual = {"active": True, "type": "recurring", "billing_scheme": "per_unit", "transform_quantity": None}
        own = {"product": f"prod_{product}", "unit_amount": amount, "currency": currency, "recurring": recurring}
        return self.add("price", id, **usual | own | {"metadata": {}} | fields)

    def add_invoice(self, id, customer, subscription, total, currency, lines, **fields):
        parent = {"type": "subscription_details", "subscription_details": {"subscription": subscription}}
        sums = {"total": total, "amount_due": max(total, 0), "amount_remaining": 0, "currency": currency}
        usual = {"status": "paid", "metadata": {}, "parent": parent if subscription else None, "lines": listed(lines)}
        return self.add("invoice", id, customer=customer, **sums | usual | fields)

    def add_charge(self, id, customer, invoice, amount, currency, status="succeeded", **fields):
        paid, intent = status == "succeeded", f"pi_{next(self._serial)}"
        if invoice:
            payment = {"type": "payment_intent", "payment_intent": intent}
            self.add("invoice_payment", invoice=invoice, payment=payment, amount_paid=amount if paid else None)
        sums = {"amount": amount, "amount_captured": amount if paid else 0, "amount_refunded": 0, "currency": currency}
        usual = {"status": status, "captured": paid, "disputed": False, "payment_intent": intent, "metadata": {}}
        return self.add("charge", id, customer=customer, **sums | usual | fields)

    def add_refund(self, id, charge_id, amount, status="succeeded", **fields):
        charge = self.get("charge", charge_id)
        charge["amount_refunded"] += 0 if status == "failed" else amount
        own = {"charge": charge_id, "amount": amount, "currency": charge["currency"], "status": status}
        return self.add("refund", id, **own | {"reason": None, "metadata": {}} | fields)

    def fail_refund(self, refund_id):
        refund = self.get("refund", refund_id)
        refund.update(status="failed", failure_reason="expired_or_canceled_card")
        self.get("charge", refund["charge"])["amount_refunded"] -= refund["amount"]

    def pay(self, invoice_id):
        """The customer pays an invoice, which applies any update that was waiting for it."""
        invoice = self.get("invoice", invoice_id)
        if invoice["status"] != "open":
            return
        invoice.update(status="paid", amount_remaining=0)
        if invoice["amount_due"]:
            self.add_charge(None, invoice["customer"], invoice_id, invoice["amount_due"], invoice["currency"])
        for subscription in self.all("subscription", latest_invoice=invoice_id):
            if update := subscription["pending_update"]:
                self.apply(subscription, update)
                subscription["pending_update"] = None

    def apply(self, subscription, update):
        subscription["items"] = listed(update["subscription_items"])
        subscription["metadata"] = subscription["metadata"] | update["metadata"]

    def renew(self, subscription_id):
        """The period ends: the subscription stops, or enters its schedule's next phase."""
        subscription, item = self.get("subscription", subscription_id), self.item(subscription_id)
        end = item["current_period_end"]
        if subscription["cancel_at"] == end:
            subscription.update(status="canceled", ended_at=end, schedule=None)
            return
        item.update(current_period_start=end, current_period_end=end + 30 * 86400)
        schedule = subscription["schedule"] and self.get("subscription_schedule", subscription["schedule"])
        for phase in schedule["phases"] if schedule else ():
            if phase["start_date"] == end:
                seats = phase["items"][0]
                item.update(price=self.get("price", seats["price"]), quantity=int(seats.get("quantity", 1)))
                subscription["discounts"] = [entry["discount"] for entry in phase.get("discounts", ())]
                subscription["default_tax_rates"] = phase.get("default_tax_rates", [])
                schedule["current_phase"] = {"start_date": end, "end_date": phase["end_date"]}

    def _load_customers(self, row):
        metadata = {key: value for key, value in row.items() if value and key not in ("id", "name", "email", "balance")}
        self.add(
            "customer", row["id"], name=row["name"], email=row["email"], metadata=metadata, balance=0, currency=None
        )

    def _load_plans(self, row):
        currency = row["currency"].lower()
        self.add_price(row["id"], row["name"], cents(row["amount"], currency), currency, row["interval"])

    def _load_subscriptions(self, row):
        price, ending = self.get("price", row["plan_id"]), row["cancel_at_period_end"] == "true"
        item = {
            "id": f"si_{row['id']}",
            "object": "subscription_item",
            "price": price,
            "quantity": int(row["quantity"]),
        }
        item |= {"current_period_start": seconds(row["period_start"]), "current_period_end": seconds(row["period_end"])}
        self.add(
            "subscription",
            row["id"],
            customer=row["customer_id"],
            status=row["status"],
            currency=price["currency"],
            items=listed([item]),
            collection_method="charge_automatically",
            cancel_at_period_end=ending,
            cancel_at=item["current_period_end"] if ending else None,
            ended_at=seconds(row["ended_at"]),
            trial_end=seconds(row["trial_end"]),
            metadata={},
            discounts=[],
            default_tax_rates=[],
            **dict.fromkeys(["schedule", "pending_update", "latest_invoice", "canceled_at", "cancellation_details"]),
        )

    def _load_invoices(self, row):
        owners, total = (row["customer_id"], row["subscription_id"]), cents(row["amount"], row["currency"])
        lines = [{"object": "line_item", "description": row["description"]}]
        self.add_invoice(row["id"], *owners, total, row["currency"].lower(), lines, created=seconds(row["issued_at"]))

    def _load_charges(self, row):
        owners, amount = (row["customer_id"], row["invoice_id"]), cents(row["amount"], row["currency"])
        fields = {"created": seconds(row["created_at"]), "disputed": row["disputed"] == "true"}
        self.add_charge(row["id"], *owners, amount, row["currency"].lower(), row["status"], **fields)

    def _load_refunds(self, row):
        fields = {"created": seconds(row["created_at"]), "reason": row["reason"] or None}
        self.add_refund(row["id"], row["charge_id"], cents(row["amount"], row["currency"]), row["status"], **fields)
