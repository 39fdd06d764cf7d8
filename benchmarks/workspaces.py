"""A small and a large workspace to time tickets on."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from tillkeeper import Desk
from tillkeeper.domain.time import now, stamp
from tillkeeper.samples import sample_records

DOUBLE_CHARGE = "Hi, my card was billed two times for the same invoice. Can you fix it?"
NOW = now().replace(microsecond=0)


def add_customers(desk: Desk, prefix: str, count: int, *, charges: int = 3, plan: int = 1) -> list[str]:
    """Subscribers with a daily invoice each, the latest of them paid twice."""
    plans = sample_records()["plans"]
    ids, price = [f"{prefix}{n}" for n in range(count)], plans[plan]["amount"]
    money = {"amount": price, "currency": "USD"}
    days = [stamp(NOW - timedelta(days=1 + day)) for day in range(charges - 1)]
    period = {"period_start": days[0], "period_end": stamp(NOW + timedelta(days=29)), "cancel_at_period_end": "false"}
    seats = {"plan_id": plans[plan]["id"], "status": "active", "quantity": "1", "unit_amount": price}

    def payments() -> Iterator[dict[str, str]]:
        for c in ids:
            for n, day in enumerate([*range(charges - 1), 0]):
                paid = {"created_at": days[day], "status": "succeeded", "disputed": "false"}
                yield {"id": f"PP-{c}-{n:05}", "customer_id": c, "invoice_id": f"INV-{c}-{day}"} | paid | money

    desk.import_records(
        {
            "plans": plans,
            "customers": ({"id": c, "tier": "standard", "region": "US"} for c in ids),
            "subscriptions": ({"id": f"sub_{c}", "customer_id": c} | seats | period for c in ids),
            "invoices": (
                {"id": f"INV-{c}-{n}", "customer_id": c, "subscription_id": f"sub_{c}", "issued_at": at} | money
                for c in ids
                for n, at in enumerate(days)
            ),
            "charges": payments(),
        }
    )
    return ids


def small(folder: Path) -> Desk:
    return Desk.create(folder, billing="sandbox")


def large(folder: Path) -> Desk:
    """1,000,000 charges, 100,000 tickets and 5,000 documents. It is built once, and opened after that."""
    if folder.exists():
        return Desk.open(folder)
    with small(folder) as desk:
        (first, *_) = add_customers(desk, "bulk", 100_000, charges=10)
        desk.graph.invoke(
            {"customer_id": first, "messages": [("user", DOUBLE_CHARGE)]}, {"configurable": {"thread_id": "old"}}
        )
        _copy_the_ticket(desk, 100_000)
    for number in range(5000):
        page = folder / "policies" / f"shelf-{number % 20}" / f"feature-{number}.md"
        page.parent.mkdir(exist_ok=True)
        page.write_text(f"## Report {number}\n\nReport {number} lists ledger entries by project {number % 97}.\n")
    return Desk.open(folder)


def _copy_the_ticket(desk: Desk, copies: int) -> None:
    """The rows of one real ticket, checkpoints included, under other ids: playing them all would take half an hour."""
    keys = {"id", "ticket_id", "thread_id", "proposal_id", "customer_id", "subject"}
    for table in (
        "tickets",
        "messages",
        "decisions",
        "proposals",
        "actions",
        "audit",
        "checkpoints",
        "checkpoint_writes",
    ):
        columns = [column["name"] for column in desk.db.query(f"PRAGMA table_info({table})") if column["name"] != "seq"]
        values = ", ".join(f"{name} || '-' || n" if name in keys else name for name in columns)
        desk.db.execute(
            f"""WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})
                INSERT INTO {table} ({", ".join(columns)}) SELECT {values} FROM copies, {table}"""
        )
