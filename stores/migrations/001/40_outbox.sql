-- Events for the user's own systems, written with the change that they tell of. `data` is JSON of ids, never prose.
CREATE TABLE outbox (
    seq SERIAL_KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, ticket_id TEXT NOT NULL, data TEXT NOT NULL,
    at TEXT NOT NULL
);
