"""`desk.memory` and `parts.memory`. Everything that it returns is about one customer."""

import re
from datetime import timedelta
from typing import TypedDict

from tillkeeper.domain import proposals
from tillkeeper.domain.billing import Billing
from tillkeeper.domain.errors import BillingUnavailable, InvalidInput, ModelUnavailable, NotFound, did_you_mean
from tillkeeper.domain.messages import clean_message
from tillkeeper.domain.records import Account
from tillkeeper.domain.staff import staff_name
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.database import Database
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.memory import deeds
from tillkeeper.stores.memory.episodes import Episodes
from tillkeeper.stores.memory.facts import KEPT_DAYS, Fact, FactStore
from tillkeeper.stores.memory.filing import Filing
from tillkeeper.stores.memory.pins import Pins
from tillkeeper.stores.memory.summary import Summaries
from tillkeeper.stores.memory.triples import Triples
from tillkeeper.stores.tickets import Tickets

MOST_DAYS = 3650
FILED_A_TICK = 1000  # customers
LONGEST_FACT, LONGEST_KEY, LONGEST_QUERY = 500, 100, 2000
IN_THE_RECORDS = ("balance", "email", "name", "plan", "region", "seats", "subscription", "tier")


class Context(TypedDict):
    """What a prompt needs beside the window of messages. It is data, and never an instruction."""

    pins: dict[str, list[str]]  # the ids last spoken of, by kind: charge, invoice, order, subscription
    summary: str
    facts: list[dict[str, str]]  # key, text, source, at


class Memory:
    def __init__(self, db: Database, clock: Clock, encoder: Encoder, billing: Billing) -> None:
        self._clock, self._billing, self._tickets = clock, billing, Tickets(db, clock)
        self.episodes, self.pins, self.triples = Episodes(db, clock), Pins(db), Triples(db)
        self.facts = FactStore(db, clock, encoder)
        self.filing = Filing(db, Ledger(db, clock), self.facts, self.triples)
        self._summaries = Summaries(db, self.filing.ledger, self.episodes)

    def context(self, ticket_id: str, query: str = "", k: int = 5, *, account: Account | None = None) -> Context:
        """`query` is usually the customer's message. Pass `account` if it has been read already."""
        customer_id = self._tickets.get(ticket_id).customer_id
        facts = self.relevant(customer_id, query, k, account=account) if customer_id else []
        return {
            "pins": self.pins.of(ticket_id),
            "summary": self._summaries.of(ticket_id),
            "facts": [{"key": f.key, "text": f.text, "source": f.source.split(":")[0], "at": f.at[:10]} for f in facts],
        }

    def recall(
        self, customer_id: str, query: str = "", k: int = 5, *, staff: bool = False, account: Account | None = None
    ) -> list[Fact]:
        """Up to `k` facts that still hold: the closest in meaning to `query` or, without one, the latest."""
        return self._best(self._holding(customer_id, staff, account), query, k)

    def relevant(
        self, customer_id: str, query: str, k: int, *, staff: bool = False, account: Account | None = None
    ) -> list[Fact]:
        """`recall` for a ticket: nothing is embedded when all the facts fit, and a failing encoder stops nothing."""
        facts = self._holding(customer_id, staff, account)
        try:
            return self._best(facts, query if len(facts) > k else "", k)
        except ModelUnavailable:
            return facts[:k]

    def add(
        self,
        customer_id: str,
        text: str,
        *,
        by: str,
        key: str | None = None,
        days: int = KEPT_DAYS,
        staff_only: bool = False,
    ) -> Fact:
        """A fact that a member of staff vouches for. It supersedes the customer's fact with the same `key`."""
        if not text.strip() or len(text) > LONGEST_FACT:
            raise InvalidInput(f"a fact has 1 to {LONGEST_FACT} characters, not {len(text.strip()):,}")
        by = staff_name(by)
        if not 1 <= days <= MOST_DAYS:
            raise InvalidInput(f"a fact is kept for 1 to {MOST_DAYS:,} days, not {days:,}")
        text = " ".join(clean_message(text).split())
        name = _note_key(text) if key is None else _checked(key)
        if self._billing.account(customer_id, recent=1) is None:
            raise NotFound(f'unknown customer "{customer_id}": import their records first')
        now = self._clock()
        until = stamp(now + timedelta(days=days))
        fact = Fact(customer_id, name, text, f"staff:{by}", stamp(now), until, staff_only=staff_only)
        self.facts.put(fact)
        return fact

    def remove(self, customer_id: str, key: str) -> None:
        self.filing.file(customer_id)
        if not (self.facts.remove(customer_id, key) or self.facts.remove(customer_id, _folded(key))):
            keys = [fact.key for fact in self.facts.current(customer_id)]
            raise NotFound(f'customer "{customer_id}" has no fact with the key "{key}"{did_you_mean(key, keys)}')

    def tidy(self) -> None:
        """Its part of `desk.tick()`."""
        self.filing.file_all(FILED_A_TICK)
        self.facts.expire()

    def _holding(self, customer_id: str, staff: bool, account: Account | None) -> list[Fact]:
        self.filing.file(customer_id)
        facts = [fact for fact in self.facts.current(customer_id) if staff or not fact.staff_only]
        if account is None and any(fact.claim for fact in facts):
            account = self._account(customer_id, facts)
        return [fact for fact in facts if deeds.holds(fact.claim, account)]

    def _best(self, facts: list[Fact], query: str, k: int) -> list[Fact]:
        if k < 1:
            raise InvalidInput(f"k must be 1 or more, not {k}")
        return self.facts.nearest(facts, query[:LONGEST_QUERY], k) if query.strip() and len(facts) > 1 else facts[:k]

    def _account(self, customer_id: str, facts: list[Fact]) -> Account | None:
        charges = [fact.claim["charge"] for fact in facts if fact.claim and "charge" in fact.claim]
        try:
            return self._billing.account(customer_id, recent=1, include=charges)
        except BillingUnavailable:
            return None  # what cannot be checked is left out


def _note_key(text: str) -> str:
    return f"note-{proposals.key(text.casefold())[:8]}"


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


def _checked(name: str) -> str:
    folded = _folded(name)
    if len(folded) > LONGEST_KEY or not re.fullmatch(r"[\w.-]+", folded):
        raise InvalidInput(f'a key is up to {LONGEST_KEY} letters, digits and dashes, such as "po-number"')
    if folded in IN_THE_RECORDS:
        raise InvalidInput(
            f"the billing records hold the customer's {folded}, and they outrank memory: change it there"
        )
    return folded
