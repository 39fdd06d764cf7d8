"""Tickets and customers, listed for staff."""

from collections.abc import Iterable

from tillkeeper.stores.database import Database, Row, marks

PREVIEW = 200  # characters


class Listing:
    def __init__(self, db: Database) -> None:
        self._db = db

    def tickets(
        self, limit: int, offset: int = 0, *, ticket_id: str = "", customer_ids: Iterable[str] = ()
    ) -> list[Row]:
        """The newest first, each with the start of its first message. Either filter may match."""
        ids = list(customer_ids)
        where = f"WHERE id = ? OR customer_id IN ({marks(ids) or 'NULL'})" if ticket_id or ids else ""
        sql = f"""SELECT t.*, (SELECT substr(text, 1, {PREVIEW}) FROM messages WHERE ticket_id = t.id
                               ORDER BY seq LIMIT 1) AS opening
                  FROM (SELECT id, customer_id, status, created_at FROM tickets {where}
                        ORDER BY created_at DESC, id DESC LIMIT ? OFFSET ?) t ORDER BY created_at DESC, id DESC"""
        return self._db.query(sql, [*([ticket_id, *ids] if where else []), limit, offset])

    def names(self, customer_ids: Iterable[str | None]) -> dict[str, str]:
        """From the embedded records alone: a list must not cost a call to the billing system for each row."""
        ids = [each for each in set(customer_ids) if each]
        sql = f"SELECT id, name FROM customers WHERE id IN ({marks(ids) or 'NULL'}) AND name <> ''"
        return {row["id"]: row["name"] for row in self._db.query(sql, ids)}

    def some_customers(self, limit: int) -> list[Row]:
        return self._db.query("SELECT id, name FROM customers ORDER BY id LIMIT ?", [limit])
