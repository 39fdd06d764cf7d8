"""Business time. Every count of days is a difference of UTC calendar dates."""

from collections.abc import Callable
from datetime import UTC, date, datetime

Clock = Callable[[], datetime]


def now() -> datetime:
    return datetime.now(UTC)


def day(moment: datetime) -> date:
    return moment.astimezone(UTC).date()


def days_between(earlier: datetime, later: datetime) -> int:
    return (day(later) - day(earlier)).days


def whole_months_between(earlier: datetime, later: datetime) -> int:
    start, end = day(earlier), day(later)
    return (end.year - start.year) * 12 + end.month - start.month - (end.day < start.day)


def stamp(moment: datetime) -> str:
    """The stored form of a time: ISO 8601 in UTC, which sorts as text."""
    return moment.astimezone(UTC).isoformat()


def spoken(moment: datetime | str) -> str:
    """The form of a date in replies: `3 March 2026`. A string is a stored time or date."""
    on = date.fromisoformat(moment[:10]) if isinstance(moment, str) else day(moment)
    return f"{on.day} {on:%B %Y}"
