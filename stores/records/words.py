"""The one stored spelling of each status, flag, currency and other word that a rule compares."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from babel.numbers import list_currencies

from tillkeeper.domain.errors import InvalidInput

Parse = Callable[[str], str]

FLAGS = {"true": "t yes y 1 1_0 x on wahr vrai verdadero ja", "false": "f no n 0 0_0 off falsch faux falso nein"}
CHARGE_STATUSES = {
    "succeeded": "paid success successful captured settled complete completed refunded partially_refunded"
    " partial_refund refund_pending disputed dispute_won dispute_lost",
    "pending": "processing uncaptured authorized authorised requires_capture",
    "failed": "declined blocked canceled cancelled void voided expired reversed incomplete requires_action"
    " requires_confirmation requires_payment_method",
}
REFUND_STATUSES = {
    "succeeded": "success successful complete completed paid refunded",
    "pending": "processing requires_action",
    "failed": "canceled cancelled declined",
}
SUBSCRIPTION_STATUSES = {
    "active": "",
    "trialing": "trial trialling in_trial",
    "past_due": "pastdue overdue",
    "unpaid": "",
    "paused": "",
    "incomplete": "",
    "incomplete_expired": "",
    "canceled": "cancelled ended expired",
}
INTERVALS = {
    **dict.fromkeys(("monthly", "months", "mo", "1_month"), "month"),
    **dict.fromkeys(("yearly", "years", "yr", "1_year", "annual", "annually", "12_months"), "year"),
    "weekly": "week",
    "daily": "day",
}
SYMBOLS = {"€": "EUR", "£": "GBP", "US$": "USD"}


def parser(table: str, column: str) -> Parse | None:
    """How to respell a column's values, or `None` if they are kept as written."""
    return PARSERS.get(f"{table}.{column}") or PARSERS.get(column)


@lru_cache(4096)
def word(text: str) -> str:
    """`Past Due` is `past_due`."""
    return re.sub(r"[\W_]+", "_", text.lower()).strip("_")


def _one_of(spellings: dict[str, str]) -> Parse:
    known = {other: name for name, others in spellings.items() for other in (name, *others.split())}

    def parse(text: str) -> str:
        found = known.get(text) or known.get(word(text))
        if found is None:
            raise InvalidInput(f'"{text}" is not one of {", ".join(spellings)}: correct it, or leave it blank')
        return found

    return parse


@cache
def currency(text: str) -> str:
    code = SYMBOLS.get(text, text.upper())
    if code not in list_currencies():
        raise InvalidInput(f'"{text}" is not a currency code: write it like USD')
    return code


def _last4(text: str) -> str:
    digits = text.removesuffix(".0")
    return digits.zfill(4) if digits.isdigit() else text  # a spreadsheet drops the zeros of 0042


def _identifier(text: str) -> str:
    if "+" in text and re.fullmatch(r"\d([.,]\d+)?[eE]\+\d+", text):
        raise InvalidInput(f'"{text}" is an id that a spreadsheet has rounded: export again, with the column as text')
    return text


flag = _one_of(FLAGS)
PARSERS: dict[str, Parse] = {
    "charges.status": _one_of(CHARGE_STATUSES),
    "refunds.status": _one_of(REFUND_STATUSES),
    "subscriptions.status": _one_of(SUBSCRIPTION_STATUSES),
    **dict.fromkeys(("status", "reason", "billing_reason"), word),
    **dict.fromkeys(("id", "customer_id", "subscription_id", "invoice_id", "charge_id"), _identifier),
    "disputed": flag,
    "cancel_at_period_end": flag,
    "currency": currency,
    "interval": lambda text: INTERVALS.get(word(text), word(text)),
    "last4": _last4,
    "tier": str.lower,
    "region": str.upper,
}
