"""`desk.patterns`: questions across customers, for staff. No ticket may reach it: an import contract says so."""

from dataclasses import dataclass
from datetime import date

from tillkeeper.domain.errors import InvalidInput, NotFound, did_you_mean
from tillkeeper.stores.database import Params, Row, marks
from tillkeeper.stores.memory.filing import Filing
from tillkeeper.stores.memory.triples import FAULTS, Triple

HITS = """
SELECT f.customer_id, f.subject, f.object AS fault, d.object AS made_on, p.object AS plan, r.object AS reason
FROM triples f
LEFT JOIN triples d ON d.subject = f.subject AND d.predicate = 'made_on'
LEFT JOIN triples p ON p.subject = f.subject AND p.predicate = 'for_plan'
LEFT JOIN triples r ON r.subject = f.subject AND r.predicate = 'failed_because'
WHERE f.predicate = 'had_fault' AND f.object IN ({faults}) AND coalesce(d.object, '') BETWEEN ? AND ?
ORDER BY made_on DESC, f.customer_id, f.subject
"""


@dataclass(frozen=True, slots=True)
class Hit:
    """A fault that the records showed on one charge."""

    customer_id: str
    charge_id: str
    fault: str
    made_on: str | None
    plan: str | None
    reason: str | None  # why a payment failed


class Patterns:
    def __init__(self, filing: Filing) -> None:
        self._db, self._filing = filing.db, filing

    def faults(self) -> dict[str, int]:
        """How many customers have hit each fault."""
        sql = """SELECT object, count(DISTINCT customer_id) AS n FROM triples WHERE predicate = 'had_fault'
                 GROUP BY object ORDER BY n DESC, object"""
        return {row["object"]: row["n"] for row in self._query(sql, [])}

    def who_hit(self, fault: str, *, since: date | None = None, until: date | None = None) -> list[Hit]:
        """The latest charge first. The dates are the charges', and both are included."""
        if fault not in FAULTS:
            raise InvalidInput(f'unknown fault "{fault}"{did_you_mean(fault, FAULTS)}: use {", ".join(FAULTS)}')
        return self._hits([fault], since, until)

    def like(self, ticket_id: str, *, since: date | None = None, until: date | None = None) -> list[Hit]:
        """Which other customers hit the fault that this ticket showed?"""
        ticket = self._db.one("SELECT customer_id FROM tickets WHERE id = ?", [ticket_id])
        if ticket is None:
            raise NotFound(f'there is no ticket "{ticket_id}"')
        charges = self.triples(f"ticket:{ticket_id}", "concerned")
        faults = sorted({fault.object for charge in charges for fault in self.triples(charge.object, "had_fault")})
        if not faults:
            raise NotFound(f'the records showed no billing fault on ticket "{ticket_id}": ask by a fault\'s name')
        return [hit for hit in self._hits(faults, since, until) if hit.customer_id != ticket["customer_id"]]

    def triples(
        self, subject: str | None = None, predicate: str | None = None, object: str | None = None
    ) -> list[Triple]:
        """Those that match every part given."""
        parts = {"subject": subject, "predicate": predicate, "object": object}
        given = {name: value for name, value in parts.items() if value is not None}
        where = " AND ".join(f"{name} = ?" for name in given) or "1 = 1"
        sql = f"SELECT subject, predicate, object FROM triples WHERE {where} ORDER BY 1, 2, 3"
        return [Triple(**row) for row in self._query(sql, list(given.values()))]

    def _query(self, sql: str, params: Params) -> list[Row]:
        self._filing.file_all()
        return self._db.query(sql, params)

    def _hits(self, faults: list[str], since: date | None, until: date | None) -> list[Hit]:
        span = [since.isoformat()[:10] if since else "", (until or date.max).isoformat()[:10]]
        rows = self._query(HITS.format(faults=marks(faults)), [*faults, *span])
        return [Hit(charge_id=row.pop("subject").removeprefix("charge:"), **row) for row in rows]
