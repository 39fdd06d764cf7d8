"""Which of a file's columns is which of ours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.records.columns import REFUNDED, TABLES, Record
from tillkeeper.stores.records.words import word
from tillkeeper.stores.tables import fold

# Other names for our columns, Stripe's among them, the best first. Our own name beats them all.
ALIASES = {
    "customers": {"id": "customer_id", "name": "customer_name", "email": "customer_email email_address"},
    "plans": {"id": "plan_id price_id", "name": "plan_name product_name", "amount": "price"},
    "subscriptions": {
        "id": "subscription_id",
        "plan_id": "plan price_id",
        "period_start": "current_period_start",
        "period_end": "current_period_end",
        "canceled_at": "cancelled_at",
    },
    "invoices": {
        "id": "invoice_id",
        "subscription_id": "subscription",
        "issued_at": "date created created_date created_at",
        "amount": "total",
        "number": "invoice_number",
        "discount": "total_discount_amount",
        "url": "hosted_invoice_url",
    },
    "charges": {
        "id": "charge_id payment_id",
        "invoice_id": "invoice",
        "created_at": "created_date created date",
        "failure_reason": "decline_reason",
        "last4": "card_last4",
        "amount_refunded": "refunded_amount",
        "refunded_at": "refunded_date",
    },
    "refunds": {"id": "refund_id", "charge_id": "charge payment_id", "created_at": "created_date created date"},
    "orders": {"id": "order_id", "placed_at": "date created_at", "tracking": "tracking_number"},
}
UTC_SUFFIX = re.compile(r"\s*\(utc\)$", re.IGNORECASE)
METADATA = re.compile(r"\s*\(metadata\)$", re.IGNORECASE)
FROM_METADATA = ("tier", "region", "note")  # what Stripe has no field for
STRIPE_ONLY = {"amountrefunded", "sellermessage", "customerdescription", "delinquent"}


@dataclass(frozen=True)
class Layout:
    table: str
    ours: Record  # our column: the file's
    extra: Record  # the stored name of a further column: the file's
    stripe: bool


def spellings(table: str) -> dict[str, list[str]]:
    columns = TABLES[table] + (REFUNDED if table == "charges" else ())
    aliases = {"customer_id": "customer"} | ALIASES[table]
    return {column: [fold(name) for name in (column, *aliases.get(column, "").split())] for column in columns}


def key(header: str) -> str:
    return fold(UTC_SUFFIX.sub("", header))


def lay_out(table: str, headers: Sequence[str]) -> Layout:
    stripe = is_stripe(headers)
    known = spellings(table)
    if stripe and table == "subscriptions":
        known["unit_amount"].append("amount")
    if stripe and table == "customers":
        del known["balance"]  # Stripe's has the opposite sign, and is kept as stripe_balance
    keys = {header: key(header) for header in headers}
    ours: Record = {}
    for column, names in known.items():
        for name in [*names, f"{column}metadata"] if column in FROM_METADATA else names:
            if found := [header for header in headers if keys[header] == name]:
                if len(found) > 1:
                    raise InvalidInput(f'the columns "{found[0]}" and "{found[1]}" are both {column}: remove one')
                ours[column] = found[0]
                break
    extra: Record = {}
    taken = {name for column in spellings(table) for name in (column, fold(column))}
    for header in sorted(set(headers) - set(ours.values()), key=lambda h: (not METADATA.search(h), headers.index(h))):
        name = _stored_name(header)
        if stripe and (name in taken or name in extra):
            name = f"{name}_metadata" if METADATA.search(header) else f"stripe_{name}"
        if name in extra:
            raise InvalidInput(f'the columns "{extra[name]}" and "{header}" are both {name}: rename one')
        extra[name] = header
    return Layout(table, ours, extra, stripe)


def is_stripe(headers: Sequence[str]) -> bool:
    """Our own export of a Stripe import has Stripe's columns too, but in snake case."""
    return any(
        UTC_SUFFIX.search(header) or METADATA.search(header) or (" " in header and fold(header) in STRIPE_ONLY)
        for header in headers
    )


def _stored_name(header: str) -> str:
    """A name that a rule can use: `Last Used` is `last_used`."""
    name = METADATA.sub("", UTC_SUFFIX.sub("", header.strip()))
    return name if name.isidentifier() and name[0].islower() else word(name) or name
