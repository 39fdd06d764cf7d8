"""One refund can be heard of three times: when the desk makes it, in its charge's refunded total, and by its own id.

The part of a total that no known refund explains is stored as one refund, the *rest*, which shrinks as ids arrive.
`counted_at` marks the rest and the refunds that a total included, so their sum is the highest total heard so far.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tillkeeper.domain.money import to_major, to_minor
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.writing import BLANK

STAFF_DELAY = timedelta(days=7)  # between a refund at the provider and its being marked done at the desk
ROUNDING = timedelta(minutes=1)  # exports drop the seconds


def rest_id(charge_id: str) -> str:
    return f"refunded_{charge_id}"


@dataclass
class ChargeRefunds:
    """The refunds of one charge, changed in memory."""

    charge: Record
    rows: dict[str, Record]
    own: set[str]  # made by the desk, and not yet seen under the provider's id

    def add(self, new: list[Record]) -> dict[str, str]:
        """Take refunds with new ids. Returns the desk's ids that they replace, each with its replacement."""
        replaced: dict[str, str] = {}
        rest = self.rows.get(rest_id(self.charge["id"]))
        known = [self.rows[own] for own in sorted(self.own)] + ([rest] if rest else [])
        pairs = [(row, other) for row in new for other in known]
        # The nearest in time first. But when a total included the desk's refund, the rest's date may be that refund's.
        for row, other in sorted(pairs, key=lambda p: (p[1] is rest or not p[1]["counted_at"], _apart(*p))):
            if row["id"] in self.rows or other["id"] not in self.rows:
                continue
            if other is rest and self._within_rest(row, rest):
                self.rows[row["id"]] = row | {"counted_at": rest["counted_at"]}
                self._set_rest(_minor(rest) - _minor(row))
            elif other is not rest and self._same(row, other):
                # The desk's reason stays: rules count by it, and a provider offers fewer to choose from.
                given = {column: value for column, value in row.items() if value and column != "reason"}
                self.rows[row["id"]] = self.rows.pop(other["id"]) | given | {"reason": other["reason"] or row["reason"]}
                replaced[other["id"]] = row["id"]
        self.rows |= {row["id"]: row for row in new if row["id"] not in self.rows}
        return replaced

    def hear_total(self, total: int, refunded_at: str, now: str) -> None:
        """Take the provider's word that `total` had been refunded, the last of it at `refunded_at` if that is known."""
        rest = self.rows.get(rest_id(self.charge["id"]))
        live = [row for row in self.rows.values() if row["status"] != "failed" and row is not rest]
        before = _minor(rest) if rest else 0
        news = total - before - sum(_minor(row) for row in live if row["counted_at"])
        if news <= 0:
            return
        for row in sorted(live, key=lambda row: (row["id"] in self.own, row["created_at"], row["id"])):
            slack = STAFF_DELAY if row["id"] in self.own else ROUNDING
            later = _after(row["created_at"], refunded_at, slack) and self._has_room(news)
            if not row["counted_at"] and _minor(row) <= news and not later:
                row["counted_at"] = now
                news -= _minor(row)
        if news:
            self._set_rest(before + news, created_at=refunded_at, counted_at=now)

    @property
    def has_total(self) -> bool:
        return any(row["counted_at"] or row["id"] == rest_id(self.charge["id"]) for row in self.rows.values())

    def _same(self, row: Record, own: Record) -> bool:
        if _minor(row) != _minor(own) or row["status"] == "failed":
            return False
        return _apart(row, own) <= STAFF_DELAY or not self._has_room(_minor(row))

    def _within_rest(self, row: Record, rest: Record) -> bool:
        if row["status"] == "failed" or _minor(row) > _minor(rest):
            return False
        later = _after(row["created_at"], rest["created_at"] or rest["counted_at"], ROUNDING)
        return not later or not self._has_room(_minor(row))

    def _has_room(self, amount: int) -> bool:
        """Whether the charge could really have been refunded by this much more."""
        counted = sum(_minor(row) for row in self.rows.values() if row["status"] != "failed")
        return counted + amount <= _minor(self.charge)

    def _set_rest(self, amount: int, **changes: str) -> None:
        charge, name = self.charge, rest_id(self.charge["id"])
        rest = self.rows.pop(name, None) or BLANK["refunds"] | {"id": name, "status": "succeeded"}
        if amount:
            rest.update(changes, charge_id=charge["id"], customer_id=charge["customer_id"], currency=charge["currency"])
            rest["amount"] = to_major(amount, charge["currency"])
            self.rows[name] = rest


def _minor(row: Record) -> int:
    return to_minor(row["amount"], row["currency"])


def _apart(one: Record, other: Record) -> timedelta:
    """With a date missing, as far apart as the same refund can be."""
    if not (one["created_at"] and other["created_at"]):
        return STAFF_DELAY
    return abs(datetime.fromisoformat(one["created_at"]) - datetime.fromisoformat(other["created_at"]))


def _after(time: str, limit: str, slack: timedelta) -> bool:
    if limit.endswith("T00:00:00+00:00"):  # a bare date
        slack += timedelta(days=1)
    return bool(time and limit) and datetime.fromisoformat(time) > datetime.fromisoformat(limit) + slack
