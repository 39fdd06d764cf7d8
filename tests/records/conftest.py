from datetime import UTC, datetime
from itertools import count

import pytest
from databases import fresh_database

from tillkeeper.domain.billing import Action
from tillkeeper.stores.embedded_billing import EmbeddedBilling
from tillkeeper.stores.records.exporting import export_tables
from tillkeeper.stores.records.importing import import_files, import_tables
from tillkeeper.stores.schema import migrate


class Books:
    """One database, on 10 March 2026, with the desk's hand in it."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.db = folder, fresh_database(folder / "desk.db")
        migrate(self.db)
        self.billing = EmbeddedBilling(self.db, lambda: datetime(2026, 3, 10, 12, tzinfo=UTC))
        self._ids = count(1)

    def load(self, newer=False, sandbox=False, **tables):
        return import_tables(self.db, tables, newer=newer, sandbox=sandbox)

    def load_file(self, text, name="charges.csv", **options):
        (self.folder / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
        return import_files(self.db, [self.folder / name], **options)

    def rows(self, table=None):
        tables = export_tables(self.db)
        return tables[table] if table else tables

    def column(self, table, name):
        return [row[name] for row in sorted(self.rows(table), key=lambda row: row["id"])]

    def act(self, name, **args):
        action = Action(name, "C1", id=f"a{next(self._ids)}", currency="USD", **args)
        getattr(self.billing, name)(action)
        return action


@pytest.fixture
def books(tmp_path):
    books = Books(tmp_path / "one")
    yield books
    books.db.close()


@pytest.fixture
def other(tmp_path):
    books = Books(tmp_path / "other")
    yield books
    books.db.close()


@pytest.fixture
def charge():
    row = {"id": "ch1", "customer_id": "C1", "created_at": "2026-03-01T09:00:00Z", "amount": "50", "currency": "usd"}
    return row | {"status": "Paid", "disputed": "FALSE"}
