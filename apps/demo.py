"""Plays the sample tickets through the compiled graph, in a workspace that is thrown away."""

import subprocess
import sys
import tempfile
from pathlib import Path

import click
import yaml

from tillkeeper.apps.console import show, show_reply
from tillkeeper.desk import Desk
from tillkeeper.graphs.trace import steps
from tillkeeper.samples import sample_records
from tillkeeper.tools.handoff import describe
from tillkeeper.workspace import SAMPLE

REVIEWER = "demo-reviewer"


def play() -> None:
    tickets = yaml.safe_load((SAMPLE / "demo.yaml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder, Desk.create(Path(folder, "desk"), billing="sandbox") as desk:
        desk.import_records(sample_records())
        desk.parts.classifier.read("hello")  # a first run's download and training come before the first ticket
        for number, ticket in enumerate(tickets, 1):
            click.secho(f"\n{number}. {ticket['title']} ({ticket['customer']})", bold=True)
            _play(desk, f"T-{number}", ticket["customer"], ticket["messages"])
        click.secho("\nRefunds on record", bold=True)
        for refund in desk.export_records()["refunds"]:
            show(refund["charge_id"], f"{refund['amount']} {refund['currency']}, {refund['reason']}")
    click.echo(
        "\nTry your own: tillkeeper init acme --sample-records && tillkeeper --desk acme chat " + tickets[0]["customer"]
    )


def _play(desk: Desk, ticket_id: str, customer_id: str, messages: list[str]) -> None:
    for text in messages:
        show("customer", text)
        out = desk.graph.invoke(
            {"customer_id": customer_id, "messages": [("user", text)]}, {"configurable": {"thread_id": ticket_id}}
        )
        show_reply(out)
    if len(messages) == 1:
        show("path", " → ".join(step.node for step in steps(desk.graph, ticket_id)), dim=True)
    for approval in desk.approvals.list():
        show("paused", "; ".join(describe(action) for action in approval.actions), dim=True)
        command = ["approvals", "approve", approval.id, "--by", REVIEWER]
        show("staff", f"in a second process: tillkeeper {' '.join(command)}")
        subprocess.run([sys.executable, "-m", "tillkeeper.apps.cli", *command], cwd=desk.path, check=True)
