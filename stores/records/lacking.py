"""Which facts the rules need and the stored records lack."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tillkeeper.domain.facts import FACTS, OWNERS, column_key
from tillkeeper.stores.database import Database, to_json
from tillkeeper.stores.records.exporting import further_columns

PLAN = "subscriptions.plan_id plans."
PERIOD = "subscriptions.period_end"
# The columns behind each built-in fact, beyond those that are never blank.
SOURCES = {
    "requester.is_account_holder": "customers.email",
    "customer.tier": "customers.tier",
    "customer.region": "customers.region",
    "customer.refunds": "refunds.created_at refunds.reason",
    "customer.has_duplicate_subscriptions": "subscriptions.status subscriptions.plan_id",
    "charge.status": "charges.status",
    "charge.refunded": "charges.status refunds.status",
    "charge.refundable": "charges.status refunds.status",
    "charge.disputed": "charges.disputed",
    "charge.is_duplicate": "charges.invoice_id charges.status",
    "charge.is_bank_hold": "charges.status",
    "charge.is_renewal": "charges.invoice_id charges.status invoices.id",
    "charge.for_subscription": "charges.invoice_id invoices.id",
    "charge.after_subscription_ended": "charges.invoice_id invoices.id subscriptions.status",
    "invoice.billing_reason": "invoices.billing_reason",
    "subscription.status": "subscriptions.status",
    "subscription.ended": "subscriptions.status",
    "subscription.interval": f"{PLAN}interval",
    "subscription.quantity": "subscriptions.quantity",
    "subscription.unit_amount": f"subscriptions.unit_amount {PLAN}currency",
    "subscription.age_days": "charges.invoice_id charges.status invoices.id",
    "subscription.period_start": f"subscriptions.period_start {PERIOD}",
    "subscription.period_end": PERIOD,
    "subscription.days_left": PERIOD,
    "subscription.whole_months_left": PERIOD,
    "subscription.days_in_period": f"subscriptions.period_start {PERIOD}",
    "subscription.cancel_at_period_end": "subscriptions.cancel_at_period_end",
    "plan.name": f"{PLAN}id",
    "plan.amount": f"{PLAN}amount plans.currency",
    "new_plan.amount": "plans.amount plans.currency",
    "new_plan.interval": "plans.interval",
    "new_plan.same_interval": "plans.interval",
    "new_plan.currency": "plans.currency",
    "new_plan.same_currency": "plans.currency",
}
REFERENCES = (
    ("charges", "customer_id", "customers"),
    ("charges", "invoice_id", "invoices"),
    ("invoices", "subscription_id", "subscriptions"),
    ("subscriptions", "customer_id", "customers"),
    ("subscriptions", "plan_id", "plans"),
)


@dataclass(frozen=True)
class Lack:
    facts: tuple[str, ...]
    cause: str

    def __str__(self) -> str:
        return f"{', '.join(self.facts)}: {self.cause}"


def lacking(db: Database, needed: Iterable[str]) -> list[Lack]:
    """One entry for each cause, with the facts that it leaves unknown."""
    wanted: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    declared = set()
    for fact in sorted(needed):
        owner, _, name = fact.partition(".")
        sources = SOURCES.get(fact, "").split()
        if not sources and fact not in FACTS and owner in OWNERS:
            sources = [f"{owner}s.{name}"]
            declared.add(sources[0])
        for source in sources:
            table, _, column = source.partition(".")
            wanted[table][column].append(fact)
    further, lacks = further_columns(db), []
    for table, columns in wanted.items():
        everything = tuple(sorted({fact for facts in columns.values() for fact in facts}))
        rows = _count(db, table, "1 = 1")
        if not rows:
            lacks += [Lack(everything, f"there are no {table}")] * (table != "refunds")
            continue
        for column, facts in columns.items():
            if f"{table}.{column}" in declared:
                name = next((name for name in further[table] if column_key(name) == column_key(column)), column)
                blank = _count(db, table, "replace(extra, ?, '') = extra", f"{to_json(name)}:")
            else:
                blank = _count(db, table, f"\"{column}\" = ''")
            if blank:
                lacks.append(Lack(tuple(facts), f"{blank:,} of {rows:,} {table} have no {column}"))
        for child, column, parent in REFERENCES:
            absent = f"{column} <> '' AND NOT EXISTS (SELECT 1 FROM {parent} WHERE {parent}.id = {child}.{column})"
            if parent == table and (count := _count(db, child, absent)):
                lacks.append(Lack(everything, f"the {column} of {count:,} {child} is not among the {parent}"))
    return lacks


def _count(db: Database, table: str, condition: str, *params: str) -> int:
    return int(db.query(f"SELECT count(*) AS n FROM {table} WHERE {condition}", params)[0]["n"])
