"""The billing system that lives in the desk's own database: the sandbox, and manual billing's copy of the records."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.errors import BillingRefused
from tillkeeper.domain.money import to_major, to_minor
from tillkeeper.domain.records import ENDED, Account, Customer, Plan, Subscription
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores import record_rows as typed
from tillkeeper.stores.database import Database, Row, marks, to_json
from tillkeeper.stores.records.columns import DATED_BY

RECORDS_LOCK = "records"  # an action and an import each read rows and then write them, so they take turns
SHORTENED = ("charges", "invoices", "orders")  # a short read takes only the latest of these, and every refund


class EmbeddedBilling:
    settle_seconds = 0.0

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def account(self, customer_id: str, *, recent: int | None = None, include: Sequence[str] = ()) -> Account | None:
        customer = self._db.one("SELECT * FROM customers WHERE id = ?", [customer_id])
        if customer is None:
            return None
        rows = {table: self._latest(table, customer_id, recent) for table in SHORTENED}
        complete = recent is None or all(len(found) < recent for found in rows.values())
        if not complete:
            self._add_related(rows, customer_id, include)
        plans = {row["id"]: typed.plan(row) for row in self._db.query("SELECT * FROM plans ORDER BY id")}
        subscriptions = self._db.query("SELECT * FROM subscriptions WHERE customer_id = ? ORDER BY id", [customer_id])
        refunds = self._db.query("SELECT * FROM refunds WHERE customer_id = ? ORDER BY created_at, id", [customer_id])
        ordered = {t: sorted(rows[t].values(), key=lambda row: (row[DATED_BY[t]], row["id"])) for t in SHORTENED}
        return Account(
            customer=typed.customer(customer),
            plans=list(plans.values()),
            subscriptions=[
                typed.subscription(row, plan.currency if (plan := plans.get(row["plan_id"])) else None)
                for row in subscriptions
            ],
            invoices=[typed.invoice(row) for row in ordered["invoices"]],
            charges=[typed.charge(row) for row in ordered["charges"]],
            refunds=[typed.refund(row) for row in refunds],
            orders=[typed.order(row) for row in ordered["orders"]],
            complete=complete,
        )

    def find_customers(self, email: str) -> list[Customer]:
        wanted = email.strip().encode().lower().decode()  # only A to Z, as lower() treats the column in both databases
        rows = self._db.query("SELECT * FROM customers WHERE lower(email) = ? ORDER BY id", [wanted])
        return [typed.customer(row) for row in rows if row["email"]]

    def preview_plan_change(self, subscription: Subscription, plan: Plan, at: datetime) -> int | None:
        return None

    def issue_refund(self, action: Action) -> Receipt:
        with self._db.transaction(lock=RECORDS_LOCK):
            charge = self._own("charges", action.charge_id, action)
            earlier = self._db.query("SELECT * FROM refunds WHERE charge_id = ? AND status <> 'failed'", [charge["id"]])
            left = typed.charge(charge).amount - sum(typed.refund(row).amount for row in earlier)
            if charge["status"] != "succeeded" or charge["disputed"] == "true" or not 0 < (action.amount or 0) <= left:
                raise BillingRefused(f"charge {charge['id']} cannot be refunded by that amount")
            refund = {
                "id": f"re_{action.id}",
                "charge_id": charge["id"],
                "customer_id": action.customer_id,
                "created_at": stamp(self._clock()),
                "amount": to_major(action.amount or 0, charge["currency"]),
                "currency": charge["currency"],
                "status": "succeeded",
                "reason": action.reason or "",
            }
            self._db.insert("refunds", refund)
            return self._note(action, charge, f"re_{action.id}")

    def credit_account(self, action: Action) -> Receipt:
        with self._db.transaction(lock=RECORDS_LOCK):
            customer = self._db.one("SELECT id, balance FROM customers WHERE id = ?", [action.customer_id])
            if customer is None or not action.amount or not action.currency:
                raise BillingRefused(f"customer {action.customer_id} cannot be credited")
            balance = to_minor(Decimal(customer["balance"] or 0), action.currency) + action.amount
            self._update("customers", customer, {"balance": to_major(balance, action.currency)})
            return self._note(action, customer, f"cr_{action.id}")

    def change_plan(self, action: Action) -> Receipt:
        with self._db.transaction(lock=RECORDS_LOCK):
            subscription = self._running(action)
            plan = self._db.one("SELECT * FROM plans WHERE id = ?", [action.plan_id])
            if plan is None:
                raise BillingRefused(f"there is no plan {action.plan_id}")
            if action.at_period_end:
                self._update("subscriptions", subscription, {"next_plan_id": plan["id"]})
                return self._note(action, subscription, subscription["id"])
            changes = {"plan_id": plan["id"], "unit_amount": plan["amount"], "next_plan_id": ""}
            self._update("subscriptions", subscription, changes)
            if not action.amount:
                return self._note(action, subscription, subscription["id"])
            invoice = {
                "id": f"in_{action.id}",
                "customer_id": action.customer_id,
                "subscription_id": subscription["id"],
                "issued_at": stamp(self._clock()),
                "amount": to_major(action.amount, plan["currency"]),
                "currency": plan["currency"],
                "description": f"Change to {plan['name']}, for the rest of the period",
                "billing_reason": "subscription_update",
            }
            self._db.insert("invoices", invoice)
            return self._note(action, subscription, f"in_{action.id}")

    def cancel_subscription(self, action: Action) -> Receipt:
        with self._db.transaction(lock=RECORDS_LOCK):
            subscription, now = self._running(action), stamp(self._clock())
            changes = (
                {"cancel_at_period_end": "true"} if action.at_period_end else {"status": "canceled", "ended_at": now}
            )
            self._update("subscriptions", subscription, changes | {"canceled_at": now})
            return self._note(action, subscription, subscription["id"])

    def find_receipt(self, action: Action) -> Receipt | None:
        sql = """SELECT reference, status FROM record_changes LEFT JOIN refunds ON refunds.id = reference
                 WHERE action_id = ?"""
        row = self._db.one(sql, [action.id])
        return Receipt(row["reference"], row["status"] or "succeeded") if row else None

    def _latest(self, table: str, customer_id: str, recent: int | None) -> dict[str, Row]:
        sql = f"SELECT * FROM {table} WHERE customer_id = ? ORDER BY {DATED_BY[table]} DESC, id DESC LIMIT ?"
        return {row["id"]: row for row in self._db.query(sql, [customer_id, 2**62 if recent is None else recent])}

    def _add_related(self, rows: dict[str, dict[str, Row]], customer_id: str, include: Sequence[str]) -> None:
        def add(table: str, column: str, values: set[str]) -> None:
            # The owner is checked here, not in SQL, so that the planner never walks a large customer's index.
            if values:
                found = self._db.query(f"SELECT * FROM {table} WHERE {column} IN ({marks(values)})", list(values))
                rows[table] |= {row["id"]: row for row in found if row["customer_id"] == customer_id}

        for table in SHORTENED:
            add(table, "id", set(include) - rows[table].keys())
        invoice_ids = {row["invoice_id"] for row in rows["charges"].values()} - {""} | rows["invoices"].keys()
        add("invoices", "id", invoice_ids - rows["invoices"].keys())
        add("charges", "invoice_id", invoice_ids)

    def _own(self, table: str, record_id: str | None, action: Action) -> Row:
        row = self._db.one(f"SELECT * FROM {table} WHERE id = ? AND customer_id = ?", [record_id, action.customer_id])
        if row is None:
            raise BillingRefused(f"{record_id} is not among this customer's {table}")
        return row

    def _running(self, action: Action) -> Row:
        subscription = self._own("subscriptions", action.subscription_id, action)
        if subscription["status"] in ENDED:
            raise BillingRefused(f"subscription {subscription['id']} has ended")
        return subscription

    def _update(self, table: str, row: Row, changes: dict[str, str]) -> None:
        columns = ", ".join(f"{column} = ?" for column in changes)
        self._db.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*changes.values(), row["id"]])

    def _note(self, action: Action, previous: Row, reference: str) -> Receipt:
        change = {"action_id": action.id, "name": action.name, "record_id": previous["id"], "reference": reference}
        self._db.insert("record_changes", change | {"changed_at": stamp(self._clock()), "previous": to_json(previous)})
        return Receipt(reference)
