"""`tillkeeper audit`."""

import io
import json
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tillkeeper.apps.columns import new_file
from tillkeeper.apps.console import show
from tillkeeper.apps.options import DAY, desk_option, open_database_alone

if TYPE_CHECKING:
    from tillkeeper.stores.audit_rows import AuditRecord


@click.command()
@desk_option
@click.argument("any_id", metavar="[ID]", required=False)
@click.option("--customer", "customer_id", metavar="ID", help="Only this customer's.")
@click.option("--ticket", "ticket_id", metavar="ID", help="Only this ticket's.")
@click.option("--since", type=DAY, help="From this UTC day.")
@click.option("--until", type=DAY, help="Up to and including this UTC day.")
@click.option("--events", is_flag=True, help="A row for each event, and not for each action.")
@click.option("--format", type=click.Choice(["csv", "jsonl"]), help="Default: jsonl for a .jsonl file, else csv.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="A new file to write.")
def audit(any_id: str | None, format: str | None, output: Path | None, **options: Any) -> None:
    """Explain one action, proposal or approval. With no ID, export the audit."""
    from tillkeeper.stores.audit import Audit

    if any_id and (format or output or any(options.values())):
        raise click.UsageError("an ID is shown by itself: leave it out to export or to filter")
    options = {name: value.date() if isinstance(value, datetime) else value for name, value in options.items()}
    trail = Audit(open_database_alone())
    if any_id:
        for record in trail.get(any_id):
            _explain(record)
    elif output:
        format = format or ("jsonl" if output.suffix == ".jsonl" else "csv")
        with new_file(output, for_spreadsheet=format == "csv") as file:
            rows = trail.export(file, format, **options)
        click.echo(f"{output}: {rows:,} {'row' if rows == 1 else 'rows'}")
    else:
        stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
        try:
            trail.export(stream, format or "csv", **options)
        finally:
            stream.detach()


def _explain(record: "AuditRecord") -> None:
    def pairs(values: dict[str, Any]) -> str:
        return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in values.items())

    lines = [
        ("action", record.action and f"{record.action_id}: {record.action}({pairs(record.args)})"),
        ("status", f"{record.status}, since {record.status_at}"),
        ("asked", f"{record.request}, by {record.asked_by} of {record.customer_id}, on ticket {record.ticket_id}"),
        ("requester", pairs(record.requester)),
        ("reason", record.reason),
        ("consented", record.consented_at),
        ("approved", ", ".join(record.approved_by)),
        ("rejected", record.rejected_by),
        ("receipt", record.receipt_status and f"{record.receipt} ({record.receipt_status})"),
        ("note", record.note),
        *(("rule", rule) for rule in record.rules),
        *(("policy", text) for text in record.policy_text),
        *(("facts", pairs(facts)) for facts in record.facts),
        *(("rechecked", pairs(facts)) for facts in record.facts_rechecked),
        ("events", "\n".join(f"{event.at}  {event.event}, by {event.actor}" for event in record.events)),
    ]
    for label, text in lines:
        if text:
            show(label, text)
    click.echo()
