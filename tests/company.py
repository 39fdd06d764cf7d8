"""Records of the sample company to test with, and a short way to talk to a desk."""

from datetime import UTC, datetime, timedelta

from langgraph.types import Command

NOW = datetime(2026, 10, 20, 12, tzinfo=UTC)
PRICES = {"starter": "12.00", "team": "49.00", "business": "199.00"}
PLANS = [
    {"id": name, "name": name.title(), "interval": "month", "amount": price, "currency": "USD"}
    for name, price in PRICES.items()
] + [{"id": "team-yearly", "name": "Team", "interval": "year", "amount": "490.00", "currency": "USD"}]

CHARGED_TWICE = "I was charged twice this month."
WANTS_REFUND = "I would like a refund, please."
WANTS_TO_CANCEL = "Please cancel my subscription."


class Clock:
    def __init__(self, now=NOW):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


def ago(days, minutes=0):
    return (NOW - timedelta(days=days) + timedelta(minutes=minutes)).isoformat()


def account(customer="C1", *, plan="team", age=3, doubled=False, tier="standard", region="US", **subscription):
    """A subscriber whose latest invoice, INV-<customer>, was paid `age` days ago by PP-<customer>-1.

    `doubled` adds PP-<customer>-2, a second payment of that invoice. Further keywords go to the subscription.
    """
    price = next(row["amount"] for row in PLANS if row["id"] == plan)
    money = {"customer_id": customer, "amount": price, "currency": "USD"}
    paid = money | {"invoice_id": f"INV-{customer}", "status": "succeeded", "disputed": "false"}
    return {
        "customers": [{"id": customer, "email": f"{customer.lower()}@example.com", "tier": tier, "region": region}],
        "plans": PLANS,
        "subscriptions": [
            {
                "id": f"sub_{customer}",
                "customer_id": customer,
                "plan_id": plan,
                "status": "active",
                "quantity": "1",
                "unit_amount": price,
                "period_start": ago(age),
                "period_end": ago(age - (365 if plan.endswith("yearly") else 30)),
                "cancel_at_period_end": "false",
            }
            | subscription
        ],
        "invoices": [money | {"id": f"INV-{customer}", "subscription_id": f"sub_{customer}", "issued_at": ago(age)}],
        "charges": [paid | {"id": f"PP-{customer}-{n}", "created_at": ago(age, n)} for n in range(1, 2 + doubled)],
    }


def ticket(ticket_id="T-1"):
    return {"configurable": {"thread_id": ticket_id}}


def say(desk, text, ticket_id="T-1", customer="C1"):
    return desk.graph.invoke({"customer_id": customer, "messages": [("user", text)]}, ticket(ticket_id))


def verdict(*types, reviewer="sam", **more):
    return Command(resume={"decisions": [{"type": each} for each in types], "reviewer": reviewer, **more})


def said(out):
    return out["messages"][-1].text


def refunds(desk, customer="C1"):
    """(charge, amount) of each refund that has not failed."""
    rows = desk.export_records(customer)["refunds"]
    return sorted((row["charge_id"], row["amount"]) for row in rows if row["status"] != "failed")


def subscription(desk, customer="C1"):
    return desk.export_records(customer)["subscriptions"][0]
