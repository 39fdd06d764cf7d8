"""The ledger's decisions in order, each with what came of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from tillkeeper.domain.decisions import Finding, Review
from tillkeeper.domain.proposals import Status
from tillkeeper.stores.database import Database, Row, marks
from tillkeeper.stores.ledger import ACTION, DECISION, REVIEW

PAGE = 500
Target = tuple[str, str | None]  # an action's name, and its charge


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    ticket_id: str
    customer_id: str
    day: date
    kind: str
    findings: Sequence[Finding]  # with the facts on which the gate last checked them
    status: Status
    review: Review | None
    cut_to: Mapping[Target, int]  # what a reviewer lowered an amount to, or 0 for an action that failed


def cases(db: Database, since: date | None = None) -> Iterator[Case]:
    sql = f"""SELECT d.*, p.status, p.review FROM decisions d JOIN proposals p ON p.id = d.id
              WHERE d.seq > ? AND d.decided_at >= ? ORDER BY d.seq LIMIT {PAGE}"""
    last = 0
    while rows := db.query(sql, [last, since.isoformat() if since else ""]):
        last, acted = rows[-1]["seq"], [row["id"] for row in rows if row["outcome"] == "act"] or [""]
        rechecked, cuts = _rechecked(db, acted), _cuts(db, acted)
        for row in rows:
            yield _case(row, rechecked.get(row["id"]), cuts.get(row["id"], {}))


def _rechecked(db: Database, ids: Sequence[str]) -> dict[str, str]:
    sql = f"SELECT proposal_id, detail FROM audit WHERE proposal_id IN ({marks(ids)}) AND event = 'rechecked'"
    return {row["proposal_id"]: row["detail"] for row in db.query(f"{sql} ORDER BY seq", ids)}  # the last wins


def _cuts(db: Database, ids: Sequence[str]) -> dict[str, dict[Target, int]]:
    sql = f"""SELECT proposal_id, status, body FROM actions
              WHERE proposal_id IN ({marks(ids)}) AND (flagged = 1 OR status || '' IN ('failed', 'released'))"""
    cuts: dict[str, dict[Target, int]] = {}
    for row in db.query(sql, ids):
        action, lost = ACTION.validate_json(row["body"]), row["status"] in ("failed", "released")
        cuts.setdefault(row["proposal_id"], {})[action.name, action.charge_id] = 0 if lost else action.amount or 0
    return cuts


def _case(row: Row, rechecked: str | None, cut_to: Mapping[Target, int]) -> Case:
    findings = DECISION.validate_json(row["body"]).findings
    if rechecked and len(fresh := json.loads(rechecked).get("facts", ())) == len(findings):
        findings = [replace(finding, facts=facts) for finding, facts in zip(findings, fresh, strict=True)]
    review = REVIEW.validate_json(row["review"]) if row["review"] else None
    day = date.fromisoformat(row["decided_at"][:10])
    return Case(
        row["id"], row["ticket_id"], row["customer_id"], day, row["kind"], findings, row["status"], review, cut_to
    )
