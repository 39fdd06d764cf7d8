"""An export carries no date, so an old one is known by its rows: they show what a change replaced."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from tillkeeper.domain.records import ENDED
from tillkeeper.stores.database import Database
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.writing import select


@dataclass(frozen=True)
class Change:
    name: str
    at: str
    previous: Record


def changes_to(db: Database, ids: Iterable[str]) -> dict[str, list[Change]]:
    changes = defaultdict(list)
    for row in select(db, "record_changes", "record_id", ids):
        changes[row["record_id"]].append(Change(row["name"], row["changed_at"], json.loads(row["previous"])))
    return changes


def newest_subscription(row: Record, given: Record, stored: Record, changes: list[Change], *, stripe: bool) -> Record:
    """`row`, but for whatever in it would undo a later change. `given` is the part of it that was imported."""
    ended, was_ended = row["status"] in ENDED, stored["status"] in ENDED
    earlier_period = "" < row["period_start"] < row["period_end"] <= stored["period_start"]
    if earlier_period or (stripe and was_ended and not ended):  # Stripe never revives a subscription
        return stored
    dated_by = ("period_start", "canceled_at", "ended_at") if ended else ("period_start", "canceled_at")
    keep: list[str] = []
    for change in changes:
        if any(given.get(column, "") > max(change.at, change.previous[column]) for column in dated_by):
            continue  # the row tells of something that happened after this change
        if change.name == "cancel_subscription" and not ended:
            if was_ended:
                keep += ["status", "ended_at", "canceled_at", "cancel_at_period_end"]
            elif row["cancel_at_period_end"] != "true":
                keep += ["canceled_at", "cancel_at_period_end"]
        if change.name == "change_plan" and row["plan_id"] in ("", change.previous["plan_id"]):
            if row["plan_id"] != stored["plan_id"]:
                keep += ["plan_id", "unit_amount", "next_plan_id"]
            elif row["next_plan_id"] in ("", change.previous["next_plan_id"]):
                keep += ["next_plan_id"]
        if change.name == "change_plan" and _shows_old_price(row, stored, change.previous):
            keep += ["unit_amount"]
    return row | {column: stored[column] for column in keep}


def _shows_old_price(row: Record, stored: Record, previous: Record) -> bool:
    """An export without the plan's column still has the old plan's price."""
    moved = row["plan_id"] == stored["plan_id"] != previous["plan_id"]
    return moved and Decimal(row["unit_amount"] or 0) == Decimal(previous["unit_amount"] or 0)


def newest_customer(row: Record, stored: Record, changes: list[Change], billed_at: str) -> Record:
    """`row`, but not a balance from before a credit, unless an invoice that came with it may have used the credit."""
    before = {Decimal(c.previous["balance"] or 0) for c in changes if c.name == "credit_account" and c.at >= billed_at}
    undoes = before and (not row["balance"] or Decimal(row["balance"]) in before)
    return row | {"balance": stored["balance"]} if undoes else row
