"""A stretch of a sentence that names something, and the references and amounts among such stretches."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: Literal["id", "amount", "date", "plan"]
    values: tuple[str, ...]  # more than one when the writing is ambiguous, as 03/05/2026 is


_CODES = "usd|eur|gbp|jpy|cad|aud|nzd|chf|inr|sek|nok|dkk|pln|brl|mxn|sgd|zar"
_UNITS = f"{_CODES}|dollars?|bucks|euros?|pounds?|quid|yen|rupees?|francs?"
_FIGURE = r"\d{1,3}(?:[,.']\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d{1,12}(?:[.,]\d\d?)?(?!\d)"
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_WORD = "|".join([*NUMBER_WORDS, "hundred", "thousand"])
_AMOUNT = re.compile(
    rf"(?:(?:\b(?:us|ca?|au?|nz))?[$€£¥₹]|\b(?:{_CODES})) ?(?P<after>{_FIGURE})(?: ?(?:{_CODES})\b)?"
    rf"|(?<![\w.,/-])(?P<before>{_FIGURE}) ?(?:[$€£¥₹円]|(?:{_UNITS})\b)"
    r"|(?<![\w.,/:-])(?<!version )(?<!\bat )(?P<bare>\d{1,3}(?:,\d{3})+\.\d\d|\d{1,9}[.,]\d\d)"
    r"(?![\w%]|[.,/]\d| ?[ap]\.?m\b)",
    re.I,
)
_SPOKEN_AMOUNT = re.compile(rf"\b((?:{_WORD})(?:(?:[ -]| and )(?:{_WORD})){{0,7}}) (?:{_UNITS})\b", re.I)
_SPOKEN_UNIT = re.compile("dollar|buck|euro|pound|quid|yen|rupee|franc")

_RECORD = r"order|invoice|payment|charge|transaction|receipt|refund|subscription|ticket|reference|ref|id|number"
_NOT_A_PREFIX = (
    rf"{_CODES}|a[mnst]|and|are|b[ey]|but|did|due|end|for|[gd]o|got|ha[ds]|i[fnst]|its|m[ey]|mid|no|not|now|o[fnr]|our"
    r"|pay|pre|per|so|the|to|up|us|was|we|you|all|ago|fy|ext|tel|fax|zip|box|iso|pin|jan|feb|mar|apr|may|jun|jul|aug"
    r"|sep|oct|nov|dec|ref|id|nr|num|tax|vat|pls|plz|uh|um|covid|late|early|since|year|form|win"
)
_DIGITS = r"\d{3,20}(?![\w%]|[.,/:]\d)|\d(?: \d){3,11}\b"
_ID = re.compile(
    r"(?<![\w@./-])(?:"
    r"#?(?P<written>[a-z]{2,8}_(?=[a-z_]{0,40}(?:\d|(?-i:[A-Z])))\w{1,60}"
    rf"|(?!(?:{_NOT_A_PREFIX})-?\d+\b)(?:(?-i:[A-Z]{{2,8}})(?:-[a-z]{{1,8}})?-[a-z]{{0,6}}\d|[a-z]{{1,8}}-?\d{{3}}"
    r"|(?-i:[A-Z0-9]{8})-\d{4})\w{0,40}(?:-[a-z]{0,6}\d\w{0,20}|-(?-i:[A-Z]{1,3})\b){0,4})(?![\w@])"
    r"|# ?(?P<hashed>\d{2,20}(?:-\d{1,12}){0,3})\b"
    rf"|(?!(?:{_NOT_A_PREFIX}) )(?P<prefix>(?:[a-z] ){{1,2}}[a-z]|[a-z]{{2,3}})(?: dash| hyphen| ?-)? "
    rf"(?!(?:19|20)\d\d\b)(?P<spoken>{_DIGITS})"
    rf"|(?:{_RECORD})(?: number| no\.?| nr\.?| id| ref| reference)?(?: is|:)? (?P<named>\d{{2,8}}-\d{{3,12}}\b"
    rf"|{_DIGITS})"
    r"|(?<![\d+)] )(?<!\+)(?P<bare>\d{5,9})(?![\w%]|[.,/ -]\d)"
    r")",
    re.I,
)
_DIGIT_WORD = "|".join([*_SMALL.split()[:10], "oh"])
_SPOKEN_DIGITS = re.compile(rf"\b(?:{_DIGIT_WORD})(?: (?:{_DIGIT_WORD})){{3,11}}\b", re.I)


def with_digits(sentence: str) -> str:
    """Dictated "eight eight two one three" becomes 88213."""
    if sentence.count(" ") < 3:
        return sentence
    return _SPOKEN_DIGITS.sub(
        lambda run: "".join(str(NUMBER_WORDS.get(word, 0)) for word in run[0].lower().split()), sentence
    )


def amounts(sentence: str, has_digits: bool) -> Iterator[Span]:
    for match in _AMOUNT.finditer(sentence) if has_digits else ():
        figure = re.fullmatch(r"(.*?)(?:[.,](\d\d?))?", match["after"] or match["before"] or match["bare"])
        assert figure
        whole = re.sub(r"\D", "", figure[1])
        yield Span(*match.span(), "amount", (f"{whole}.{figure[2]}" if figure[2] else whole,))
    for match in _SPOKEN_AMOUNT.finditer(sentence) if _SPOKEN_UNIT.search(sentence.lower()) else ():
        yield Span(*match.span(), "amount", (str(_spoken_number(match[1])),))


def ids(sentence: str) -> Iterator[Span]:
    for match in _ID.finditer(sentence):
        if match["prefix"]:
            spoken = f"{match['prefix']}-{match['spoken']}".replace(" ", "")
            yield Span(*match.span(), "id", (spoken,))
        elif match["named"]:
            yield Span(*match.span("named"), "id", (match["named"].replace(" ", ""),))
        else:
            yield Span(*match.span(), "id", (match["written"] or match["hashed"] or match["bare"],))


def _spoken_number(words: str) -> int:
    thousands = rest = 0
    for word in re.split(r"[ -]", words.casefold()):
        if word == "thousand":
            thousands, rest = 1000 * (rest or 1), 0
        elif word == "hundred":
            rest = 100 * (rest or 1)
        else:
            rest += NUMBER_WORDS.get(word, 0)
    return thousands + rest
