"""The desk's own read tools, for a model. They show one customer's records, and no note or staff-only document."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Annotated, Any, Literal

from tillkeeper.domain.money import display
from tillkeeper.domain.records import Account, Plan, Record, Subscription
from tillkeeper.domain.time import spoken
from tillkeeper.tools.definitions import Tool, ToolError
from tillkeeper.tools.lookups import RECENT, Records

MONEY = ("amount", "unit_amount", "tax", "discount", "amount_due")
FOR_STAFF = ("customer_id", "extra", "needs_person")

Kind = Literal["charges", "invoices", "refunds", "subscriptions", "orders", "plans"]


def record_tools(records: Callable[[], Records]) -> list[Tool]:
    def get_record(id: Annotated[str, "Of a charge, invoice, refund, order or subscription"]) -> list[dict[str, Any]]:
        """Read one of the customer's records."""
        read = records()
        if not (found := read.find(id)):
            raise ToolError("The customer has no such record. Try list_records.", code="not_found")
        return [shown(record, read.account) for record in found]

    def list_records(kind: Kind) -> dict[str, Any]:
        """List the customer's latest records of one kind, or the plans on sale."""
        account = records().account
        every: Sequence[Record | Plan] = getattr(account, kind)
        partial = len(every) > RECENT or (not account.complete and kind in ("charges", "invoices", "orders"))
        return {kind: [shown(record, account) for record in reversed(every[-RECENT:])], "there_are_more": partial}

    return [Tool(get_record), Tool(list_records)]


def shown(record: Record | Plan, account: Account) -> dict[str, Any]:
    """With amounts and dates as a reply would write them."""
    plan = account.get(Plan, record.plan_id) if isinstance(record, Subscription) else None
    currency = getattr(plan or record, "currency", None)
    view: dict[str, Any] = {"plan": plan.name} if plan else {}
    for name in (field.name for field in fields(record) if field.name not in FOR_STAFF):
        if (value := getattr(record, name)) is not None and (currency or name not in MONEY):
            money = name in MONEY and currency
            view[name] = display(value, money) if money else spoken(value) if isinstance(value, datetime) else value
    return view
