"""A temporary workspace with some weeks of sample tickets, for `tillkeeper demo --serve`."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import click
import yaml

from tillkeeper.apps.server.running import serve
from tillkeeper.desk import Desk
from tillkeeper.domain import time
from tillkeeper.samples import sample_records
from tillkeeper.stores.credentials import Credentials
from tillkeeper.workspace import SAMPLE

Story = Mapping[str, Any]
DAYS = 29
STAFF = "finance"


def serve_showcase(port: int = 8000) -> None:
    click.echo("Running some weeks of sample tickets…")
    with TemporaryDirectory(prefix="tillkeeper-") as folder:
        fill(Path(folder))
        with Desk.open(folder) as desk:
            credentials = Credentials(desk.db, desk.clock)
            reviewer, integration = credentials.add("demo", "reviewer"), credentials.add("helpdesk", "integration")

            def ready(address: str) -> None:
                click.echo(f"Open the inbox: {address}/sign-in#{reviewer}")
                click.echo(f"The API is at {address}/openapi.json, and takes: Authorization: Bearer {integration}")
                click.echo("Nothing is kept. Press Ctrl-C to stop.")

            serve(desk, port=port, ready=ready, sample_records=True)


def fill(folder: Path) -> None:
    """Every ticket really runs through the graph, under a clock that is set back."""
    script = yaml.safe_load((SAMPLE / "showcase.yaml").read_text(encoding="utf-8"))
    chance, today = Random(0), time.now().replace(microsecond=0)
    companies = [f"{first} {second}" for first in script["names"] for second in script["trades"]]
    chance.shuffle(companies)
    past = [(chance.uniform(80, DAYS * 24), story) for story in script["past"] for _ in range(story["times"])]
    past += [(chance.uniform(1, 80), story) for story in script["past"] if "then" not in story]
    stories = sorted([*past, *((story["hours_ago"], story) for story in script["open"])], key=lambda pair: -pair[0])
    now = [today]
    with (
        Desk.create(folder, billing="sandbox", clock=lambda: now[0]) as desk,
        Desk.open(folder, billing="manual", clock=lambda: now[0]) as by_hand,
    ):
        sample = sample_records(today)
        desk.import_records(sample)
        for number, (hours_ago, story) in enumerate(stories, 2001):
            now[0] = today - timedelta(minutes=round(hours_ago * 60))
            records = _records(number, companies.pop(), sample["plans"][story.get("plan", 1)], story, now[0])
            desk.import_records(records)
            began = now[0]
            for ticket_id, text, minutes in _messages(number, story, chance):
                now[0] = began + timedelta(minutes=minutes)
                given = {"customer_id": records["customers"][0]["id"], "messages": [("user", text)]}
                (by_hand if story.get("manual") else desk).graph.carry_on(ticket_id, given)
            now[0] += timedelta(minutes=min(1500, chance.lognormvariate(4, 1.3)))
            _finish(desk, f"T-{number}", story.get("then"), script["staff_reply"])


def _messages(number: int, story: Story, chance: Random) -> list[tuple[str, str, int]]:
    """Each with its ticket, and the minutes since the story began."""
    earlier = [(f"T-{number - 1000}", story["earlier"], -36 * 60)] if "earlier" in story else []
    texts = [chance.choice(story["say"]), *story.get("and", [])]
    return [*earlier, *((f"T-{number}", text, 2 * turn) for turn, text in enumerate(texts))]


def _finish(desk: Desk, ticket_id: str, then: str | None, staff_reply: str) -> None:
    for proposal in desk.ledger.unfinished(ticket_id) if then else ():
        if proposal.status == "pending":
            (desk.approvals.reject if then == "reject" else desk.approvals.approve)(proposal.id, reviewer=STAFF)
    if then and desk.tickets.get(ticket_id).status == "handed_off":
        desk.handoffs.reply(ticket_id, staff_reply, by=STAFF)
        desk.handoffs.close(ticket_id, by=STAFF)


def _records(
    number: int, company: str, plan: Mapping[str, str], story: Story, now: datetime
) -> dict[str, list[dict[str, str]]]:
    """A subscriber of three months' standing, whose latest invoice shows the story's fault."""
    paid = now - timedelta(days=story.get("age", 2), hours=3)
    customer = {"id": f"{company[:3].upper()}-{number}", "name": company, "tier": story.get("tier", "standard")}
    customer |= {"email": f"accounts@{company.lower().replace(' ', '-')}.example", "region": "US"}
    owner, seats = {"customer_id": customer["id"]}, story.get("seats", 1)
    price = {"amount": str(Decimal(plan["amount"]) * seats), "currency": plan["currency"]}
    subscription = owner | {"id": f"sub_{number}", "plan_id": plan["id"], "status": "active", "quantity": str(seats)}
    subscription |= {"unit_amount": plan["amount"], "cancel_at_period_end": "false"}
    subscription |= {"period_start": time.stamp(paid), "period_end": time.stamp(paid + timedelta(days=30))}
    if story.get("fault") == "ended":
        subscription |= {"status": "canceled", "ended_at": time.stamp(paid - timedelta(days=4))}
    invoices, charges = [], []
    for month in (2, 1, 0):
        at, money = paid - timedelta(days=30 * month), owner | price
        invoice = f"INV-{number}{3 - month}"
        invoices.append(money | {"id": invoice, "subscription_id": subscription["id"], "issued_at": time.stamp(at)})
        for extra in range(1 + (month == 0 and story.get("fault") == "doubled")):
            made = {"id": f"PP-{number}{3 - month + extra}", "created_at": time.stamp(at + timedelta(minutes=extra))}
            charges.append(money | made | {"invoice_id": invoice, "status": "succeeded", "disputed": "false"})
    return {"customers": [customer], "subscriptions": [subscription], "invoices": invoices, "charges": charges}
