import sys

import pytest
import stripe as sdk
from fake_stripe import KEY

from tillkeeper.domain.errors import BillingUnavailable, InvalidInput
from tillkeeper.stores.stripe.api import API_VERSION
from tillkeeper.stores.stripe.billing import StripeBilling
from tillkeeper.testing import REFUND, WRITES, carry_out, read


@pytest.fixture
def start(monkeypatch, stripe, clock):
    def from_environment(key, base=stripe.url, allow_live=False):
        monkeypatch.setenv("STRIPE_API_KEY", key)
        monkeypatch.setenv("STRIPE_API_BASE", base)
        return StripeBilling.from_environment(clock, allow_live)

    return from_environment


def test_the_key_and_the_address_come_from_the_environment(start, stripe):
    billing = start(f"{KEY}\n", f"{stripe.url}/")
    assert (billing.live, read(billing).customer.name) == (False, "Ada")


@pytest.mark.parametrize("key", ["sk_live_abc", "rk_live_abc", "sk_live_a_test_b", "sk_abc"])
def test_a_live_key_is_refused_beside_the_sample_rules_and_nowhere_else(start, stripe, key):
    with pytest.raises(InvalidInput, match="live key") as refusal:
        start(key)
    assert key not in str(refusal.value)
    assert start(key, allow_live=True).live
    assert stripe.requests == []


@pytest.mark.parametrize(
    ("key", "message"), [(" ", "set STRIPE_API_KEY"), ("pk_test_abc", "not a secret key"), ("sk_test_a\nb", "copy it")]
)
def test_a_missing_or_unusable_key_is_named(start, key, message):
    with pytest.raises(InvalidInput, match=message):
        start(key)


def test_a_missing_extra_says_what_to_install(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "stripe", None)
    with pytest.raises(InvalidInput, match=r'pip install "\.\[stripe\]"'):
        start(KEY)


def test_an_address_without_https_is_refused(start, stripe):
    with pytest.raises(InvalidInput, match="https://"):
        start(KEY, stripe.url.removeprefix("http://"))


def test_a_wrong_key_is_reported_without_repeating_it(start):
    with pytest.raises(BillingUnavailable, match="does not accept the API key") as error:
        read(start("rk_test_wrong"))
    assert "wrong" not in str(error.value)


def test_no_telemetry_is_sent(stripe, monkeypatch):
    monkeypatch.setattr(sdk, "enable_telemetry", True)
    read(stripe.billing())
    assert not any("telemetry" in str(headers).lower() for headers in stripe.headers)


def test_a_client_of_your_own_is_held_to_our_version_and_makes_no_blind_retries(stripe):
    client = sdk.StripeClient(
        KEY, base_addresses={"api": stripe.url}, stripe_version="2020-08-27", max_network_retries=2
    )
    billing = StripeBilling(client)
    stripe.fail("POST /v1/refunds", 500)
    with pytest.raises(BillingUnavailable):
        billing.issue_refund(REFUND)
    assert (billing.live, len(stripe.sent("POST /v1/refunds"))) == (False, 1)
    assert {headers["Stripe-Version"] for headers in stripe.headers} == {API_VERSION}


def test_the_fake_has_no_field_that_the_sdk_does_not_declare(stripe, billing):
    for action in WRITES:
        carry_out(billing, action)
    for kind, records in stripe.records.items():
        declared = getattr(sdk, kind.title().replace("_", "")).__annotations__
        assert {field for record in records.values() for field in record} <= declared.keys(), kind
