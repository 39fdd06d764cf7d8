"""Stripe's amounts have their own number of decimals, which for ISK, HUF and others is not the currency's."""

from decimal import Decimal
from math import ceil, floor

from tillkeeper.domain.money import decimals, to_major

# fmt: off
NO_DECIMALS = {
    "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF",
}
# fmt: on
THREE_DECIMALS = {"BHD", "JOD", "KWD", "OMR", "TND"}


def from_stripe(amount: int, currency: str, *, round_up: bool = False) -> int:
    """Our minor units. Stripe can hold a fraction of one, so the caller says which way is safe."""
    minor = Decimal(amount).scaleb(decimals(currency.upper()) - _places(currency))
    return ceil(minor) if round_up else floor(minor)


def to_stripe(minor: int, currency: str) -> int:
    return int(Decimal(to_major(minor, currency.upper())).scaleb(_places(currency)))


def _places(currency: str) -> int:
    return 0 if currency.upper() in NO_DECIMALS else 3 if currency.upper() in THREE_DECIMALS else 2
