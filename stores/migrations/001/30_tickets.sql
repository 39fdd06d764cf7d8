-- `busy`: a call began and has not finished; `busy_after` is the last message before it. `question` is JSON.
CREATE TABLE tickets (
    id TEXT PRIMARY KEY, customer_id TEXT, status TEXT NOT NULL DEFAULT 'new', question TEXT,
    created_at TEXT NOT NULL, updated_at TEXT NOT NULL, busy INTEGER NOT NULL DEFAULT 0,
    busy_after BIGINT NOT NULL DEFAULT 0,
    model_calls INTEGER NOT NULL DEFAULT 0, tokens BIGINT NOT NULL DEFAULT 0, microseconds BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX tickets_by_customer ON tickets (customer_id);
CREATE INDEX tickets_busy ON tickets (id) WHERE busy = 1;

-- `role` is customer, desk or staff. A reply's id is its turn's id with "re:" in front.
-- `answered` is -1 while a customer's message waits for a worker.
CREATE TABLE messages (
    seq SERIAL_KEY, ticket_id TEXT NOT NULL, id TEXT NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL,
    at TEXT NOT NULL, detail TEXT NOT NULL DEFAULT '{}', answered INTEGER NOT NULL DEFAULT 1, UNIQUE (ticket_id, id)
);
CREATE INDEX messages_by_ticket ON messages (ticket_id, seq);

CREATE TABLE handoffs (
    id TEXT PRIMARY KEY, ticket_id TEXT NOT NULL, customer_id TEXT, cause TEXT NOT NULL, reason TEXT NOT NULL,
    summary TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'open', opened_at TEXT NOT NULL, closed_at TEXT, staff TEXT
);
CREATE UNIQUE INDEX handoffs_one_open ON handoffs (ticket_id) WHERE status = 'open';
CREATE INDEX handoffs_by_ticket ON handoffs (ticket_id);
CREATE INDEX handoffs_by_status ON handoffs (status, opened_at);

-- What each ticket was about. How it ended is read from the ledger and the hand-offs, so it is never out of date.
CREATE TABLE episodes (
    seq SERIAL_KEY, customer_id TEXT NOT NULL, ticket_id TEXT NOT NULL, topic TEXT NOT NULL, at TEXT NOT NULL,
    UNIQUE (ticket_id, topic)
);
CREATE INDEX episodes_by_customer ON episodes (customer_id, seq);
