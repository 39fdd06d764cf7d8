-- Ids and typed facts only, never a customer's prose.
CREATE TABLE decisions (
    seq SERIAL_KEY, id TEXT NOT NULL UNIQUE, ticket_id TEXT NOT NULL, customer_id TEXT NOT NULL,
    decided_at TEXT NOT NULL, kind TEXT NOT NULL, outcome TEXT NOT NULL, body TEXT NOT NULL
);

CREATE TABLE wordings (digest TEXT PRIMARY KEY, wording TEXT NOT NULL);

CREATE TABLE proposals (
    id TEXT PRIMARY KEY, ticket_id TEXT NOT NULL, customer_id TEXT NOT NULL, status TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1, told INTEGER NOT NULL DEFAULT 0, review TEXT, expires_at TEXT,
    approved_by TEXT NOT NULL DEFAULT '[]', note TEXT NOT NULL DEFAULT ''
);
CREATE INDEX proposals_by_ticket ON proposals (ticket_id);
CREATE INDEX proposals_by_customer ON proposals (customer_id);
CREATE INDEX proposals_by_status ON proposals (status, expires_at);
CREATE INDEX proposals_untold ON proposals (ticket_id) WHERE told < version;

-- `subject` is the business key: what the action is done to. `flagged`: a reviewer rejected or lowered it.
CREATE TABLE actions (
    id TEXT PRIMARY KEY, proposal_id TEXT NOT NULL, position INTEGER NOT NULL, customer_id TEXT NOT NULL,
    name TEXT NOT NULL, subject TEXT NOT NULL, section TEXT NOT NULL, amount BIGINT, currency TEXT, body TEXT NOT NULL,
    status TEXT NOT NULL, updated_at TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, receipt TEXT,
    flagged INTEGER NOT NULL DEFAULT 0, automatic_on TEXT, checked_at TEXT DEFAULT ''
);
CREATE UNIQUE INDEX actions_one_open ON actions (subject) WHERE status IN ('reserved', 'sent', 'manual');
CREATE INDEX actions_by_proposal ON actions (proposal_id);
CREATE INDEX actions_by_customer ON actions (customer_id);
CREATE INDEX actions_by_status ON actions (status, name, checked_at);
CREATE INDEX actions_automatic ON actions (automatic_on, currency) WHERE automatic_on IS NOT NULL;

CREATE TABLE audit (
    seq SERIAL_KEY, at TEXT NOT NULL, proposal_id TEXT NOT NULL, event TEXT NOT NULL, actor TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX audit_by_proposal ON audit (proposal_id);

CREATE TABLE switches (name TEXT PRIMARY KEY, set_by TEXT NOT NULL, set_at TEXT NOT NULL);
