"""How the desk has done since a day. Every figure is counted from the tickets and the ledger when it is asked for."""

from dataclasses import dataclass
from datetime import date, datetime

from tillkeeper.stores.database import Database, Row

DAYS = """
SELECT substr(created_at, 1, 10) AS day, count(*) AS tickets, sum(model_calls) AS model_calls, sum(tokens) AS tokens,
       sum(CASE WHEN model_calls > 0 THEN 1 ELSE 0 END) AS with_model,
       sum(CASE WHEN status = 'resolved' THEN 1 ELSE 0 END) AS resolved
FROM tickets WHERE created_at >= ? GROUP BY 1
"""
# Far fewer tickets meet a person than do not, so these are counted from the other side.
WITH_A_PERSON = """
SELECT substr(t.created_at, 1, 10) AS day, sum(p.handed_off) AS handed_off, sum(1 - p.handed_off) AS reviewed,
       sum(CASE WHEN t.status = 'resolved' THEN 1 ELSE 0 END) AS resolved
FROM (
    SELECT ticket_id, max(handed_off) AS handed_off FROM (
        SELECT ticket_id, 1 AS handed_off FROM handoffs WHERE opened_at >= ?
        UNION ALL
        SELECT ticket_id, 0 FROM audit JOIN proposals ON proposals.id = audit.proposal_id
        WHERE event IN ('pending', 'manual') AND at >= ?
    ) met GROUP BY ticket_id
) p JOIN tickets t ON t.id = p.ticket_id WHERE t.created_at >= ? GROUP BY 1
"""
REFUNDS = """
SELECT section, currency, count(*) AS refunds, sum(amount) AS amount,
       sum(CASE WHEN automatic_on IS NULL THEN 0 ELSE amount END) AS automatic
FROM actions WHERE status = 'done' AND updated_at >= ? AND name = 'issue_refund' GROUP BY section, currency
"""
# Worded so that the planner reads the small index `audit_waits`, and not the whole audit.
APPROVAL_WAITS = """
SELECT began, (SELECT min(at) FROM audit WHERE proposal_id = asked.proposal_id
               AND event IN ('approved', 'lowered', 'rejected', 'lapsed')) AS ended
FROM (SELECT proposal_id || '' AS proposal_id, min(at) AS began FROM audit
      WHERE event IN ('pending', 'manual') AND event <> 'manual' AND at >= ? GROUP BY 1) asked
"""
HANDOFF_WAITS = """
SELECT opened_at AS began, closed_at AS ended FROM handoffs WHERE status IN ('closed', 'returned') AND opened_at >= ?
"""
UNANSWERED = """
SELECT h.*, (SELECT substr(text, 1, 300) FROM messages WHERE ticket_id = h.ticket_id AND role = 'customer'
             AND at <= h.opened_at ORDER BY seq DESC LIMIT 1) AS text
FROM (SELECT ticket_id, opened_at FROM handoffs WHERE cause = 'unanswered' AND opened_at >= ?
      ORDER BY opened_at DESC LIMIT ?) h ORDER BY opened_at DESC
"""


@dataclass(frozen=True, slots=True)
class Day:
    """The tickets that were opened on one UTC day, as they stand now."""

    tickets: int = 0
    alone: int = 0  # resolved, and never met a person
    reviewed: int = 0  # met a reviewer, or staff who carried an action out
    handed_off: int = 0
    with_model: int = 0
    model_calls: int = 0
    tokens: int = 0

    @property
    def open(self) -> int:
        return self.tickets - self.alone - self.reviewed - self.handed_off


@dataclass(frozen=True, slots=True)
class Refunded:
    section: str
    currency: str
    refunds: int
    amount: int
    automatic: int  # the part that no reviewer saw


class Overview:
    def __init__(self, db: Database, since: date) -> None:
        self._db, self._since = db, since.isoformat()

    def days(self) -> dict[date, Day]:
        met = {row.pop("day"): row for row in self._db.query(WITH_A_PERSON, [self._since] * 3)}
        days = {}
        for counts in self._db.query(DAYS, [self._since]):
            day = counts.pop("day")
            people = met.get(day, {"resolved": 0})
            alone = counts.pop("resolved") - people.pop("resolved")
            days[date.fromisoformat(day)] = Day(alone=alone, **counts, **people)
        return days

    def refunds(self) -> list[Refunded]:
        rows = self._db.query(REFUNDS, [self._since])
        found = [Refunded(row.pop("section"), row.pop("currency"), **row) for row in rows]
        return sorted(found, key=lambda each: (each.currency, -each.amount))

    def approval_waits(self) -> list[float]:
        """Seconds from the request to its verdict or lapse, the shortest first."""
        return self._waits(APPROVAL_WAITS)

    def handoff_waits(self) -> list[float]:
        """Seconds from the hand-off to its end, the shortest first."""
        return self._waits(HANDOFF_WAITS)

    def unanswered(self, limit: int) -> list[Row]:
        """The latest questions that the handbook could not answer."""
        return self._db.query(UNANSWERED, [self._since, limit])

    def _waits(self, sql: str) -> list[float]:
        spans = self._db.query(sql, [self._since])
        read = datetime.fromisoformat
        return sorted((read(span["ended"]) - read(span["began"])).total_seconds() for span in spans if span["ended"])
