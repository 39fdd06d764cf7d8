"""What Stripe's Dashboard exports say beyond their columns' names."""

from tillkeeper.stores.records import words
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.layout import Layout, key
from tillkeeper.stores.tables import Cells

DISPUTE = ("disputestatus", "disputedate", "disputereason", "disputedamount")


class StripeExport:
    def __init__(self, layout: Layout) -> None:
        self._table = layout.table
        self._headers = {key(header): header for header in layout.extra.values()}
        self._dispute = [self._headers[name] for name in DISPUTE if name in self._headers]

    def complete(self, values: Record, cells: Cells) -> None:
        if self._table == "charges":
            if self._dispute and not values.get("disputed"):
                values["disputed"] = "true" if "".join(map(cells.__getitem__, self._dispute)).strip("0.,") else "false"
            if values.get("status") == "succeeded" and self._get(cells, "captured").lower() in ("false", "no", "0"):
                values["status"] = "pending"

    def implied(self, values: Record, cells: Cells) -> list[tuple[str, Record]]:
        """The rows of other tables that this row describes."""
        rows = []
        if values.get("customer_id"):
            name, email = self._get(cells, "customername"), self._get(cells, "customeremail")
            rows.append(("customers", {"id": values["customer_id"], "name": name, "email": email}))
        if self._table == "subscriptions" and values.get("plan_id"):
            rows.append(("plans", self._plan(values, cells)))
        if self._table == "invoices" and (charge := self._get(cells, "charge")):
            rows.append(("charges", {"id": charge, "invoice_id": values["id"]}))
        return rows

    def _plan(self, values: Record, cells: Cells) -> Record:
        currency, count = self._get(cells, "currency"), self._get(cells, "intervalcount")
        interval = self._get(cells, "interval")
        return {
            "id": values["plan_id"],
            "name": self._get(cells, "productname") or self._get(cells, "product"),
            "interval": words.PARSERS["interval"](interval if count in ("", "1") else f"{count} {interval}s"),
            "amount": values.get("unit_amount", ""),
            "currency": currency and words.currency(currency),
        }

    def _get(self, cells: Cells, name: str) -> str:
        return str(cells[self._headers[name]]) if name in self._headers else ""
