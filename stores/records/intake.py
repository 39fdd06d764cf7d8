"""Reads every row of an input into staging, before anything is written."""

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.reading import RowReader, Spelling, read_rows
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staging
from tillkeeper.stores.records.stripe_exports import StripeExport
from tillkeeper.stores.records.words import word
from tillkeeper.stores.tables import Cells, Table

SUMS = {"total", "totals", "grand total", "sum"}
REMEMBERED = 200_000  # implied rows, so as not to stage a customer again for each of their payments


def stage(source: Table, table: str, spelling: Spelling, staging: Staging, report: ImportReport) -> None:
    report.counts(table)
    exports: dict[RowReader, StripeExport] = {}
    implied: set[str] = set()
    for reader, origin, line, cells in read_rows(source, table, spelling, staging):
        layout = reader.layout
        if _is_sum(cells, cells[layout.ours["id"]]):
            report.remark("Rows of totals skipped", f"{source.label}, row {line}")
            continue
        if layout.stripe and table == "charges":
            if not cells[layout.ours["id"]]:
                report.remark("Abandoned payments skipped, having no id", f"{source.label}, row {line}")
                continue
            if "customer_id" in layout.ours and not cells[layout.ours["customer_id"]]:
                report.remark("Guests' payments skipped, having no customer", cells[layout.ours["id"]])
                continue
        values = reader.read(line, cells)
        if not values["id"]:
            raise InvalidInput(f"{staging.origins[origin].at(line, 'id')}: it is blank: fill it in, or delete the row")
        if layout.stripe:
            export = exports.get(reader) or exports.setdefault(reader, StripeExport(layout))
            try:
                export.complete(values, cells)
                others = export.implied(values, cells)
            except InvalidInput as error:
                raise InvalidInput(f"{staging.origins[origin].at(line)}: {error}") from None
            for other, row in others:
                if (said := "\n".join(row.values())) not in implied:
                    if len(implied) > REMEMBERED:
                        implied.clear()
                    implied.add(said)
                    staging.add(f"implied_{other}", row, origin, line)
            if table == "charges" and "amount_refunded" not in layout.ours:
                report.remark('Payments with no "Amount Refunded", whose partial refunds are missing', values["id"])
        if table == "charges" and (total := _refunded(values, cells.get(layout.ours.get("status", ""), ""))):
            staging.add("totals", total, origin, line)
        staging.add(table, values, origin, line)


def _is_sum(cells: Cells, record_id: str) -> bool:
    label = record_id or next(filter(None, cells.values()), "")
    return label.lower().rstrip(":") in SUMS and not all(cells.values())


def _refunded(charge: Record, status: str) -> Record | None:
    """Take out of a charge what it says of refunds. In the result, a blank amount means the whole charge."""
    amount, at, status = charge.pop("amount_refunded", ""), charge.pop("refunded_at", ""), word(status)
    if status.startswith("dispute"):
        charge["disputed"] = "true"
    if amount.strip("0.") or (status == "refunded" and not amount):
        return {"id": charge["id"], "amount_refunded": amount, "refunded_at": at}
    if "refund" in status:
        charge["status"] = ""  # some of it is gone, and the row does not say how much: leave it to a person
    return None
