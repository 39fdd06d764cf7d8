"""One ticket in full, for staff."""

from collections.abc import Iterator

import click

from tillkeeper.apps.console import printable, show
from tillkeeper.desk import Desk
from tillkeeper.domain.proposals import Proposal
from tillkeeper.graphs.trace import Step, steps
from tillkeeper.tools.handoff import describe


def report(desk: Desk, ticket_id: str) -> None:
    ticket = desk.tickets.get(ticket_id)
    usage = f"{ticket.microseconds / 1000:.0f} ms, {ticket.model_calls} model calls, {ticket.tokens} tokens"
    click.secho(printable(f"{ticket.id}, {ticket.customer_id or 'no customer'}: {ticket.status} ({usage})"), bold=True)
    for message in desk.tickets.messages(ticket.id):
        show(message.role, message.text)
    click.secho("\nSteps", bold=True)
    for step in steps(desk.graph, ticket.id):
        took = "paused" if step.milliseconds is None else f"{step.milliseconds:.1f} ms"
        click.echo(printable(f"  {step.node:<19}{took:>10}  {'; '.join(_evidence(step))}".rstrip()))
    for proposal in desk.ledger.of_ticket(ticket.id):
        click.secho(f"\nDecision {proposal.id}: {proposal.decision.request.kind}, {proposal.status}", bold=True)
        show_proposal(proposal)
    for handoff in desk.parts.gate.handoffs.of_ticket(ticket.id):
        click.secho(f"\nHand-off {handoff.id}: {handoff.status}", bold=True)
        show("summary", handoff.summary)


def show_proposal(proposal: Proposal) -> None:
    for finding in proposal.decision.findings:
        if rule := finding.rule:
            show("rule", f"{rule.section}, version {rule.version}, at {rule.place}")
        show("reason", finding.reason)
        show("facts", " ".join(f"{name}={value}" for name, value in finding.facts.items()), dim=True)
    entries = {entry.action.id: entry for entry in proposal.entries}
    for action in proposal.actions:
        entry = entries.get(action.id)
        receipt = f", receipt {entry.receipt.reference}" if entry and entry.receipt and entry.receipt.reference else ""
        show("action", f"{describe(action)}: {entry.status if entry else 'not done'}{receipt}")
    if proposal.review:
        signed = f" Approved by {' and '.join(proposal.approved_by)}." if proposal.approved_by else ""
        show("approval", f"{' '.join(proposal.review.reasons)}{signed} {proposal.note}")


def _evidence(step: Step) -> Iterator[str]:
    if reading := step.wrote.get("classification"):
        yield f"{', '.join(reading['intents'])} ({reading['source']}, {reading['confidence']:.2f})"
    for name, value in (step.wrote.get("evidence") or {}).items():
        if value:
            items = [f"{key} {state}" for key, state in value.items()] if isinstance(value, dict) else value
            yield f"{name}: {', '.join(map(str, items)) if isinstance(items, list) else items}"
    if status := step.wrote.get("status"):
        yield status
