"""The prices that a customer may move to. They are the same for everyone, so they are read once a minute."""

from collections import defaultdict
from datetime import datetime, timedelta

from tillkeeper.domain.time import Clock
from tillkeeper.stores.stripe import marks, records
from tillkeeper.stores.stripe.api import Json, StripeApi, path

FRESH_FOR = timedelta(minutes=1)


class Catalogue:
    def __init__(self, api: StripeApi, clock: Clock) -> None:
        self._api, self._clock = api, clock
        self._read_at: datetime | None = None
        self._on_sale: dict[str, Json] = {}
        self._known: dict[str, Json] = {}

    def on_sale(self) -> dict[str, Json]:
        now = self._clock()
        if self._read_at is None or abs(now - self._read_at) > FRESH_FOR:
            prices = self._api.every(path("prices"), active=True, type="recurring", expand=["data.product"])
            self._known = {price["id"]: price for price in prices}
            self._on_sale, self._read_at = _offered(prices), now
        return self._on_sale

    def price(self, price_id: str) -> Json:
        """Any price, such as a retired one that a customer is still on."""
        known = self._known
        if price_id not in known:
            known[price_id] = self._api.get(path("prices", price_id), expand=["product"])
        return known[price_id]


def _offered(prices: list[Json]) -> dict[str, Json]:
    """One price for each product, interval and currency. Where nothing says which, none: it may be a private deal."""
    rivals: dict[tuple[str | None, ...], list[Json]] = defaultdict(list)
    for price in prices:
        if price["product"].get("active") and not records.odd_price(price) and _flag(price) != "false":
            rivals[price["product"]["id"], records.plan(price).interval, price["currency"]].append(price)
    choices = (
        [price for price in group if _flag(price) == "true"]
        or [price for price in group if price["id"] == price["product"].get("default_price")]
        or group
        for group in rivals.values()
    )
    return {choice[0]["id"]: choice[0] for choice in choices if len(choice) == 1}


def _flag(price: Json) -> str:
    return (marks.metadata(price["product"]) | marks.metadata(price)).get(f"{marks.PREFIX}on_sale", "").strip().lower()
