-- Events for the user's own systems, written with the change that they tell of. `data` is JSON of ids, never prose.
-- `status`: waiting, delivered, failed (given up on) or dropped (no longer true). `error` is never a response's body.
CREATE TABLE outbox (
    seq SERIAL_KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, ticket_id TEXT NOT NULL, data TEXT NOT NULL,
    at TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'waiting', attempts INTEGER NOT NULL DEFAULT 0,
    next_at TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_waiting ON outbox (ticket_id, seq) WHERE status = 'waiting';
CREATE INDEX outbox_by_status ON outbox (status, seq);
