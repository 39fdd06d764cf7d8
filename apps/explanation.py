"""Why the rules would, or would not, refund one charge. Nothing is written."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from tillkeeper.domain.decisions import Decision, Finding
from tillkeeper.domain.errors import NotFound
from tillkeeper.domain.expressions import Unknown
from tillkeeper.domain.facts import Facts, shown
from tillkeeper.domain.money import display
from tillkeeper.domain.records import Charge
from tillkeeper.domain.requests import Request
from tillkeeper.domain.rulebook import Rulebook, policy_day
from tillkeeper.domain.rules import Rule
from tillkeeper.domain.time import day, spoken, stamp
from tillkeeper.tools.handoff import describe
from tillkeeper.tools.lookups import read_account

if TYPE_CHECKING:
    from tillkeeper.desk import Desk

VERDICTS = {
    "decline": "Declined",
    "explain": "Nothing is refunded",
    "hand_off": "A person decides",
    "moot": "Nothing to do",
}


def explain(
    desk: "Desk",
    charge_id: str,
    *,
    customer_id: str | None = None,
    kind: str = "refund_request",
    at: datetime | None = None,
    requester: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """Lines for staff: the answer to a request made `at` that time, on today's records, then every rule's part."""
    at, rulebook = at or desk.clock(), desk.policy.rulebook
    account = read_account(desk.billing, customer_id or _owner(desk, charge_id), [charge_id])
    if (charge := account.get(Charge, charge_id)) is None:
        raise NotFound(f'customer "{account.customer.id}" has no charge "{charge_id}": check both ids')
    if day(at) < day(charge.created_at):
        raise NotFound(f"{charge.id} was made on {day(charge.created_at)}: ask about that day or a later one")
    request = Request(kind, account.customer.id, stamp(at), [charge.id], requester=requester or {})
    decision = desk.parts.gate.eligibility.decide(request, account, trial=True)[0]
    finding = decision.findings[0]
    amount = display(charge.amount, charge.currency)
    yield f"{charge.id}: {amount} on {spoken(charge.created_at)}, to {charge.customer_id}."
    yield f"A {kind} on {spoken(at)}:"
    yield from (f"  {line}" for line in _answer(desk, decision))
    weighed = {rule.place: holds for rule, holds in rulebook.weigh(finding.facts)}
    yield ""
    yield f"The rules in force on {spoken(policy_day(finding.facts).isoformat())}, the highest priority first:"
    for rule in rulebook.for_request(kind):
        if rule.place in weighed:
            part = _part(rule, weighed[rule.place], finding)
            yield f"  {part:<9} {rule.section.id}, priority {rule.priority}: {rule.kind} ({rule.place})"
            yield from (f"{'':<12}{line}" for line in _grounds(rule, finding.facts, rulebook))
    if others := {
        f"{r.document.path} (version {r.document.version})"
        for r in rulebook.for_request(kind)
        if r.place not in weighed
    }:
        yield f"Not in force on that day: {', '.join(sorted(others))}."


def _owner(desk: "Desk", charge_id: str) -> str:
    if row := desk.db.one("SELECT customer_id FROM charges WHERE id = ?", [charge_id]):
        return str(row["customer_id"])
    raise NotFound(f'no imported charge is "{charge_id}": check the id, or name its customer with --customer')


def _answer(desk: "Desk", decision: Decision) -> Iterator[str]:
    finding = decision.findings[0]
    if decision.outcome != "act":
        reason = f"{finding.reason.replace('_', ' ')}." if decision.outcome == "moot" else finding.reason
        yield f"{VERDICTS[decision.outcome]}: {reason}"
    else:
        yield finding.reason
        yield from map(describe, decision.actions)
        if decision.confirm:
            yield "The customer confirms first."
        review = desk.parts.gate.controls.review(decision)
        yield f"A person approves: {' '.join(review.reasons)}" if review else "No approval is needed."
    if decision.mode == "shadow":
        yield "The rule runs in shadow: a person gets this as a private note, and nothing is done."


def _part(rule: Rule, holds: bool | Unknown, finding: Finding) -> str:
    if finding.rule and finding.rule.place == rule.place:
        return "overruled" if finding.overruled else "decides"
    return "unknown" if isinstance(holds, Unknown) else "holds" if holds else "no"


def _grounds(rule: Rule, facts: Facts, rulebook: Rulebook) -> Iterator[str]:
    scopes = {"customer.tier": rule.document.tiers, "customer.region": rule.document.regions}
    names = [name for name, scope in scopes.items() if scope]
    yield from (f"only for {', '.join(scopes[name])}" for name in names)
    if rule.when:
        yield f"when {' '.join(rule.when.source.split())}"
        names += [name for name in rule.when.inputs if name in rule.when.facts]
    told = [f"{name} is {_value(name, facts, rulebook)}" for name in dict.fromkeys(names)]
    if rule.when and "customer.refunds" in rule.when.inputs:
        refunds = [
            f"{display(n, c)} {'?' if age is None else age} days before ({why})"
            for age, n, c, why in facts["customer.refunds"]
        ]
        told.append(f"earlier refunds: {', '.join(refunds[-5:]) or 'none'}")
    if told:
        yield f"here {', '.join(told)}"


def _value(name: str, facts: Facts, rulebook: Rulebook) -> str:
    return shown(name, facts, rulebook.language.facts) if name in facts else "unknown"
