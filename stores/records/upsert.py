"""The one transaction of an import."""

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.database import Database
from tillkeeper.stores.embedded_billing import RECORDS_LOCK
from tillkeeper.stores.records.amounts import in_currency
from tillkeeper.stores.records.bulk import in_bulk
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.old_exports import changes_to, newest_customer, newest_subscription
from tillkeeper.stores.records.refund_writing import RefundWriter, other_currency
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staged, Staging
from tillkeeper.stores.records.writing import BLANK, by_id, check, merged, save, select, write

ORDER = ("plans", "subscriptions", "invoices", "customers", "charges", "orders")  # each after those that it consults
KEPT = "Rows older than a change made since, which was kept (--newer takes them as they are)"


class Upsert:
    def __init__(self, db: Database, staging: Staging, report: ImportReport, *, newer: bool, sandbox: bool) -> None:
        self._db, self._staging, self._report, self._newer = db, staging, report, newer
        self._refunds = RefundWriter(db, staging, report, newer=newer, sandbox=sandbox)
        self._repriced = False

    def run(self) -> None:
        with self._db.transaction(lock=RECORDS_LOCK, durable=True):
            for table in ORDER:
                with in_bulk(self._db, table, self._likely_writes(table)):
                    for batch in self._staging.batches(table):
                        self._rows(table, batch)
                for batch in self._staging.batches(f"implied_{table}"):
                    self._implied(table, batch)
            for batch in self._staging.batches("refunds"):
                self._refunds.rows(batch)
            for batch in self._staging.batches("totals"):
                self._refunds.totals(batch)
            if self._repriced:
                self._check_prices()
            further = {(o.layout.table, name) for o in self._staging.origins for name in o.layout.extra}
            self._db.execute_many("INSERT INTO record_columns VALUES (?, ?) ON CONFLICT DO NOTHING", sorted(further))

    def _likely_writes(self, table: str) -> int:
        """How many staged rows will change anything, judged by the first batch."""
        batch = next(self._staging.batches(table), [])
        stored = by_id(self._db, table, (staged.values["id"] for staged in batch))
        writes = sum(merged(table, row, old := stored.get(row.values["id"])) != old for row in batch)
        return writes and self._staging.count(table) * writes // len(batch)

    def _rows(self, table: str, batch: list[Staged]) -> None:
        ids = [staged.values["id"] for staged in batch]
        stored = by_id(self._db, table, ids)
        rows = [merged(table, staged, stored.get(record_id)) for staged, record_id in zip(batch, ids, strict=True)]
        if stored and not self._newer and table in ("customers", "subscriptions", "charges"):
            rows = self._newest(table, rows, batch, stored)
        if stored:  # a repeated import is mostly rows that need nothing
            news = [(row, staged) for row, staged in zip(rows, batch, strict=True) if row != stored.get(row["id"])]
            self._report.counts(table).unchanged += len(rows) - len(news)
            rows, batch = [row for row, _ in news], [staged for _, staged in news]
        plans = by_id(self._db, "plans", {row["plan_id"] for row in rows}) if table == "subscriptions" else {}
        for row, staged in zip(rows, batch, strict=True):
            if table == "subscriptions" and row["next_plan_id"] == row["plan_id"]:
                row["next_plan_id"] = ""  # the scheduled change has happened
            priced = plans.get(row["plan_id"], row) if plans else row
            check(table, row, staged, priced.get("currency", ""))
        changed = save(self._db, table, rows, stored, self._report)
        self._repriced |= table == "plans" and bool(changed)
        if table == "charges":
            self._follow({row["id"]: row for row in changed}, batch)

    def _newest(self, table: str, rows: list[Record], batch: list[Staged], stored: dict[str, Record]) -> list[Record]:
        changes = changes_to(self._db, stored) if table in ("customers", "subscriptions") else {}
        newest = []
        for row, staged in zip(rows, batch, strict=True):
            old, kept, stripe = stored.get(row["id"]), row, staged.origin.layout.stripe
            if old and table == "subscriptions":
                kept = newest_subscription(row, staged.values, old, changes.get(row["id"], []), stripe=stripe)
            elif old and table == "customers" and row["id"] in changes:
                kept = newest_customer(row, old, changes[row["id"]], self._billed_at(row["id"]))
            elif old and table == "charges" and stripe and old["disputed"] == "true":
                kept = row | {"disputed": "true"}  # Stripe goes on showing a dispute after it is closed
            if kept is not row and kept != row:
                self._report.remark(KEPT, row["id"])
            newest.append(kept)
        return newest

    def _billed_at(self, customer_id: str) -> str:
        invoices = select(self._db, "invoices", "customer_id", [customer_id])
        return max((row["issued_at"] for row in invoices if self._staging.has("invoices", row["id"])), default="")

    def _implied(self, table: str, batch: list[Staged]) -> None:
        """What one export says in passing about another table fills blanks, and overrules nothing."""
        stored = by_id(self._db, table, {staged.values["id"] for staged in batch})
        rows: dict[str, Record] = {}
        for staged in batch:
            record_id = staged.values["id"]
            if row := rows.get(record_id) or stored.get(record_id) or (BLANK[table] if table != "charges" else None):
                rows[record_id] = row = row | {c: value for c, value in staged.values.items() if not row[c]}
                check(table, row, staged, row.get("currency", ""))
        if changed := [row for row in rows.values() if row != stored.get(row["id"])]:
            write(self._db, table, changed)
            counts = self._report.counts(table)
            counts.added += sum(row["id"] not in stored for row in changed)
            counts.updated += sum(row["id"] in stored and not self._staging.has(table, row["id"]) for row in changed)
            self._repriced |= table == "plans"

    def _follow(self, charges: dict[str, Record], batch: list[Staged]) -> None:
        """Refunds belong to their charge's customer, whichever came first."""
        moved = []
        for refund in select(self._db, "refunds", "charge_id", charges):
            charge = charges[refund["charge_id"]]
            if refund["currency"] != charge["currency"] and not self._staging.has("refunds", refund["id"]):
                staged = next(staged for staged in batch if staged.values["id"] == charge["id"])
                raise staged.refuse("currency", other_currency(refund, charge))
            if refund["customer_id"] != charge["customer_id"]:
                moved.append(refund | {"customer_id": charge["customer_id"]})
        write(self._db, "refunds", moved)

    def _check_prices(self) -> None:
        sql = """SELECT min(subscriptions.id) AS id, plan_id, unit_amount, currency
                 FROM subscriptions JOIN plans ON plans.id = plan_id
                 WHERE unit_amount <> '' AND currency <> '' GROUP BY plan_id, unit_amount, currency"""
        for row in self._db.query(sql):
            try:
                in_currency(row["unit_amount"], row["currency"])
            except InvalidInput as error:
                problem = f"plan {row['plan_id']} does not fit the unit_amount of subscription {row['id']}"
                raise InvalidInput(f"{problem}: {error}. Correct one of them") from None
