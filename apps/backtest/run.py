"""Decide every recorded case again, and keep the differences."""

from collections import Counter
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from tillkeeper.apps.backtest.draft import as_it_stands, coming_start
from tillkeeper.apps.backtest.history import Case, cases
from tillkeeper.apps.backtest.purse import Line, Purse
from tillkeeper.apps.backtest.report import Backtest, Flip, MoneyLine
from tillkeeper.apps.backtest.rulings import Ruling, decide_again, difference, recorded, unrecorded
from tillkeeper.domain.errors import InvalidInput, PolicyError
from tillkeeper.domain.facts import shown
from tillkeeper.domain.requests import EXCEPTION
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.domain.time import day
from tillkeeper.handbook import read_handbook

if TYPE_CHECKING:
    from tillkeeper.desk import Desk


def backtest(
    desk: "Desk", draft: str | PathLike[str], *, since: date | None = None, as_of: date | None = None
) -> Backtest:
    """`draft` is a whole policies folder. With `as_of`, its rules of that day judge every decision."""
    report, present = Backtest(), desk.policy.rulebook
    rulebook, today = _rulebooks(desk, Path(draft), as_of, report.notes)
    real, drafted = Purse(), Purse()
    for case in cases(desk.db, since):
        if cause := _left_out(case):
            report.left_out[cause] += 1
            continue
        before, after = recorded(case, present), decide_again(case, rulebook, present)
        change = difference(before, after)
        if change and (fact := unrecorded(after, rulebook)):
            report.cannot_tell[fact] += 1
            after, change = before, None
        else:
            report.decided += 1
        money = drafted.pay(case, after, real)
        money.subtract(real.pay(case, before))
        if change or money.total():
            also_today = bool(change) and not difference(decide_again(case, today, present), after)
            report.flips.append(_flip(case, before, after, change, also_today, money, rulebook))
    lines = sorted(real.totals.keys() | drafted.totals.keys())
    report.money = [MoneyLine(*line, real.totals[line], drafted.totals[line]) for line in lines]
    return report


def _rulebooks(desk: "Desk", folder: Path, as_of: date | None, notes: list[str]) -> tuple[Rulebook, Rulebook]:
    """The draft, and the present policy read in the same way."""
    present, own_actions, today = desk.policy.rulebook, desk.policy.own_actions, day(desk.clock())
    handbook = read_handbook(folder)
    draft = Rulebook(handbook, own_actions)
    if draft.problems:
        raise PolicyError("\n".join(draft.problems))
    if not draft.rules:
        raise InvalidInput(f"{folder} holds no rules: copy the workspace's whole policies folder, and edit the copy")
    if gone := {rule.document.name for rule in present.rules} - {document.name for document in handbook.documents}:
        notes.append(f"The draft lacks {', '.join(sorted(gone))}, so their rules count as removed.")
    if any(rule.all_charges for rule in draft.rules):
        notes.append('Charges that were not weighed at the time are not counted, so "all_charges" may cost more.')
    if not (as_of := as_of or coming_start(handbook, present, today)):
        return draft, present
    notes.append(f"Every decision is judged by the draft as it stands on {as_of}.")
    now = Rulebook(as_it_stands(present.handbook, today), own_actions)
    return Rulebook(as_it_stands(handbook, as_of), own_actions), now


def _left_out(case: Case) -> str | None:
    if case.kind == EXCEPTION:
        return "exceptions to the rules"
    if case.status == "superseded":
        return "superseded by a later decision"
    return "with nothing left to do" if case.findings[0].outcome == "moot" else None


def _flip(
    case: Case,
    before: Ruling,
    after: Ruling,
    change: str | None,
    also_today: bool,
    money: Counter[Line],
    draft: Rulebook,
) -> Flip:
    facts = after.lead.facts
    return Flip(
        date=case.day,
        ticket=case.ticket_id,
        decision=case.id,
        customer=case.customer_id,
        request=case.kind,
        record=facts.get("charge.id" if "charge" in case.kind or "refund" in case.kind else "subscription.id", ""),
        change=change or "paid earlier",
        before=str(before),
        rule_before=before.rule,
        after=str(after),
        rule_after=after.rule,
        why=_why(before, after, change, draft),
        came_to=case.status,
        also_today=also_today,
        money={line: amount for line, amount in money.items() if amount},
    )


def _why(before: Ruling, after: Ruling, change: str | None, draft: Rulebook) -> str:
    if change is None:
        return "Under the draft, an earlier decision would have paid this already."
    if "approv" in change:
        review = after.review or before.review
        return ("" if after.review else "No longer: ") + " ".join(review.reasons[: len(review.rules)] if review else ())
    lead = after.lead
    sections = {before.rule, after.rule}
    rules = (rule for rule in draft.for_request(lead.facts["request.kind"]) if rule.section.id in sections)
    names = sorted({name for rule in rules for each in rule.expressions for name in each.facts} & lead.facts.keys())
    priced = "request.currency" in lead.facts
    types = draft.language.facts
    told = [f"{name} is {shown(name, lead.facts, types)}" for name in names if priced or types[name] != "money"]
    grounds = "; ".join(filter(None, [lead.rule.place if lead.rule else "", ", ".join(told)]))
    return f"{lead.reason} ({grounds})" if grounds else lead.reason
