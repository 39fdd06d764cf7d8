-- The records that a ticket last spoke of: for each `kind`, a JSON list of ids.
CREATE TABLE pins (ticket_id TEXT NOT NULL, kind TEXT NOT NULL, ids TEXT NOT NULL, PRIMARY KEY (ticket_id, kind));

-- Proposals that a ticket has reported, and whose facts and triples are still to be filed.
CREATE TABLE unfiled (customer_id TEXT NOT NULL, proposal_id TEXT NOT NULL, PRIMARY KEY (customer_id, proposal_id));

-- One fact a key. `claim` is what the records must show for it to hold (JSON). `vector` is made at the first recall
-- that needs it, by `encoder`.
CREATE TABLE facts (
    customer_id TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, source TEXT NOT NULL, at TEXT NOT NULL,
    expires_at TEXT NOT NULL, ticket_id TEXT, staff_only INTEGER NOT NULL DEFAULT 0, claim TEXT, encoder TEXT,
    vector BYTES, PRIMARY KEY (customer_id, key)
);
CREATE INDEX facts_by_expiry ON facts (expires_at);

-- What tickets have shown, across customers. Ids and typed values only; `customer_id` says whose to forget.
CREATE TABLE triples (
    subject TEXT NOT NULL, predicate TEXT NOT NULL, object TEXT NOT NULL, customer_id TEXT NOT NULL,
    PRIMARY KEY (subject, predicate, object)
);
CREATE INDEX triples_by_fault ON triples (object) WHERE predicate = 'had_fault';

-- Each request to forget a customer. One that has no `finished_at` is carried on by the next tick.
CREATE TABLE forgettings (
    seq SERIAL_KEY, customer_id TEXT NOT NULL, asked_by TEXT NOT NULL, asked_at TEXT NOT NULL, finished_at TEXT
);
