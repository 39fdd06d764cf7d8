"""A billing system that protects nobody: it pays every refund that it is sent, twice if it is sent twice."""

from dataclasses import replace
from datetime import datetime

from company import NOW

from tillkeeper.domain.billing import Receipt
from tillkeeper.domain.money import to_minor
from tillkeeper.domain.records import Account, Charge, Customer, Invoice, Plan, Refund, Subscription


class Provider:
    settle_seconds = 60.0

    def __init__(self, clock=lambda: NOW):
        self.clock, self.accounts, self.receipts = clock, {}, {}
        self.writes = []  # every action that took effect, in order
        self.before = self.after = self.on_asking = lambda action: None  # raise in these to fail at that moment

    def add(self, tables):
        """One customer, from `company.account`."""
        [customer], time = tables["customers"], datetime.fromisoformat
        name = customer["id"]

        def cents(row, column="amount"):
            return to_minor(row[column], "USD")

        self.accounts[name] = Account(
            Customer(name, tier=customer["tier"], region=customer["region"]),
            plans=[Plan(p["id"], p["name"], p["interval"], cents(p), "USD") for p in tables["plans"]],
            subscriptions=[
                Subscription(
                    s["id"],
                    name,
                    s["plan_id"],
                    s["status"],
                    1,
                    cents(s),
                    time(s["period_start"]),
                    time(s["period_end"]),
                )
                for s in (row | {"amount": row["unit_amount"]} for row in tables["subscriptions"])
            ],
            invoices=[
                Invoice(i["id"], name, i["subscription_id"], time(i["issued_at"]), cents(i), "USD")
                for i in tables["invoices"]
            ],
            charges=[
                Charge(c["id"], name, c["invoice_id"], time(c["created_at"]), cents(c), "USD", "succeeded", False)
                for c in tables["charges"]
            ],
        )

    def paid(self, customer="C1"):
        """(charge, cents) of each refund that was sent."""
        return [(a.charge_id, a.amount) for a in self.writes if a.name == "issue_refund" and a.customer_id == customer]

    def change(self, customer, table, record_id, **changes):
        account = self.accounts[customer]
        rows = [replace(row, **changes) if row.id == record_id else row for row in getattr(account, table)]
        self.accounts[customer] = replace(account, **{table: rows})

    def refund_outside(self, customer, charge_id, cents, reason=None):
        account = self.accounts[customer]
        refund = Refund(f"re_{len(account.refunds)}", charge_id, self.clock(), cents, "USD", "succeeded", reason)
        self.accounts[customer] = replace(account, refunds=[*account.refunds, refund])
        return refund.id

    def bounce(self, action):
        reference = self.receipts[action.id].reference
        self.change(action.customer_id, "refunds", reference, status="failed")
        self.receipts[action.id] = Receipt(reference, "failed", "the card is closed")

    def account(self, customer_id, *, recent=None, include=()):
        return self.accounts.get(customer_id)

    def find_customers(self, email):
        return []

    def preview_plan_change(self, subscription, plan, at):
        return None

    def issue_refund(self, action):
        self.before(action)
        return self._done(
            action, self.refund_outside(action.customer_id, action.charge_id, action.amount, action.reason)
        )

    def credit_account(self, action):
        self.before(action)
        return self._done(action, "credit")

    def change_plan(self, action):
        return self._subscription(action, **{"next_plan_id" if action.at_period_end else "plan_id": action.plan_id})

    def cancel_subscription(self, action):
        if action.at_period_end:
            return self._subscription(action, cancel_at_period_end=True)
        return self._subscription(action, status="canceled", ended_at=self.clock())

    def find_receipt(self, action):
        self.on_asking(action)
        return self.receipts.get(action.id)

    def _subscription(self, action, **changes):
        self.before(action)
        self.change(action.customer_id, "subscriptions", action.subscription_id, **changes)
        return self._done(action, action.subscription_id)

    def _done(self, action, reference):
        self.writes.append(action)
        self.receipts[action.id] = Receipt(reference)
        self.after(action)
        return self.receipts[action.id]


def time_out(action):
    raise TimeoutError("the billing system did not answer")


def work(action):
    """Put it in place of `time_out` to mend the provider."""
