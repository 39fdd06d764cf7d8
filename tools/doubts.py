"""Reasons to doubt that a charge is the one whose refund a message asks for."""

from collections.abc import Sequence

from tillkeeper.domain.records import Account, Charge
from tillkeeper.domain.understanding import LATEST, Mentions
from tillkeeper.tools.lookups import Records
from tillkeeper.tools.matching import charges_of, near_dates, of_amounts, on_plans


def without_spared(mentions: Mentions) -> Mentions:
    def wanted(values: list[str]) -> list[str]:
        return [value for value in values if value not in mentions.get("spared", ())]

    ids, amounts, dates = wanted(mentions["ids"]), wanted(mentions["amounts"]), wanted(mentions["dates"])
    return Mentions(ids=ids, amounts=amounts, dates=dates, plans=mentions["plans"])


def is_spared(records: Records, charge: Charge, mentions: Mentions) -> bool:
    """Whether the message rules the charge out, and nothing that it asks for points at it."""
    wanted, spared = without_spared(mentions), mentions.get("spared", [])
    if of_amounts([charge], wanted["amounts"]) or near_dates([charge], wanted["dates"]):
        return False
    named = [record for reference in mentions["ids"] if reference in spared for record in records.find(reference)]
    return bool(
        LATEST in spared
        or charge in charges_of(records.account, named)
        or of_amounts([charge], mentions["amounts"])
        or near_dates([charge], mentions["dates"])
    )


def contradicts(account: Account, charge: Charge, mentions: Mentions) -> bool:
    """Whether every amount named is another, every date is far off, or no subscription is on a plan named."""
    return bool(
        (mentions["amounts"] and not of_amounts([charge], mentions["amounts"]))
        or (mentions["dates"] and not near_dates([charge], mentions["dates"]))
        or (mentions["plans"] and not on_plans(account, account.subscriptions, mentions["plans"]))
    )


def could_be_another(account: Account, chosen: Sequence[Charge], mentions: Mentions) -> bool:
    """Whether the message speaks of more than one bill. It may ask for the refund of only one."""
    bills = {charge.invoice_id or charge.id for charge in chosen}
    each = [of_amounts(account.charges, [amount]) for amount in mentions["amounts"]]
    each += [near_dates(account.charges, [date]) for date in mentions["dates"]]
    return len(bills) > 1 or any(fit and bills.isdisjoint(c.invoice_id or c.id for c in fit) for fit in each)
