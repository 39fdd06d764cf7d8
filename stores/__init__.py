"""Everything that is kept: records, policy, the ledger, tickets, memory and checkpoints."""
