"""Money, records, rules and proposals. No I/O and no LangGraph."""
