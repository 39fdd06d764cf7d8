"""A proposal's state, in the customer's terms. Every word comes from the ledger, so none can promise too much."""

from collections.abc import Sequence
from typing import Any

from tillkeeper.domain.billing import Action
from tillkeeper.domain.decisions import Finding
from tillkeeper.domain.money import display
from tillkeeper.domain.proposals import Proposal
from tillkeeper.domain.records import Account, Charge, Invoice, Subscription
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.time import days_between, spoken
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.templates import fill

TOPICS = {
    "issue_refund": "refund",
    "credit_account": "credit",
    "cancel_subscription": "cancellation",
    "change_plan": "plan_change",
}


def tell(draft: Draft, proposal: Proposal, *, news: bool) -> None:
    """`news`: the customer has not heard of this state yet."""
    status, finding = proposal.status, proposal.decision.findings[0]
    done = [entry.action for entry in proposal.entries if entry.status == "done"]
    left = [action for action in proposal.actions if action not in done]
    if news and not proposal.told and status in ("done", "pending", "manual", "unknown"):
        _own_up(draft, finding)
    if done and status != "bounced":
        staff = draft.parts.gate.till.manual and done[0].name in TOPICS
        reviewed = proposal.approved_by and not proposal.decision.request.staff and not left
        less = sum(a.amount or 0 for a in done) < sum(a.amount or 0 for a in proposal.decision.actions)
        approved = "done_for_less" if less and not proposal.decision.confirm else "done_after_review"
        tell_done(draft, proposal, "done_by_staff" if staff else approved if reviewed else "done")
    match status:
        case "pending":
            draft.say("pending" if news else "still_pending", actions=offer(draft, left))
        case "manual" | "rejected" | "lapsed" | "failed":
            draft.say(status, actions=offer(draft, left))
        case "ready" | "approved" | "running" | "unknown":
            draft.say("unknown", actions=offer(draft, left[:1]))
        case "bounced":
            draft.say(status, actions=offer(draft, [e.action for e in proposal.entries if e.status == "failed"]))
        case "withdrawn" if proposal.review:
            draft.say(status, actions=offer(draft, left))
        case "refused" | "superseded":
            draft.say(status)
        case "declined" if proposal.decision.request.kind in ABOUT_A_CHARGE:
            draft.say("declined_charge", **_values(draft, finding))
        case "declined" if not finding.say:
            draft.say("declined")
        case "explained":
            _show_charges(draft, finding)
        case "moot":
            draft.say(finding.reason, **_values(draft, finding))
            if finding.reason == "already_refunded":
                draft.note("refund", finding.facts)
    if status == "rejected" and len(left) > 1 and left[-1].name == "cancel_subscription":
        _offer_to_cancel(draft, left[-1].subscription_id)
    if status in ("declined", "explained", "referred"):
        draft.write(finding.say, finding.citations if finding.say else ())
    elif status in ("pending", "manual", "unknown"):
        draft.write("", finding.citations)


def tell_done(draft: Draft, proposal: Proposal, template: str) -> None:
    done = [entry.action for entry in proposal.entries if entry.status == "done"]
    doubled = {f.facts["charge.id"] for f in proposal.decision.findings if f.facts.get("charge.is_duplicate")}
    phrases = [
        _phrase(draft, "did", action, extra=template == "done" and action.charge_id in doubled) for action in done
    ]
    draft.say_of(proposal.id, template, actions=draft.templates.join(phrases), date=spoken(proposal.created_at))
    for finding in proposal.decision.findings:
        draft.write("" if proposal.decision.confirm else finding.say, finding.citations)
    for action in done:
        draft.note(TOPICS.get(action.name, ""), proposal.decision.findings[0].facts)


def put_quote(draft: Draft, proposal: Proposal, *, news: bool) -> None:
    template = "quote_again" if not news else "quote_lowered" if proposal.status == "lowered" else "quote"
    finding = proposal.decision.findings[0]
    sentences = [draft.templates.render(template, actions=offer(draft, proposal.actions)), finding.say]
    text = " ".join(filter(None, [*sentences, draft.templates.render("quote_question")]))
    actions = [{"name": action.name, "args": action.args} for action in proposal.actions]
    draft.ask("confirm", text, quote_id=proposal.quote_id, actions=actions)
    draft.write("", finding.citations)


def offer(draft: Draft, actions: Sequence[Action]) -> str:
    return draft.templates.join([_phrase(draft, "offer", action) for action in actions])


def _phrase(draft: Draft, tense: str, action: Action, *, extra: bool = False) -> str:
    terms, render = action.terms, draft.templates.render
    if action.name not in TOPICS:
        kind = draft.parts.gate.till.registry.get(action.name)
        params = {**dict.fromkeys(kind.arguments if kind else (), "none"), **action.params}
        wording = fill(kind.wording, params) if kind and kind.wording else action.name.replace("_", " ")
        return wording if tense == "offer" else render("did_other", action=wording)
    values: dict[str, Any] = {**terms, "charge": action.charge_id}
    if action.currency:
        values["amount"] = display(action.amount or 0, action.currency)
    if date := terms.get("charged_on") or terms.get("on"):
        values["date"] = spoken(date)
    if "price" in terms:
        interval = render(terms["interval"]) if terms["interval"] in ("month", "year") else terms["interval"]
        values |= {"price": display(terms["price"], terms["currency"]), "interval": interval}
    when = "later" if action.at_period_end else "now_invoiced" if action.amount else "now"
    names = {"issue_refund": "refund_extra" if extra else "refund", "credit_account": "credit"}
    return render(f"{tense}_{names.get(action.name) or action.name.split('_')[0] + '_' + when}", **values)


def _offer_to_cancel(draft: Draft, subscription_id: str | None) -> None:
    records = draft.parts.records.of(draft.turn)
    subscription = records.account.get(Subscription, subscription_id) if records else None
    if subscription and subscription.live and not subscription.cancel_at_period_end:
        draft.say("still_subscribed")


def _own_up(draft: Draft, finding: Finding) -> None:
    if finding.actions[0].name == "issue_refund" and finding.facts.get("charge.is_duplicate"):
        draft.say("found_duplicate", date=spoken(finding.facts["charge.date"]))
    elif finding.actions[0].name == "issue_refund" and finding.facts.get("charge.after_subscription_ended"):
        draft.say("found_after_end")


def _values(draft: Draft, finding: Finding) -> dict[str, object]:
    facts, render = finding.facts, draft.templates.render
    values = {"plan": facts.get("plan.name"), "new_plan": facts.get("new_plan.name"), "charge": facts.get("charge.id")}
    if "subscription.period_end" in facts:
        values["period_end"] = spoken(facts["subscription.period_end"])
    if "charge.id" in facts:
        days = max(0, facts["charge.age_days"])
        values["age"] = render(("today", "yesterday", "days_ago")[min(days, 2)], days=days)
        values["amount"] = display(facts["charge.amount"], facts["request.currency"])
        values["date"] = spoken(facts["charge.date"])
    return values


def _show_charges(draft: Draft, finding: Finding) -> None:
    """The charge, and those near it that the customer may have taken for its double."""
    records = draft.parts.records.of(draft.turn)
    charge = records.get_transaction(finding.facts.get("charge.id", "")) if records else None
    if records is None or charge is None:
        return
    charges = [c for c in records.account.charges if c.status in ("succeeded", "pending", "failed")]
    near = [c for c in charges if abs(days_between(c.created_at, charge.created_at)) <= 7]
    shown = near[-4:] if len(near) > 1 else [c for c in charges if c.created_at <= charge.created_at][-2:]
    draft.say("charges_seen", charges=draft.templates.join([_charge(draft, records.account, c) for c in shown]))


def _charge(draft: Draft, account: Account, charge: Charge) -> str:
    invoice, render = account.get(Invoice, charge.invoice_id), draft.templates.render
    name = (invoice and invoice.number) or charge.invoice_id
    purpose = render("for_invoice", invoice=name) if name else render("for_unknown")
    amount, date = display(charge.amount, charge.currency), spoken(charge.created_at)
    return render(f"charge_{charge.status}", amount=amount, date=date, charge=charge.id, purpose=purpose)
