-- The few audit rows that mark a call for a person. A ticket that needs nobody adds nothing to this index.
CREATE INDEX audit_calls_for_a_person ON audit (at, proposal_id, event) WHERE event IN ('pending', 'manual');
