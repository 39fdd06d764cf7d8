import pytest
from company import account
from served import Site


@pytest.fixture
def site(desk):
    """C1 was charged twice, under the approval limit; BIG twice, over it; C2 once."""
    for records in (account(doubled=True), account("BIG", plan="business", doubled=True), account("C2")):
        desk.import_records(records)
    return Site(desk)
