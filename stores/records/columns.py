"""The record tables: their columns, the kind of value in each, and which cannot be blank."""

from tillkeeper.domain.errors import InvalidInput, did_you_mean

COLUMNS = {
    "customers": "id name email tier region note balance",
    "plans": "id name interval amount currency",
    "subscriptions": "id customer_id plan_id status quantity unit_amount period_start period_end cancel_at_period_end"
    " next_plan_id ended_at trial_end canceled_at",
    "invoices": "id customer_id subscription_id issued_at amount currency description number status tax discount"
    " amount_due url billing_reason",
    "charges": "id customer_id invoice_id created_at amount currency status disputed failure_reason last4",
    "refunds": "id charge_id created_at amount currency status reason",
    "orders": "id customer_id placed_at status carrier tracking",
}
TABLES = {table: tuple(names.split()) for table, names in COLUMNS.items()}

REQUIRED = {
    "customers": (),
    "plans": (),
    "subscriptions": ("customer_id",),
    "invoices": ("customer_id", "amount", "currency"),
    "charges": ("customer_id", "created_at", "amount", "currency"),
    "refunds": ("charge_id", "amount", "currency"),
    "orders": ("customer_id",),
}

DATED_BY = {"invoices": "issued_at", "charges": "created_at", "refunds": "created_at", "orders": "placed_at"}

# A charge's `amount_refunded` and `refunded_at` are read like columns, but stored among its refunds.
REFUNDED = ("amount_refunded", "refunded_at")
AMOUNTS = {"amount", "unit_amount", "tax", "discount", "amount_due", "balance", "amount_refunded"}
TIMES = {"period_start", "period_end", "trial_end"} | {
    column for columns in (*TABLES.values(), REFUNDED) for column in columns if column.endswith("_at")
}
SIGNED = {("customers", "balance"), ("invoices", "amount"), ("invoices", "tax")}  # a debt, and a credit note

Record = dict[str, str]


def check_table(name: str) -> str:
    if name not in TABLES:
        raise InvalidInput(f'there is no table "{name}"{did_you_mean(str(name), TABLES)}: use {", ".join(TABLES)}')
    return name


def quoted(columns: tuple[str, ...]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
