"""Money is an integer count of minor units, with a currency. No float ever touches it."""

from decimal import Decimal, InvalidOperation
from functools import cache, lru_cache

from babel.numbers import format_currency, get_currency_precision

from tillkeeper.domain.errors import InvalidInput

MAX_DIGITS = 15


@cache
def decimals(currency: str) -> int:
    return get_currency_precision(currency)


def to_minor(amount: str | int | Decimal, currency: str) -> int:
    """`"49.00"` in USD is 4900. A fraction of the smallest unit is refused, never rounded."""
    try:
        major = Decimal(amount)
    except InvalidOperation:
        raise InvalidInput(f'"{amount}" is not an amount: write it like 49.00') from None
    if not major.is_finite() or abs(major.adjusted()) > MAX_DIGITS:
        raise InvalidInput(f'"{amount}" is not an amount: write it like 49.00')
    minor = major.scaleb(decimals(currency))
    if minor != minor.to_integral_value():
        raise InvalidInput(f"{amount} has too many decimals: {currency} has {decimals(currency)}")
    return int(minor)


def to_major(minor: int, currency: str) -> str:
    """4900 in USD is `"49.00"`: the form of amounts in files and in actions' arguments."""
    return str(Decimal(minor).scaleb(-decimals(currency)))


@lru_cache(maxsize=1024)
def display(minor: int, currency: str) -> str:
    """4900 in USD is `"$49.00"`: the form of amounts in replies."""
    return format_currency(Decimal(to_major(minor, currency)), currency, locale="en_US")


def share(amount: int, part: int, whole: int) -> int:
    """`amount` times `part` over `whole`, rounded half up."""
    return (2 * amount * part + whole) // (2 * whole)
