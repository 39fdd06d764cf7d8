import pytest
from company import account, ago


@pytest.fixture
def two_charges(desk):
    """C1 paid PP-700 ten days ago, and the latest charge, PP-C1-1, three days ago."""
    records = account()
    earlier = {"customer_id": "C1", "amount": "49.00", "currency": "USD"}
    records["invoices"].append(earlier | {"id": "INV-700", "subscription_id": "sub_C1", "issued_at": ago(10)})
    paid = {"id": "PP-700", "invoice_id": "INV-700", "created_at": ago(10), "status": "succeeded", "disputed": "false"}
    records["charges"].append(earlier | paid)
    desk.import_records(records)
    return desk
