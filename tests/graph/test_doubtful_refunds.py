"""Under a rule that asks for no confirmation, a refund is still paid unasked only when its charge is beyond doubt."""

import pytest
from company import account, ago, refunds, said, say

RULE = """## Refunds
We refund any payment within 60 days.
```rule
request: refund_request
when: charge.age_days <= 60
do: issue_refund
```
"""


@pytest.fixture
def generous(make_desk):
    """PP-1001 is $20 of 17 September, and PP-2002 is $49 of 17 October."""
    desk, records = make_desk(blank=True), account()
    (desk.path / "policies/refunds.md").write_text(RULE)
    earlier = {"amount": "20.00", "created_at": ago(33), "issued_at": ago(33)}
    records["invoices"].append(records["invoices"][0] | earlier | {"id": "INV-1001"})
    records["charges"].append(records["charges"][0] | earlier | {"id": "PP-1001", "invoice_id": "INV-1001"})
    records["charges"][0]["id"] = "PP-2002"
    desk.import_records(records)
    return desk


def offered(out):
    return [action["args"]["charge_id"] for action in out["question"]["actions"]]


@pytest.mark.parametrize(
    ("text", "charge"),
    [
        ("Please refund me.", "PP-2002"),
        ("Please refund PP-1001.", "PP-1001"),
        ("Please refund the $20 charge.", "PP-1001"),
        ("Please refund my September payment.", "PP-1001"),
        ("Please refund the charge of 19 September.", "PP-1001"),
        ("I did not authorise the $20 charge, please refund it.", "PP-1001"),
        ("There has been no refund of PP-2002 yet. Please refund it.", "PP-2002"),
        ("Please refund me, I cannot use it for the next month", "PP-2002"),
        ("If you don't refund PP-2002 I will be very cross. Please refund it.", "PP-2002"),
    ],
)
def test_a_plain_request_is_paid_at_once(generous, text, charge):
    say(generous, text)
    assert [paid for paid, _ in refunds(generous)] == [charge]


@pytest.mark.parametrize(
    "text",
    [
        "Don't refund PP-2002, refund PP-1001",
        "Please refund PP-1001. PP-2002 is fine, keep that one.",
        "Refund the $20 charge, not the $49 one",
        "refund the $20 charge not the $49 one",
        "Refund my September charge but not the October one",
        "Please refund the September payment rather than this month's.",
    ],
)
def test_a_charge_that_the_customer_rules_out_is_left_alone(generous, text):
    assert (offered(say(generous, text)), refunds(generous)) == (["PP-1001"], [])
    say(generous, "Yes")
    assert refunds(generous) == [("PP-1001", "20.00")]


@pytest.mark.parametrize(
    "text", ["Please refund the previous charge, not the latest one", "I want a refund, but not for the $49 charge."]
)
def test_the_desk_asks_when_its_only_guess_is_ruled_out(generous, text):
    assert say(generous, text)["question"]["kind"] == "charge"
    assert (offered(say(generous, "PP-1001")), refunds(generous)) == (["PP-1001"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Please refund the previous charge.",
        "Please refund last year's payment.",
        "I paid $20 and later $49. Please refund the smaller.",
        "PP-2002 was for this month. Please refund PP-1001.",
        "Please refund my March payment.",
        "Please refund my Business plan payment",
    ],
)
def test_a_guess_is_quoted_first(generous, text):
    assert (say(generous, text)["question"]["kind"], refunds(generous)) == ("confirm", [])


@pytest.mark.parametrize(
    "text",
    [
        "Please don't refund PP-C1-2, I want it as a credit instead",
        "I was charged twice. Please keep the extra payment as credit.",
        "You billed me twice, just put it towards next month.",
        "I was charged twice. Don't refund it yet, I just want to know why.",
    ],
)
def test_a_double_charge_is_not_refunded_against_the_customers_word(desk, text):
    desk.import_records(account(doubled=True))
    assert (say(desk, text)["status"] in ("handed_off", "waiting_customer"), refunds(desk)) == (True, [])


@pytest.mark.parametrize(
    "text",
    [
        "I was charged twice. I want it back on my card, not as a credit.",
        "I was charged twice. Please refund it or keep it as credit.",
        "I was charged twice. Please refund it to my card.",
        "I was charged twice. Keep the first one and refund the other.",
    ],
)
def test_a_double_charge_is_refunded_when_the_customer_is_not_against_it(desk, text):
    desk.import_records(account(doubled=True))
    assert "refunded the extra" in said(say(desk, text))
