"""Amounts as people write them, to plain decimals."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache, lru_cache
from unicodedata import normalize

from babel.numbers import get_currency_symbol

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.money import MAX_DIGITS, decimals, to_major, to_minor

WRITTEN = re.compile(r"([-+]?)\s*([^\d\s.,()+-]*)\s*(-?)([0-9.,](?:[0-9.,'’\s]*[0-9.,])?)\s*([^\d\s.,()+-]*)(-?)")
EXPONENT = re.compile(r"-?[0-9]([.,][0-9]+)?[eE][-+]?0?[0-9]")
EITHER = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")  # 1,234 and 1.234 each have two readings
GROUPS = r"[0-9]*|[1-9][0-9]{{0,2}}(?:[{0}'’\s][0-9]{{2,3}})*[{0}'’\s][0-9]{{3}}"
NUMBER = {
    mark: re.compile(rf"({GROUPS.format(group)})(?:[{mark}]([0-9]+))?") for mark, group in ((".", ","), (",", "."))
}


def read_amount(text: str, currency: str, file_mark: Callable[[], str | None]) -> str:
    """`1.234,50 €` is `1234.50`. `file_mark` gives the file's decimal mark, and is asked only when it matters."""
    text = normalize("NFKC", text)  # full-width digits and signs
    if EXPONENT.fullmatch(text):
        return read_amount(f"{Decimal(text.replace(',', '.')):f}", currency, lambda: ".")
    sign, digits, symbol = _parts(text)
    if symbol and not _stands_for(symbol, currency):
        raise InvalidInput(f'"{text}" is not an amount{f" in {currency}" if currency else ""}: write it like 49.00')
    if either := EITHER.fullmatch(digits):
        mark = file_mark() or _usual_mark(either[1], currency)
        if mark is None:
            raise InvalidInput(
                f'"{text}" could have thousands or decimals: say which mark is decimal, with --decimal point or comma'
            )
    else:
        mark = shown_mark(text) or "."
    number = NUMBER[mark].fullmatch(digits)
    whole = re.sub(r"\D", "", number[1]).lstrip("0") if number else ""
    if not number or len(whole) > MAX_DIGITS or len(number[2] or "") > 2 * MAX_DIGITS:
        raise InvalidInput(f'"{text}" is not an amount: write it like 49.00')
    plain = f"{whole or 0}.{number[2]}" if number[2] else whole or "0"
    return sign + plain if plain.strip("0.") else plain


def read_quantity(text: str, file_mark: Callable[[], str | None]) -> str:
    whole, _, fraction = read_amount(text, "", lambda: file_mark() or ("." if "," in text else None)).partition(".")
    if whole.startswith("-") or fraction.strip("0"):
        raise InvalidInput(f'"{text}" is not a quantity: write a whole number, like 1200')
    return whole


@lru_cache(65536)
def shown_mark(text: str) -> str | None:
    """The decimal mark that this amount proves, if it can be read in one way only."""
    digits = _parts(text)[1]
    marks = [mark for mark, number in NUMBER.items() if number.fullmatch(digits)]
    return marks[0] if len(marks) == 1 else None


@lru_cache(65536)
def in_currency(amount: str, currency: str) -> str:
    """`49` in USD is `49.00`. A fraction of the smallest unit is refused."""
    return to_major(to_minor(amount, currency), currency)


def _parts(text: str) -> tuple[str, str, str]:
    bracketed = text.startswith("(") and text.endswith(")")
    match = WRITTEN.fullmatch((text[1:-1] if bracketed else text).replace("−", "-")) if len(text) < 80 else None
    if not match or (match[2] and match[5]):
        return "", "?", ""
    return "-" if bracketed or "-" in (match[1], match[3], match[6]) else "", match[4], match[2] or match[5]


def _usual_mark(written: str, currency: str) -> str | None:
    """7,400 yen has no decimals to show, and 1.250 dinars has three."""
    return "." if currency and (written, decimals(currency)) in ((",", 0), (".", 3)) else None


@cache
def _stands_for(symbol: str, currency: str) -> bool:
    if not currency:
        return symbol in "$€£¥" or (len(symbol) == 3 and symbol.isupper())
    usual = get_currency_symbol(currency, "en_US")
    return symbol.upper() in (currency, usual, usual[-1], currency[:2] + usual[-1])
