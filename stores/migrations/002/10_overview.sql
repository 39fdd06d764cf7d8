-- From this format on, a checkpoint in SQLite is packed with zstd, and may hold the result of the task before it.
CREATE INDEX tickets_by_time ON tickets (created_at, id);
CREATE INDEX audit_waits ON audit (at, proposal_id, event) WHERE event IN ('pending', 'manual');
