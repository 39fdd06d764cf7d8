"""Tickets and their whole transcripts. The graph's state keeps only a window of the latest messages."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from tillkeeper.domain.errors import Conflict, NotFound
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database, Row, to_json

Role = Literal["customer", "desk", "staff"]


@dataclass(frozen=True, slots=True)
class Ticket:
    id: str
    customer_id: str | None
    status: str
    question: dict[str, Any] | None
    created_at: str
    updated_at: str
    busy: bool  # a call began and has not finished
    model_calls: int
    tokens: int
    microseconds: int
    busy_after: int = 0  # the place of the last message before that call


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    role: Role
    text: str
    at: str
    detail: dict[
        str, Any
    ]  # a customer's: requester, quote_id, before_quote; the desk's: citations, silent; staff's: staff
    answered: bool


class Tickets:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def find(self, ticket_id: str) -> Ticket | None:
        row = self._db.one("SELECT * FROM tickets WHERE id = ?", [ticket_id])
        return _ticket(row) if row else None

    def get(self, ticket_id: str) -> Ticket:
        if ticket := self.find(ticket_id):
            return ticket
        raise NotFound(f'there is no ticket "{ticket_id}": a ticket starts with a customer\'s message')

    def of_customer(self, customer_id: str) -> list[Ticket]:
        sql = "SELECT * FROM tickets WHERE customer_id = ? ORDER BY created_at, id"
        return [_ticket(row) for row in self._db.query(sql, [customer_id])]

    def open(self, ticket_id: str, customer_id: str | None) -> Ticket:
        """The ticket, made if it is new. It belongs to its first customer for good."""
        if (ticket := self.find(ticket_id)) is None:
            now = stamp(self._clock())
            self._db.insert(
                "tickets", {"id": ticket_id, "customer_id": customer_id, "created_at": now, "updated_at": now}
            )
            ticket = self.get(ticket_id)
        check_owner(ticket, customer_id)
        return ticket

    def busy(self) -> list[str]:
        return [row["id"] for row in self._db.query("SELECT id FROM tickets WHERE busy = 1")]

    def begin(self, ticket_id: str) -> None:
        last = "SELECT coalesce(max(seq), 0) FROM messages WHERE ticket_id = ?"
        sql = f"UPDATE tickets SET busy = 1, busy_after = ({last}) WHERE id = ? AND busy = 0"
        self._db.execute(sql, [ticket_id, ticket_id])

    def finish(self, ticket_id: str, seconds: float) -> None:
        sql = "UPDATE tickets SET busy = 0, microseconds = microseconds + ? WHERE id = ?"
        self._db.execute(sql, [round(seconds * 1e6), ticket_id])

    def add_usage(self, ticket_id: str, model_calls: int, tokens: int) -> None:
        sql = "UPDATE tickets SET model_calls = model_calls + ?, tokens = tokens + ? WHERE id = ?"
        self._db.execute(sql, [model_calls, tokens, ticket_id])

    def set_status(self, ticket_id: str, status: str, question: object) -> None:
        sql = "UPDATE tickets SET status = ?, question = ?, updated_at = ? WHERE id = ?"
        self._db.execute(sql, [status, to_json(question) if question else None, stamp(self._clock()), ticket_id])

    def add_message(self, ticket_id: str, message_id: str, role: Role, text: str, **detail: Any) -> bool:
        """Returns False, and changes nothing, if the ticket has a message with this id."""
        row = {"ticket_id": ticket_id, "id": message_id, "role": role, "text": text, "at": stamp(self._clock())}
        kept = {name: value for name, value in detail.items() if value}
        return self._db.insert("messages", row | {"detail": to_json(kept), "answered": int(role != "customer")})

    def put_in_line(self, ticket_id: str, message_id: str) -> None:
        """The message waits for its worker. Until `call_up`, neither `tick` nor a call on its ticket answers it."""
        self._db.execute("UPDATE messages SET answered = -1 WHERE ticket_id = ? AND id = ?", [ticket_id, message_id])

    def call_up(self, ticket_id: str, message_id: str) -> bool:
        """Returns whether that message was waiting in line."""
        sql = "UPDATE messages SET answered = 0 WHERE ticket_id = ? AND id = ? AND answered = -1"
        with self._db.transaction(lock=ticket_id):
            if waiting := self._db.execute(sql, [ticket_id, message_id]) == 1:
                self.begin(ticket_id)
        return waiting

    def mark_answered(self, ticket_id: str, message_id: str) -> bool:
        """Returns whether that message was waiting for an answer."""
        sql = "UPDATE messages SET answered = 1 WHERE ticket_id = ? AND id = ? AND answered = 0"
        return self._db.execute(sql, [ticket_id, message_id]) == 1

    def message(self, ticket_id: str, message_id: str) -> Message | None:
        row = self._db.one("SELECT * FROM messages WHERE ticket_id = ? AND id = ?", [ticket_id, message_id])
        return _message(row) if row else None

    def messages(self, ticket_id: str, last: int = 2**31 - 1) -> list[Message]:
        rows = self._db.query("SELECT * FROM messages WHERE ticket_id = ? ORDER BY seq DESC LIMIT ?", [ticket_id, last])
        return [_message(row) for row in reversed(rows)]

    def unreturned(self, ticket_id: str) -> list[Message]:
        """The replies that no call has returned: the one that wrote them is still running, or it died."""
        sql = """SELECT m.* FROM tickets t JOIN messages m ON m.ticket_id = t.id AND m.seq > t.busy_after
                 WHERE t.id = ? AND t.busy = 1 AND m.role = 'desk' ORDER BY m.seq"""
        return [_message(row) for row in self._db.query(sql, [ticket_id])]

    def has_replied(self, ticket_id: str, turn_id: str) -> bool:
        """If so, the turn is over, and a step of it that runs again is a replay."""
        return self.message(ticket_id, f"re:{turn_id}") is not None

    def unanswered(self, ticket_id: str) -> list[Message]:
        sql = "SELECT * FROM messages WHERE ticket_id = ? AND answered = 0 ORDER BY seq"
        return [_message(row) for row in self._db.query(sql, [ticket_id])]


def check_owner(ticket: Ticket, customer_id: str | None) -> None:
    if ticket.customer_id != customer_id:
        raise Conflict(f'ticket "{ticket.id}" belongs to another customer: use a new thread_id for this one')


def _ticket(row: Row) -> Ticket:
    parsed: Row = {"busy": bool(row["busy"]), "question": json.loads(row["question"] or "null")}
    return Ticket(**row | parsed)


def _message(row: Row) -> Message:
    return Message(row["id"], row["role"], row["text"], row["at"], json.loads(row["detail"]), row["answered"] == 1)
