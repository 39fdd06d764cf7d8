"""Dates and times as people write them, to ISO 8601 in UTC."""

import re
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.time import stamp

USUAL = re.compile(r"(20\d\d-\d\d-\d\d)[T ]([01]\d:\d\d:\d\d|2[0-3]:\d\d:\d\d)(Z|\+00:00)?")
NUMERIC = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)[,T ]*(.*)")
YEAR_FIRST = re.compile(r"(\d{4})[./年-](\d{1,2})[./月-](\d{1,2})(?!\d)[日,T ]*(.*)")
CLOCK = re.compile(r"(?:(\d{1,2}):(\d\d)(?::(\d\d))? ?([ap]m)? ?(utc|gmt|z)?)?", re.IGNORECASE)
NUMBER = re.compile(r"\d+([.,]\d+)?")
COMPACT = re.compile(r"((?:19|2[01])\d{6})(\d{4}|\d{6})(?:[.,]0+)?")  # Unix time has 10 or 13 digits
DAY_AND_HOUR = re.compile(r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])(?:[.,]0+)?")
WRITTEN_CLOCK = re.compile(r":|\d{8}[T ]?\d\d|\d ?[ap]\.?m", re.IGNORECASE)
YEARS = range(1971, 2200)
SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
SPREADSHEET_DAYS = range(32874, 73051)  # 1990 to 2099


def read_time(text: str, zone: tzinfo, file_order: Callable[[], str | None]) -> str:
    """A time with no offset is in `zone`. `file_order` gives `dmy` or `mdy`, and is asked only when it matters."""
    try:
        if (usual := USUAL.fullmatch(text)) and (usual[3] or zone is UTC):  # most rows, several times faster
            datetime.fromisoformat(text)
            return f"{usual[1]}T{usual[2]}+00:00"
        moment = _moment(text, file_order)
        if moment.year in YEARS:
            return stamp(moment if moment.tzinfo else moment.replace(tzinfo=zone if _has_clock(text, moment) else UTC))
    except InvalidInput:
        raise
    except (ValueError, OverflowError, OSError, Warning):
        pass
    raise InvalidInput(f'"{text}" is not a date: write it like 2026-03-31 or 2026-03-31T09:00:00Z')


def is_written_as_midnight(text: str, file_order: Callable[[], str | None]) -> bool:
    """Of a time that `read_time` has accepted: whether it shows no time of day, or 00:00, in whatever zone."""
    return _moment(text, file_order).time() == time.min


def zone_named(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput(f'"{name}" is not a time zone: write it like Europe/Paris') from None


def shown_order(text: str) -> str | None:
    """The order of day and month that this date proves, if any."""
    match = NUMERIC.match(text)
    if not match:
        return None
    return "dmy" if int(match[1]) > 12 else "mdy" if int(match[3]) > 12 else None


def _has_clock(text: str, moment: datetime) -> bool:
    """A bare date stays on its day in any zone."""
    return bool(moment.hour or moment.minute or WRITTEN_CLOCK.search(text))


def _moment(text: str, file_order: Callable[[], str | None]) -> datetime:
    if match := COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{match[1]}T{match[2]}")
    if DAY_AND_HOUR.fullmatch(text):
        raise InvalidInput(f'"{text}" could be a day and an hour, or Unix time: write it like 2026-03-31T09:00:00Z')
    if NUMBER.fullmatch(text) and not (len(text) == 8 and text.isdigit()):
        return _counted(float(text.replace(",", ".")))
    if match := NUMERIC.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        order = shown_order(text) or ("dmy" if first == second else file_order())
        if order is None and match[2] != ".":
            raise InvalidInput(f'"{text}" could be day first or month first: say which, with --dates dmy or mdy')
        day, month = (second, first) if order == "mdy" else (first, second)
        return _at(year if year > 99 else 2000 + year - 100 * (year > 70), month, day, match[5])
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        match = YEAR_FIRST.fullmatch(text)
        return _at(int(match[1]), int(match[2]), int(match[3]), match[4]) if match else _in_words(text)


def _counted(number: float) -> datetime:
    """A spreadsheet's count of days, or Unix time in seconds or milliseconds."""
    if int(number) in SPREADSHEET_DAYS:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    seconds = number / 1000 if number > 1e11 else number
    if seconds < 6e8:  # before 1989: some other kind of number
        raise ValueError(number)
    return datetime.fromtimestamp(seconds, UTC)


def _at(year: int, month: int, day: int, rest: str) -> datetime:
    clock = CLOCK.fullmatch(rest)
    if not clock or (clock[4] and int(clock[1]) > 12):
        return _in_words(f"{year}-{month:02}-{day:02} {rest}")
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "pm")
    return datetime(year, month, day, hour, minute, second, tzinfo=UTC if clock[5] else None)


@lru_cache(4096)
def _in_words(text: str) -> datetime:
    from dateutil.parser import parse

    if len(text) > 80 or not re.search(r"[A-Za-z]{3}|^\d{4}-", text):
        raise ValueError(text)
    text = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would reverse the sign of GMT+2
    with warnings.catch_warnings(action="error"):  # an unknown zone name is only a warning
        one, other = (parse(text, default=datetime.fromisoformat(day)) for day in ("2000-01-01", "2004-03-03"))
    if one != other:  # the text lacks a day, month or year
        raise ValueError(text)
    return one
