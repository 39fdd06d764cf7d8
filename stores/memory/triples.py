"""Semantic memory, as tickets write it. Only `desk.patterns` reads it, and no node can import that."""

from typing import NamedTuple

from tillkeeper.stores.database import Database

FAULTS = ("duplicate_charge", "charged_after_cancel", "payment_failed", "refund_failed")


class Triple(NamedTuple):
    subject: str  # "customer:ID", "ticket:ID" or "charge:ID"
    predicate: str
    object: str


class Triples:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_fault(self, customer_id: str, ticket_id: str, charge_id: str, fault: str, **details: str | None) -> None:
        """The records show that this went wrong with a charge. `details` are further predicates of the charge."""
        charge = f"charge:{charge_id}"
        triples = [
            (f"ticket:{ticket_id}", "concerned", charge),
            (charge, "billed_to", f"customer:{customer_id}"),
            (charge, "had_fault", fault),
            *((charge, predicate, value) for predicate, value in details.items() if value),
        ]
        sql = f"INSERT INTO triples VALUES {', '.join(['(?, ?, ?, ?)'] * len(triples))} ON CONFLICT DO NOTHING"
        self._db.execute(sql, [value for triple in triples for value in (*triple, customer_id)])
