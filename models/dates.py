"""The days and months that a sentence names. Customers write about the past, so no year means the latest."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from tillkeeper.models.spans import NUMBER_WORDS, Span

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ORDINALS = {word: n for n, word in enumerate(_ORDINAL_WORDS.split(), 1)} | {"thirtieth": 30, "thirty first": 31}
_ORDINALS |= {f"twenty {word}": n for n, word in enumerate(_ORDINAL_WORDS.split()[:9], 21)}
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?"
)
_SPOKEN_DAY = "|".join(word.replace(" ", "[ -]") for word in _ORDINALS)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
_ANY = re.compile(rf"\b(?:{_MONTH}|ago|last|this|previous|tonight)\b|day|\d")
_CALENDAR = [
    re.compile(pattern, re.I)
    for pattern in (
        r"\b(?P<year>20\d\d)[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)\b",
        r"(?<![\w./-])(?P<day>\d\d?)(?P<either>[/.-])(?P<month>\d\d?)(?P=either)(?P<year>20\d\d|\d\d)(?![\w/-])",
        r"(?<=\bon )(?P<day>\d\d?)(?P<either>/)(?P<month>\d\d?)(?![\w/])",
        rf"\b(?:the )?(?P<day>{_DAY}|(?:{_SPOKEN_DAY})(?= of))(?: of "
        rf"|[ -])?(?P<month>{_MONTH})\b(?! (?:be|have)\b){_YEAR}",
        rf"\b(?P<month>{_MONTH})\.? (?:the )?(?P<day>{_DAY}|{_SPOKEN_DAY})\b(?![.,]\d| times){_YEAR}",
        rf"\b(?P<month>{_MONTH})(?: of)? (?P<year>20\d\d)\b",
        r"(?:(?<=\bon )|(?<=\bfrom ))the (?P<day>\d\d?)(?:st|nd|rd|th)\b(?! (?:time|attempt|try|floor|charge|payment))",
    )
]
_MONTH_ALONE = re.compile(
    rf"\b(?!may\b|mar\b|jan\b)(?:{_MONTH})\b|(?:(?<=\b(?:in|of) )|(?<=\b(?:for|the) )|(?<=\b(?:from|last) )|^)"
    r"(?:may|mar|jan)\b(?! (?:i|we|be|have|you|not)\b)|\bmay(?='s| (?:invoice|charge|payment|bill|receipt))",
    re.I,
)
_RELATIVE = re.compile(
    r"\b(?:(?P<two>day before yesterday)|(?P<one>yesterday|last night)|(?P<none>today|this (?:morning|afternoon))"
    rf"|(?P<count>\d\d?|a|{'|'.join(NUMBER_WORDS)}) (?P<unit>day|month)s? ago|(?P<month>this|last|previous) month"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)}))\b",
    re.I,
)


def dates(sentence: str, today: date, has_digits: bool) -> Iterator[Span]:
    """Calendar dates first: where spans overlap, the earlier one is the better reading."""
    if not _ANY.search(sentence.lower()):
        return
    months = list(_MONTH_ALONE.finditer(sentence))
    for pattern in _CALENDAR if has_digits or months or "may" in sentence.lower() else ():
        for match in pattern.finditer(sentence):
            if found := _calendar(match.groupdict(), today):
                yield Span(*match.span(), "date", found)
    for match in months:
        yield Span(*match.span(), "date", _calendar({"month": match[0]}, today))


def relative_dates(sentence: str, today: date) -> Iterator[Span]:
    for match in _RELATIVE.finditer(sentence):
        count = (match["count"] or "").casefold()
        ago = int(count) if count.isdigit() else NUMBER_WORDS.get(count, 1)
        if match["month"] or (match["unit"] or "").lower() == "month":
            found = _months_before(today, 0 if (match["month"] or "").lower() == "this" else ago).isoformat()[:7]
        else:
            if match["weekday"]:
                ago = (today.weekday() - _WEEKDAYS.index(match["weekday"].casefold())) % 7 or 7
            found = (today - timedelta(2 if match["two"] else 0 if match["none"] else ago)).isoformat()
        yield Span(*match.span(), "date", (found,))


def _calendar(parts: dict[str, str], today: date) -> tuple[str, ...]:
    day, month, year = ((parts.get(name) or "").casefold() for name in ("day", "month", "year"))
    on = _ORDINALS.get(day.replace("-", " ")) or int(re.sub(r"\D", "", day) or 0)
    if not month:
        candidates = [[(first.year, first.month, on) for first in (_months_before(today, n) for n in range(3))]]
    else:
        within = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        years = [2000 + int(year) % 100] if year else [today.year, today.year - 1]
        readings = [(within, on), (on, within)] if parts.get("either") else [(within, on)]
        candidates = [[(y, m, d if day else 1) for y in years] for m, d in readings]
    found = [next((d for d in _real(tries) if year or d <= today), None) for tries in candidates]
    return tuple(dict.fromkeys(d.isoformat()[: 10 if day else 7] for d in found if d))


def _real(candidates: list[tuple[int, int, int]]) -> Iterator[date]:
    for candidate in candidates:
        try:
            yield date(*candidate)
        except ValueError:
            continue


def _months_before(today: date, count: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
    return date(year, month + 1, 1)
