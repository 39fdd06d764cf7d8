import pytest
from databases import fresh_database
from fake_stripe import FakeStripe

from tillkeeper.stores.embedded_billing import EmbeddedBilling
from tillkeeper.stores.records.importing import import_tables
from tillkeeper.stores.schema import migrate
from tillkeeper.testing import BillingContract


class TestEmbeddedBilling(BillingContract):
    @pytest.fixture
    def billing(self, records, clock, tmp_path):
        db = fresh_database(tmp_path / "desk.db")
        migrate(db)
        import_tables(db, records)
        yield EmbeddedBilling(db, clock)
        db.close()


class TestStripeBilling(BillingContract):
    @pytest.fixture
    def billing(self, records, clock):
        with FakeStripe(clock) as stripe:
            yield stripe.load(records).billing()
