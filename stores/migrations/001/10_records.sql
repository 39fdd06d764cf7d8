-- The embedded billing records. Values are kept as they are exported: times in ISO 8601 UTC, amounts as decimals in
-- major units, flags as true or false, and '' for a blank. `extra` is a JSON object of any further columns, or ''.
CREATE TABLE customers (
    id TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', email TEXT NOT NULL DEFAULT '', tier TEXT NOT NULL DEFAULT '',
    region TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '', balance TEXT NOT NULL DEFAULT '',
    extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX customers_by_email ON customers (lower(email));

CREATE TABLE plans (
    id TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', "interval" TEXT NOT NULL DEFAULT '',
    amount TEXT NOT NULL DEFAULT '', currency TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT ''
);

CREATE TABLE subscriptions (
    id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, plan_id TEXT NOT NULL DEFAULT '', status TEXT NOT NULL DEFAULT '',
    quantity TEXT NOT NULL DEFAULT '', unit_amount TEXT NOT NULL DEFAULT '', period_start TEXT NOT NULL DEFAULT '',
    period_end TEXT NOT NULL DEFAULT '', cancel_at_period_end TEXT NOT NULL DEFAULT '',
    next_plan_id TEXT NOT NULL DEFAULT '', ended_at TEXT NOT NULL DEFAULT '', trial_end TEXT NOT NULL DEFAULT '',
    canceled_at TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX subscriptions_by_customer ON subscriptions (customer_id);

CREATE TABLE invoices (
    id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, subscription_id TEXT NOT NULL DEFAULT '',
    issued_at TEXT NOT NULL DEFAULT '', amount TEXT NOT NULL, currency TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '', number TEXT NOT NULL DEFAULT '', status TEXT NOT NULL DEFAULT '',
    tax TEXT NOT NULL DEFAULT '', discount TEXT NOT NULL DEFAULT '', amount_due TEXT NOT NULL DEFAULT '',
    url TEXT NOT NULL DEFAULT '', billing_reason TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX invoices_by_customer ON invoices (customer_id, issued_at, id);

CREATE TABLE charges (
    id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, invoice_id TEXT NOT NULL DEFAULT '', created_at TEXT NOT NULL,
    amount TEXT NOT NULL, currency TEXT NOT NULL, status TEXT NOT NULL DEFAULT '', disputed TEXT NOT NULL DEFAULT '',
    failure_reason TEXT NOT NULL DEFAULT '', last4 TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX charges_by_customer ON charges (customer_id, created_at, id);
CREATE INDEX charges_by_invoice ON charges (invoice_id, customer_id);

-- customer_id repeats the charge's, so that a customer's refunds are found without reading every charge.
-- counted_at is when an import found this refund to be part of its charge's refunded total (see records/refunds.py).
CREATE TABLE refunds (
    id TEXT PRIMARY KEY, charge_id TEXT NOT NULL, customer_id TEXT NOT NULL DEFAULT '',
    created_at TEXT NOT NULL DEFAULT '', amount TEXT NOT NULL, currency TEXT NOT NULL, status TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '', counted_at TEXT NOT NULL DEFAULT '', extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX refunds_by_customer ON refunds (customer_id);
CREATE INDEX refunds_by_charge ON refunds (charge_id);

CREATE TABLE orders (
    id TEXT PRIMARY KEY, customer_id TEXT NOT NULL, placed_at TEXT NOT NULL DEFAULT '',
    status TEXT NOT NULL DEFAULT '', carrier TEXT NOT NULL DEFAULT '', tracking TEXT NOT NULL DEFAULT '',
    extra TEXT NOT NULL DEFAULT ''
);
CREATE INDEX orders_by_customer ON orders (customer_id, placed_at, id);

-- The names that may appear in each table's `extra`.
CREATE TABLE record_columns (table_name TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (table_name, name));

-- What the desk wrote to these records, and the row as it stood before (JSON), by which an old export is known.
CREATE TABLE record_changes (
    action_id TEXT PRIMARY KEY, name TEXT NOT NULL, record_id TEXT NOT NULL, reference TEXT NOT NULL,
    changed_at TEXT NOT NULL, previous TEXT NOT NULL
);
CREATE INDEX record_changes_by_record ON record_changes (record_id);
