-- The last row is the digest of the rules and controls that every process must decide by.
CREATE TABLE publications (seq SERIAL_KEY, digest TEXT NOT NULL, published_by TEXT NOT NULL, at TEXT NOT NULL);

-- The move that brought an embedded workspace here, by which an interrupted one knows that its copy is complete.
CREATE TABLE moved_in (id TEXT PRIMARY KEY);
