"""The `Billing` protocol, on Stripe."""

import os
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Self

from tillkeeper.domain.billing import Action, Receipt
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.records import Account, Customer, Plan, Subscription
from tillkeeper.domain.time import Clock, now
from tillkeeper.stores.stripe import payments
from tillkeeper.stores.stripe.accounts import Accounts
from tillkeeper.stores.stripe.api import TIMEOUT_SECONDS, StripeApi, connect, path
from tillkeeper.stores.stripe.catalogue import Catalogue
from tillkeeper.stores.stripe.subscriptions import Subscriptions

if TYPE_CHECKING:
    from stripe import StripeClient


class StripeBilling:
    """Live reads and writes. `api_base` and `timeout` go with a key; a client brings its own."""

    settle_seconds = 300.0

    def __init__(
        self,
        client_or_key: "StripeClient | str",
        clock: Clock = now,
        *,
        api_base: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        client = connect(client_or_key.strip(), api_base, timeout) if isinstance(client_or_key, str) else client_or_key
        self._api = StripeApi(client)
        catalogue = Catalogue(self._api, clock)
        self._accounts = Accounts(self._api, catalogue)
        self._subscriptions = Subscriptions(self._api, catalogue, clock)
        self.live: bool = self._api.live

    @classmethod
    def from_environment(cls, clock: Clock, allow_live: bool) -> Self:
        key = os.environ.get("STRIPE_API_KEY", "").strip()
        if not key:
            raise InvalidInput("Stripe billing has no key: set STRIPE_API_KEY to a secret or restricted key")
        billing = cls(key, clock, api_base=os.environ.get("STRIPE_API_BASE", "").strip())
        if billing.live and not allow_live:
            raise InvalidInput(
                "STRIPE_API_KEY is a live key, and the sample company's rules are still in policies/: "
                "replace them with your own, or use a test key"
            )
        return billing

    def account(self, customer_id: str, *, recent: int | None = None, include: Sequence[str] = ()) -> Account | None:
        return self._accounts.read(customer_id)

    def find_customers(self, email: str) -> list[Customer]:
        return self._accounts.with_email(email)

    def preview_plan_change(self, subscription: Subscription, plan: Plan, at: datetime) -> int | None:
        return self._subscriptions.preview(self._api.get(path("subscriptions", subscription.id)), plan.id, at)

    def issue_refund(self, action: Action) -> Receipt:
        return payments.refund(self._api, action)

    def credit_account(self, action: Action) -> Receipt:
        return payments.credit(self._api, action)

    def change_plan(self, action: Action) -> Receipt:
        return self._subscriptions.change_plan(action)

    def cancel_subscription(self, action: Action) -> Receipt:
        return self._subscriptions.cancel(action)

    def find_receipt(self, action: Action) -> Receipt | None:
        """This also finishes what an interrupted plan change owes: voiding its unpaid invoice, or an old schedule."""
        if action.name == "issue_refund":
            return payments.find_refund(self._api, action)
        if action.name == "credit_account":
            return payments.find_credit(self._api, action)
        return self._subscriptions.find(action)
