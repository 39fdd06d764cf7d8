"""The ledger: decisions, proposals and actions. It, not a checkpoint, is the truth about money."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.decisions import Decision, Review
from tillkeeper.domain.errors import Conflict
from tillkeeper.domain.proposals import OPEN, Entry, EntryStatus, Proposal, Status
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database, Params, Row, marks, to_json

DECISION, ACTION, RECEIPT, REVIEW = (
    TypeAdapter(Decision),
    TypeAdapter(Action),
    TypeAdapter(Receipt),
    TypeAdapter(Review),
)
HOLDING = ("reserved", "sent", "manual")
UNFINISHED = f"p.ticket_id = ? AND (told < version OR status || '' IN ({marks(OPEN)}))"


@dataclass(frozen=True, slots=True)
class Standing:
    id: str
    status: Status
    news: bool  # the customer has not heard of this state


@dataclass(frozen=True, slots=True)
class Past:
    """An action of this customer's that holds its subject, was done, or was turned down by a reviewer."""

    proposal_id: str
    subject: str
    section: str
    status: str
    flagged: bool
    action: Action


class Ledger:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def get(self, proposal_id: str) -> Proposal | None:
        return next(iter(self._select("p.id = ?", [proposal_id])), None)

    def quoted(self, quote_id: str) -> Proposal | None:
        return self.get(quote_id.partition(".")[0])

    def of_ticket(self, ticket_id: str) -> list[Proposal]:
        return self._select("p.ticket_id = ?", [ticket_id])

    def latest(
        self, column: Literal["ticket_id", "customer_id"], value: str, kinds: Sequence[str] = ()
    ) -> list[Proposal]:
        """The last ten of a ticket or a customer, the newest first."""
        where = f"p.{column} = ?" + f" AND d.kind IN ({marks(kinds)})" * bool(kinds)
        return self._select(where, [value, *kinds], " DESC LIMIT 10")

    def unfinished(self, ticket_id: str) -> list[Proposal]:
        """The ticket's proposals that are open, or whose latest state the customer has not heard of."""
        return self._select(UNFINISHED, [ticket_id, *OPEN])

    def standings(self, ticket_id: str) -> list[Standing]:
        """Of those proposals, only where each stands."""
        sql = f"SELECT id, status, told, version FROM proposals p WHERE {UNFINISHED} ORDER BY id"
        rows = self._db.query(sql, [ticket_id, *OPEN])
        return [Standing(row["id"], row["status"], row["told"] < row["version"]) for row in rows]

    def with_status(self, status: Status, limit: int | None = None, offset: int = 0) -> list[Proposal]:
        return self._select("status = ?", [status], "" if limit is None else f" LIMIT {limit:d} OFFSET {offset:d}")

    def count(self, status: Status) -> int:
        return int(self._db.query("SELECT count(*) AS n FROM proposals WHERE status = ?", [status])[0]["n"])

    def due_tickets(self) -> list[str]:
        sql = """SELECT ticket_id FROM proposals WHERE status IN ('ready', 'approved', 'running', 'unknown')
                 UNION SELECT ticket_id FROM proposals WHERE status IN ('pending', 'lowered') AND expires_at <= ?
                 UNION SELECT ticket_id FROM proposals WHERE told < version"""
        return [row["ticket_id"] for row in self._db.query(sql, [self._now()])]

    def past(self, customer_id: str) -> list[Past]:
        sql = "SELECT * FROM actions WHERE customer_id = ? AND (flagged = 1 OR status NOT IN ('failed', 'released'))"
        return [
            Past(row["proposal_id"], row["subject"], row["section"], row["status"], bool(row["flagged"]), _action(row))
            for row in self._db.query(sql, [customer_id])
        ]

    def refunded_automatically(self, day: str, currency: str) -> int:
        sql = """SELECT coalesce(sum(amount), 0) AS total FROM actions
                 WHERE automatic_on = ? AND currency = ? AND status NOT IN ('failed', 'released')"""
        return int(self._db.query(sql, [day, currency])[0]["total"])

    def claim_refunds_to_check(self, done_since: str, checked_before: str, limit: int) -> list[tuple[str, Action]]:
        """Finished refunds that may yet fail, with their proposals' ids. Each is handed out once an interval."""
        sql = """SELECT * FROM actions WHERE status = 'done' AND name = 'issue_refund' AND checked_at <= ?
                 ORDER BY checked_at LIMIT ?"""
        if rows := self._db.query(sql, [checked_before, limit]):
            # One that was done before `done_since` is checked for the last time.
            checked = [[self._now() if row["updated_at"] >= done_since else None, row["id"]] for row in rows]
            self._db.execute_many("UPDATE actions SET checked_at = ? WHERE id = ?", checked)
        return [(row["proposal_id"], _action(row)) for row in rows]

    def add(
        self, proposal_id: str, ticket_id: str, decision: Decision, status: Status, wordings: Mapping[str, str]
    ) -> Proposal:
        """Record a decision. If one with this id is there already, that one stands."""
        request, now = decision.request, self._now()
        ids = {"id": proposal_id, "ticket_id": ticket_id, "customer_id": request.customer_id}
        body = DECISION.dump_json(decision, exclude_defaults=True).decode()
        with self._db.transaction(lock=proposal_id):
            row = ids | {"decided_at": now, "kind": request.kind, "outcome": decision.outcome, "body": body}
            if not self._db.insert("decisions", row):
                return self._select("p.id = ?", [proposal_id])[0]
            self._db.insert("proposals", ids | {"status": status})
            self.keep_wordings(wordings)
            self.audit(proposal_id, "decided", request.by, status=status)
        return Proposal(proposal_id, ticket_id, decision, status, now)

    def keep_wordings(self, wordings: Mapping[str, str]) -> None:
        for digest, wording in sorted(wordings.items()):  # in one order, or two first uses could deadlock
            self._db.insert("wordings", {"digest": digest, "wording": wording})

    def wording(self, digest: str) -> str:
        return str(self._db.query("SELECT wording FROM wordings WHERE digest = ?", [digest])[0]["wording"])

    def move(self, proposal: Proposal, status: Status, actor: str = "desk", **changes: Any) -> Proposal:
        """Compare and set. Closing a proposal releases whatever it still holds."""
        news = status != proposal.status or status == "bounced"  # each refund that fails is news
        moved = replace(proposal, status=status, version=proposal.version + news, **changes)
        review = moved.review and REVIEW.dump_json(moved.review).decode()
        sql = """UPDATE proposals SET status = ?, version = ?, review = ?, expires_at = ?, approved_by = ?, note = ?
                 WHERE id = ? AND version = ?"""
        values = [status, moved.version, review, moved.expires_at, to_json(moved.approved_by), moved.note]
        with self._db.transaction(lock=proposal.id):
            if not self._db.execute(sql, [*values, proposal.id, proposal.version]):
                raise Conflict(f"proposal {proposal.id} was changed by somebody else: look at it again")
            detail: dict[str, Any] = {"note": moved.note} if "note" in changes else {}
            if "review" in changes and review:
                detail["review"] = json.loads(review)
            self.audit(proposal.id, status, actor, **detail)
            for entry in moved.entries:
                if status not in OPEN and entry.status in HOLDING:
                    moved = self.update(moved, entry, "released")
        return moved

    def reserve(self, proposal: Proposal, subjects: Sequence[str], automatic_on: str | None) -> Proposal:
        """Claim each action's subject. The unique index refuses a second open claim, whoever makes it."""
        now, entries = self._now(), []
        sections = [(a, f.rule.section if f.rule else "") for f in proposal.decision.findings for a in f.actions]
        for position, (decided, subject) in enumerate(zip(proposal.decision.actions, subjects, strict=True)):
            action = replace(decided, id=f"{proposal.id}-{position}")
            row = {
                "id": action.id,
                "proposal_id": proposal.id,
                "position": position,
                "customer_id": action.customer_id,
                "name": action.name,
                "subject": subject,
                "section": next(section for planned, section in sections if planned == decided),
                "amount": action.amount,
                "currency": action.currency,
                "body": ACTION.dump_json(action, exclude_defaults=True).decode(),
                "status": "reserved",
                "updated_at": now,
                "automatic_on": automatic_on if action.name == "issue_refund" else None,
            }
            if not self._db.insert("actions", row):
                raise Conflict(f"another action on {subject} is under way")
            entries.append(Entry(action, "reserved", now))
        return replace(proposal, entries=entries)

    def update(
        self, proposal: Proposal, entry: Entry, status: EntryStatus, receipt: Receipt | None = None, actor: str = "desk"
    ) -> Proposal:
        """Store an entry's new state, and its action as given. Call it inside a transaction."""
        action = entry.action
        new = Entry(action, status, self._now(), entry.attempts + (status == "sent"), receipt or entry.receipt)
        stored = new.receipt and RECEIPT.dump_json(new.receipt).decode()
        body = ACTION.dump_json(action, exclude_defaults=True).decode()
        sql = """UPDATE actions SET status = ?, updated_at = ?, attempts = ?, receipt = ?, amount = ?, body = ?
                 WHERE id = ?"""
        self._db.execute(sql, [status, new.updated_at, new.attempts, stored, action.amount, body, action.id])
        detail = {"receipt": json.loads(stored)} if stored else {}
        self.audit(
            proposal.id, f"action_{status}", actor, action_id=action.id, name=action.name, args=action.args, **detail
        )
        return replace(proposal, entries=[new if e.action.id == action.id else e for e in proposal.entries])

    def flag(self, action: Action) -> None:
        self._db.execute("UPDATE actions SET flagged = 1 WHERE id = ?", [action.id])

    def mark_told(self, proposal_id: str, version: int) -> None:
        self._db.execute("UPDATE proposals SET told = ? WHERE id = ? AND told < ?", [version, proposal_id, version])

    def audit(self, proposal_id: str, event: str, actor: str, **detail: Any) -> None:
        row = {"at": self._now(), "proposal_id": proposal_id, "event": event, "actor": actor, "detail": to_json(detail)}
        self._db.insert("audit", row)

    def _now(self) -> str:
        return stamp(self._clock())

    def _select(self, where: str, params: Params, page: str = "") -> list[Proposal]:
        tail = f"FROM proposals p JOIN decisions d ON d.id = p.id WHERE {where} ORDER BY d.seq{page}"
        rows = self._db.query(f"SELECT p.*, d.body, d.decided_at {tail}", params)
        entries: dict[str, list[Entry]] = {row["id"]: [] for row in rows}
        ids = [row["id"] for row in rows if row["status"] not in ("quoted", "ready")]
        for start in range(0, len(ids), 500):
            some = ids[start : start + 500]
            sql = f"SELECT * FROM actions WHERE proposal_id IN ({marks(some)}) ORDER BY position"
            for row in self._db.query(sql, some):
                receipt = RECEIPT.validate_json(row["receipt"]) if row["receipt"] else None
                entry = Entry(_action(row), row["status"], row["updated_at"], row["attempts"], receipt)
                entries[row["proposal_id"]].append(entry)
        return [_proposal(row, entries[row["id"]]) for row in rows]


def _action(row: Row) -> Action:
    return ACTION.validate_json(row["body"])


def _proposal(row: Row, entries: list[Entry]) -> Proposal:
    return Proposal(
        id=row["id"],
        ticket_id=row["ticket_id"],
        decision=DECISION.validate_json(row["body"]),
        status=row["status"],
        created_at=row["decided_at"],
        version=row["version"],
        told=row["told"],
        entries=entries,
        review=REVIEW.validate_json(row["review"]) if row["review"] else None,
        expires_at=row["expires_at"],
        approved_by=json.loads(row["approved_by"]),
        note=row["note"],
    )
