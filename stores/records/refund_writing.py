"""Writes refunds, from their own rows and from charges' totals, so that each counts once."""

from collections import defaultdict
from collections.abc import Iterable

from tillkeeper.domain.money import to_minor
from tillkeeper.domain.time import now, stamp
from tillkeeper.stores.database import Database
from tillkeeper.stores.records.columns import Record
from tillkeeper.stores.records.refunds import ChargeRefunds, rest_id
from tillkeeper.stores.records.report import ImportReport
from tillkeeper.stores.records.staging import Staged, Staging
from tillkeeper.stores.records.writing import by_id, check, merged, save, select, write


class RefundWriter:
    def __init__(self, db: Database, staging: Staging, report: ImportReport, *, newer: bool, sandbox: bool) -> None:
        self._db, self._staging, self._report, self._sandbox = db, staging, report, sandbox
        self._newer, self._now = newer, stamp(now())

    def rows(self, batch: list[Staged]) -> None:
        stored = by_id(self._db, "refunds", (staged.values["id"] for staged in batch))
        rows = [merged("refunds", staged, stored.get(staged.values["id"])) for staged in batch]
        charges = by_id(self._db, "charges", {row["charge_id"] for row in rows})
        for row, staged in zip(rows, batch, strict=True):
            self._tie(row, staged, charges.get(row["charge_id"]))
        made = self._made_by_desk(charges)
        for row in rows:
            if row["id"] in made.values() and row["id"] in stored:
                row["reason"] = stored[row["id"]]["reason"] or row["reason"]
            if row["id"] == rest_id(row["charge_id"]) and not self._newer:
                row |= stored.get(row["id"], {})  # only totals and other refunds move it
        settled = [row for row in rows if row["id"] in stored or row["charge_id"] not in charges]
        save(self._db, "refunds", settled, stored, self._report)
        new = defaultdict(list)
        for row in rows:
            if row["id"] not in stored and row["charge_id"] in charges:
                new[row["charge_id"]].append(row)
        self._add(new, {charge_id: charges[charge_id] for charge_id in new}, made)

    def totals(self, batch: list[Staged]) -> None:
        charges = by_id(self._db, "charges", (staged.values["id"] for staged in batch))
        groups, before = self._load(charges, self._made_by_desk(charges))
        for staged in batch:
            charge = charges[staged.values["id"]]
            total = {"id": charge["id"], "charge_id": charge["id"], "currency": charge["currency"]}
            total["amount"] = staged.values["amount_refunded"] or charge["amount"]
            check("refunds", total, staged, charge["currency"])
            amount = to_minor(total["amount"], charge["currency"])
            if amount > to_minor(charge["amount"], charge["currency"]):
                raise staged.refuse("amount_refunded", f"it is more than the charge, {charge['amount']}: correct it")
            if charge["status"] not in ("failed", "pending"):  # Stripe shows a released hold as refunded
                groups[charge["id"]].hear_total(amount, staged.values["refunded_at"], self._now)
        for row in self._store(groups, before):
            if row["id"] == rest_id(row["charge_id"]):
                counts = self._report.counts("refunds")
                counts.added += row["id"] not in before
                counts.updated += row["id"] in before

    def _add(self, new: dict[str, list[Record]], charges: dict[str, Record], made: dict[str, str]) -> None:
        groups, before = self._load(charges, made)
        for charge_id, group in groups.items():
            rest = rest_id(charge_id)
            # Our own older export holds rows that have since given way to the provider's.
            rows = [r for r in new[charge_id] if r["id"] not in made and not (r["id"] == rest and group.has_total)]
            counts = self._report.counts("refunds")
            counts.added += len(rows)
            counts.unchanged += len(new[charge_id]) - len(rows)
            # A refund that the input lists under the desk's id is not another row of the same input.
            group.own = {own for own in group.own if not self._sandbox and not self._staging.has("refunds", own)}
            if self._staging.has("refunds", rest) and not any(row["counted_at"] for row in group.rows.values()):
                group.rows |= {row["id"]: row for row in rows}
                continue
            for own, provider in group.add(rows).items():
                sql = "UPDATE record_changes SET reference = ? WHERE record_id = ? AND reference = ?"
                self._db.execute(sql, [provider, charge_id, own])
                self._report.remark("Refunds recognised as the desk's own, and counted once", provider)
        self._store(groups, before)

    def _tie(self, row: Record, staged: Staged, charge: Record | None) -> None:
        if charge:
            row["customer_id"], row["currency"] = charge["customer_id"], row["currency"] or charge["currency"]
            if row["currency"] != charge["currency"]:
                raise staged.refuse("currency", other_currency(row, charge))
        else:
            row["customer_id"] = ""
            self._report.remark("Refunds that count once their charge is imported", row["id"])
        check("refunds", row, staged, row["currency"])

    def _made_by_desk(self, charges: Iterable[str]) -> dict[str, str]:
        """The id that the desk gave each of its refunds, and the id that it has now."""
        changes = select(self._db, "record_changes", "record_id", charges)
        return {f"re_{row['action_id']}": row["reference"] for row in changes if row["name"] == "issue_refund"}

    def _load(
        self, charges: dict[str, Record], made: dict[str, str]
    ) -> tuple[dict[str, ChargeRefunds], dict[str, Record]]:
        groups = {charge_id: ChargeRefunds(charge, {}, set()) for charge_id, charge in charges.items()}
        before = {row["id"]: row for row in select(self._db, "refunds", "charge_id", charges)}
        for row in before.values():
            group = groups[row["charge_id"]]
            group.rows[row["id"]] = dict(row)
            if row["id"] in made and row["status"] != "failed":
                group.own.add(row["id"])
        return groups, before

    def _store(self, groups: dict[str, ChargeRefunds], before: dict[str, Record]) -> list[Record]:
        after = {row["id"]: row for group in groups.values() for row in group.rows.values()}
        if gone := before.keys() - after.keys():
            self._db.execute_many("DELETE FROM refunds WHERE id = ?", [[refund_id] for refund_id in gone])
        changed = [row for row in after.values() if row != before.get(row["id"])]
        write(self._db, "refunds", changed)
        return changed


def other_currency(refund: Record, charge: Record) -> str:
    return (
        f"refund {refund['id']} is in {refund['currency']}, but its charge {charge['id']} is in {charge['currency']}:"
        " give the refund in the charge's currency"
    )
