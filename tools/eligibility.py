"""The rules, on the records: what may be done about a request. Reads only."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from tillkeeper.domain.billing import Action, Billing
from tillkeeper.domain.decisions import Decision, Finding
from tillkeeper.domain.expressions import Unknown
from tillkeeper.domain.facts import Facts, gather
from tillkeeper.domain.planning import plan_action
from tillkeeper.domain.records import Account, Charge, Invoice, Plan, Refund, Subscription
from tillkeeper.domain.requests import ABOUT_A_CHARGE, EXCEPTION, Request
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.domain.rules import CHANGES_A_SUBSCRIPTION, GIVES_MONEY, Step
from tillkeeper.stores.ledger import HOLDING, Ledger, Past
from tillkeeper.stores.policy import Policy
from tillkeeper.tools.actions import Registry, subject_of
from tillkeeper.tools.lookups import read_account


class Eligibility:
    def __init__(self, policy: Policy, billing: Billing, ledger: Ledger, registry: Registry) -> None:
        self._policy, self._billing, self._ledger, self._registry = policy, billing, ledger, registry

    def decide(
        self, request: Request, account: Account, *, apart_from: str = "", trial: bool = False
    ) -> list[Decision]:
        """One decision for all that may be done, then one for each charge on which nothing may.

        `apart_from` is a proposal that is being checked again, and so must not stand in its own way.
        A `trial` is only looked at, so it may go by rules that the team has not published.
        """
        rulebook = self._policy.rulebook if trial else self._policy.agreed()
        past = [entry for entry in self._ledger.past(request.customer_id) if entry.proposal_id != apart_from]
        if request.kind == EXCEPTION:
            return [self._exception(request, account, rulebook, past)]
        if (rulebook.needs_history and not account.complete) or _is_behind(account, past):
            account = read_account(self._billing, request.customer_id, recent=None)
        held = [entry.action for entry in past if entry.status in HOLDING]
        findings: list[Finding] = []

        def weigh(charge: Charge | None) -> Finding:
            promised = [*held, *(action for finding in findings for action in finding.actions)]
            facts = gather(request, account, charge, rulebook.declared, _as_refunds(promised, request))
            finding = _nothing_to_do(request, account, charge, facts, past) or rulebook.judge(facts)
            return self._checked(finding, request, account, past)

        for charge in _charges(request, account):
            findings.append(weigh(charge))
        for first in [finding for finding in findings if rulebook.takes_all_charges(finding)][:1]:
            for other in map(weigh, _other_charges(first, findings, account)):
                if other.outcome == "act" and other.rule == first.rule:
                    findings.append(replace(other, unasked=True))
        acting = [finding for finding in findings if finding.outcome == "act"]
        groups = [acting] * bool(acting) + [[finding] for finding in findings if finding.outcome != "act"]
        return [Decision(_narrowed(request, group), group) for group in groups]

    def _exception(self, request: Request, account: Account, rulebook: Rulebook, past: list[Past]) -> Decision:
        findings = []
        for wish in request.actions:
            about = replace(
                request,
                charge_ids=[wish.charge_id] if wish.charge_id else (),
                subscription_id=wish.subscription_id,
                plan_id=wish.plan_id,
                args=wish.params,
            )
            facts = gather(about, account, _charges(about, account)[0], rulebook.declared, ())
            facts |= {"request.currency": wish.currency} if wish.currency else {}
            try:
                action = plan_action(Step(wish.name, None, wish.reason, wish.at_period_end), facts, wish.amount)
            except Unknown as error:
                return Decision(request, [Finding("hand_off", facts, f"{wish.name} cannot be done: {error}.")])
            confirm = not request.staff and wish.name in CHANGES_A_SUBSCRIPTION
            finding = Finding("act", facts, request.reason, actions=[action], confirm=confirm, mode="draft")
            findings.append(self._checked(finding, request, account, past))
        return Decision(request, [f for f in findings if f.outcome != "act"][:1] or findings)

    def _checked(self, finding: Finding, request: Request, account: Account, past: list[Past]) -> Finding:
        """What no rule overrides: the records must allow each action, and the ledger must not know better."""
        for action in finding.actions:
            earlier = [entry for entry in past if entry.subject == subject_of(action)]
            if holder := next((entry.proposal_id for entry in earlier if entry.status in HOLDING), None):
                under_way = [entry.action for entry in past if entry.proposal_id == holder]
                same = not action.subscription_id or _aims(under_way) == _aims(finding.actions)
                return _instead(finding, "moot", "in_progress" if same else "held_up")
            fault = self._registry[action.name].fault(action, account) or _unrecorded(action, account, earlier)
            if not request.staff:
                fault = fault or _turned_down(action, past) or _needs_judgement(action, account)
            if fault:
                return _instead(finding, "hand_off", f"{action.name} needs a person: {fault}.")
            if repeat := _repeat(finding, action, account, earlier):
                return _instead(finding, "moot", repeat)
        actions = [self._priced(action, request, account) for action in finding.actions]
        if any((action.amount or 0) < 0 for action in actions):
            return _instead(finding, "hand_off", "The billing system would give money back for this change.")
        return replace(finding, actions=actions, confirm=finding.confirm or (request.inferred and bool(actions)))

    def _priced(self, action: Action, request: Request, account: Account) -> Action:
        action = replace(action, priced_at=request.priced_at or request.asked_at)
        subscription, plan = account.get(Subscription, action.subscription_id), account.get(Plan, action.plan_id)
        if subscription and plan and action.amount:
            amount = self._billing.preview_plan_change(subscription, plan, datetime.fromisoformat(action.priced_at))
            return action if amount is None else replace(action, amount=amount)
        return action


def _charges(request: Request, account: Account) -> Sequence[Charge | None]:
    """The named charges. A request that names none is judged beside the latest payment that bears on it."""
    if request.charge_ids:
        return [account.get(Charge, charge_id) for charge_id in request.charge_ids]
    subscription = account.get(Subscription, request.subscription_id)
    paid = [c for c in account.charges if c.status == "succeeded" and not account.original_of(c)]
    return [c for c in paid if not subscription or account.subscription_of(c) == subscription][-1:] or [None]


def _other_charges(first: Finding, weighed: Sequence[Finding], account: Account) -> list[Charge]:
    """Those of the same subscription, the latest first."""
    subscription = account.get(Subscription, first.facts.get("subscription.id"))
    known = {finding.facts.get("charge.id") for finding in weighed}
    others = [charge for charge in reversed(account.charges) if charge.id not in known and account.refundable(charge)]
    return [charge for charge in others if subscription and account.subscription_of(charge) is subscription]


def _narrowed(request: Request, findings: Sequence[Finding]) -> Request:
    ids = [finding.facts["charge.id"] for finding in findings if "charge.id" in finding.facts]
    return replace(request, charge_ids=ids) if request.charge_ids and ids else request


def _as_refunds(actions: Sequence[Action], request: Request) -> list[Refund]:
    at = datetime.fromisoformat(request.asked_at)
    return [
        Refund(
            action.id, action.charge_id or "", at, action.amount or 0, action.currency or "", "pending", action.reason
        )
        for action in actions
        if action.name == "issue_refund"
    ]


def _nothing_to_do(
    request: Request, account: Account, charge: Charge | None, facts: Facts, past: list[Past]
) -> Finding | None:
    if request.kind in ABOUT_A_CHARGE and charge:
        if any(entry.subject == f"charge {charge.id}" and entry.status in HOLDING for entry in past):
            return Finding("moot", facts, "in_progress")
        if request.kind == "duplicate_charge" and not facts.get("charge.is_duplicate"):
            return None
        if charge.status in ("pending", "failed"):
            return Finding("moot", facts, "not_paid")
        if facts.get("charge.refundable") == 0 and facts["charge.refunded"]:
            return Finding("moot", facts, "already_refunded")
    if subscription := account.get(Subscription, request.subscription_id):
        if not subscription.live:
            return Finding("moot", facts, "already_ended")
        if request.plan_id and request.plan_id == (subscription.next_plan_id or subscription.plan_id):
            return Finding("moot", facts, "already_on_plan")
    return None


def _instead(finding: Finding, outcome: str, reason: str) -> Finding:
    return Finding("moot" if outcome == "moot" else "hand_off", finding.facts, reason, finding.rule, overruled=True)


def _aims(actions: Sequence[Action]) -> set[tuple[str, str, str | None]]:
    return {(action.name, subject_of(action), action.plan_id) for action in actions}


def _paid(earlier: list[Past]) -> int:
    return sum(entry.action.amount or 0 for entry in earlier if entry.status == "done")


def _is_behind(account: Account, past: list[Past]) -> bool:
    """Another ticket may have paid a refund since these records were read."""
    by_subject: dict[str, list[Past]] = {}
    for entry in past:
        by_subject.setdefault(entry.subject, []).append(entry)
    return any(_unrecorded(earlier[0].action, account, earlier) for earlier in by_subject.values())


def _unrecorded(action: Action, account: Account, earlier: list[Past]) -> str | None:
    shown = sum(refund.amount for refund in account.refunds if refund.charge_id == action.charge_id)
    missing = action.name == "issue_refund" and _paid(earlier) > shown
    return "the ledger holds a refund of this charge that the records do not show" if missing else None


def _turned_down(action: Action, past: list[Past]) -> str | None:
    """A no to a refund or a credit is about the money, and not about a cancellation that would have come with it."""
    flagged = [entry for entry in past if entry.flagged]
    about_money = {entry.proposal_id for entry in flagged if entry.action.name in GIVES_MONEY}
    same = [entry for entry in flagged if (entry.action.name, entry.subject) == (action.name, subject_of(action))]
    if any(action.name in GIVES_MONEY or entry.proposal_id not in about_money for entry in same):
        return "a reviewer has rejected or lowered this before"
    return None


def _needs_judgement(action: Action, account: Account) -> str | None:
    charge = account.get(Charge, action.charge_id) if action.name == "issue_refund" else None
    original = charge and account.original_of(charge)
    if original and (original.disputed or account.refunded(original)):
        return f"{original.id}, the first payment of the same invoice, is refunded or disputed"
    invoice = account.get(Invoice, charge.invoice_id) if charge and original else None
    if charge and invoice:
        paid = [c for c in account.charges_on(invoice.id) if c.status == "succeeded"]
        if sum(c.amount for c in paid[: paid.index(charge) + 1]) <= invoice.amount:
            return f"{charge.id} looks like an instalment: {invoice.id} was not yet paid in full"
    return None


def _repeat(finding: Finding, action: Action, account: Account, earlier: list[Past]) -> str | None:
    """A rule gives once. Asking again must not turn half a refund, or one credit, into two."""
    subscription = account.get(Subscription, action.subscription_id)
    if action.name == "cancel_subscription" and action.at_period_end and len(finding.actions) == 1:
        return "already_cancelling" if subscription and subscription.cancel_at_period_end else None
    given = [e for e in earlier if e.status == "done" and finding.rule and e.section == finding.rule.section]
    if action.name not in GIVES_MONEY or not given:
        return None
    charge = account.get(Charge, action.charge_id)
    bounced = action.name == "issue_refund" and charge and account.refunded(charge) < _paid(earlier)
    return None if bounced else "already_given"
