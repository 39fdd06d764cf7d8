"""Where the handbook has prose but no rule, a model may propose an action. A person always decides."""

import re
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

from tillkeeper.domain.decisions import Decision
from tillkeeper.domain.documents import Passage, Scope
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.money import share, to_major
from tillkeeper.domain.requests import ABOUT_A_CHARGE, ABOUT_A_SUBSCRIPTION
from tillkeeper.domain.rulebook import NO_RULE, policy_day
from tillkeeper.models.chat.evidence import Evidence
from tillkeeper.models.chat.forms import PROPOSE, Recommendation
from tillkeeper.models.chat.prompts import listed
from tillkeeper.nodes.chat.asking import consult, conversation
from tillkeeper.nodes.draft import Draft
from tillkeeper.tools.staff_exceptions import exception

PASSAGES = 4
HALF = 50


def from_prose(draft: Draft, decision: Decision) -> Decision:
    """A proposal for a reviewer in place of a hand-off for want of a rule. Any other decision stands."""
    finding, request = decision.findings[0], decision.request
    if finding.reason != NO_RULE or draft.parts.policy.rulebook.default_mode == "shadow":
        return decision
    shown = Evidence(_prose(draft, decision))
    data = {"passages": listed(shown.passages), "request": request.kind, "facts": _without_addresses(finding.facts)}
    found = consult(draft, Recommendation, PROPOSE, data, lambda a: _faults(a, shown)) if shown.passages else None
    if found is None:
        return decision
    answer, passage = found[0], shown.cited([found[0].citation])[0]
    # The ledger keeps this, so it holds none of the model's words, which might repeat the customer's.
    verb = "allowing" if answer.allowed else "not allowing"
    reason = f"{NO_RULE} A chat model reads {passage.document} ({passage.section}) as {verb} it."
    left_to_a_person = Decision(request, [replace(finding, reason=reason)])
    if not answer.allowed:
        return left_to_a_person
    try:
        name, args = _action(decision, answer)
        proposed = exception(draft.parts.gate, request.customer_id, name, args, by="model", reason=reason)
    except (InvalidInput, KeyError):  # the records do not allow it, or lack a fact that it needs
        return left_to_a_person
    wish = proposed.request
    asked = replace(request, kind=wish.kind, actions=wish.actions, by=wish.by, reason=wish.reason)
    return Decision(asked, [replace(each, confirm=each.confirm or request.inferred) for each in proposed.findings])


def _prose(draft: Draft, decision: Decision) -> list[Passage]:
    """A section that has a rule for this request has had its say."""
    facts, kind = decision.findings[0].facts, decision.request.kind
    ruled = {(rule.document.name, rule.section.id) for rule in draft.parts.policy.rulebook.for_request(kind)}
    scope = Scope(policy_day(facts), facts.get("customer.tier"), facts.get("customer.region"))
    found = draft.parts.search.search(f"{kind.replace('_', ' ')}: {conversation(draft)[0]}", scope, 2 * PASSAGES)
    return [passage for passage in found if (passage.document, passage.section) not in ruled][:PASSAGES]


def _without_addresses(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if not name.endswith(".email")}


def _faults(answer: Recommendation, shown: Evidence) -> list[str]:
    if not (cited := shown.cited([answer.citation])):
        return ["Cite the id of one of the passages."]
    source = Evidence(cited)
    if not answer.allowed:
        return []
    if answer.amount:
        try:
            sums = [value for kind, value in source.figures if kind == "amount"]
            return [] if Decimal(answer.amount) in sums else ["The passage does not name that sum."]
        except InvalidOperation:
            return ["Write the sum like 10.00."]
    named = {int(percent) for percent in re.findall(r"\b(\d\d?) ?(?:%|per ?cent)", source.text)}
    named |= {100, HALF} if re.search(r"\bhalf\b", source.text, re.I) else {100}
    return [] if answer.percent in named else ["The passage does not name that percentage."]


def _action(decision: Decision, answer: Recommendation) -> tuple[str, dict[str, Any]]:
    """The action that the request asks for. The model has no say in what it is done to."""
    request, facts = decision.request, decision.findings[0].facts
    if request.kind in ABOUT_A_SUBSCRIPTION:
        plan = {"plan_id": request.plan_id} if request.plan_id else {}
        return request.kind, {"subscription_id": request.subscription_id, "at_period_end": not answer.at_once} | plan
    if request.kind not in (*ABOUT_A_CHARGE, "credit_request"):
        return request.kind, dict(request.args)
    amount = answer.amount or to_major(
        min(share(facts["charge.amount"], answer.percent, 100), facts["charge.refundable"]), facts["request.currency"]
    )
    if request.kind == "credit_request":
        return "credit_account", {"amount": amount}
    return "issue_refund", {"charge_id": facts["charge.id"], "amount": amount}
