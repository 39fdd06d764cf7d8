-- Only digests are kept. `folded` is the name without case, as reviewer limits and the two-person rule compare it.
CREATE TABLE credentials (
    digest TEXT PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL, role TEXT NOT NULL, created_at TEXT NOT NULL,
    revoked_at TEXT
);
CREATE UNIQUE INDEX credentials_one_a_name ON credentials (folded) WHERE revoked_at IS NULL;

-- A browser that a reviewer has signed in to the inbox.
CREATE TABLE sign_ins (digest TEXT PRIMARY KEY, credential TEXT NOT NULL, expires_at TEXT NOT NULL);
