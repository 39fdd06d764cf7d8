"""Payment card numbers in a text, whatever stands beside them. The time taken is linear in the text's length."""

import re
from collections.abc import Iterator
from typing import NamedTuple

RUN = re.compile(r"\d(?:[\s./_\u200b\u2010-\u2015-]{0,3}\d){12,}")
GROUP = re.compile(r"\d+")
USUAL = re.compile(r"(?:2[2-7]|[3-6]\d)\d{14}|3[47]\d{13}|3[0689]\d{12}")
RARE = re.compile(r"4\d{12}(?:\d{6})?|3\d{16,18}|(?:5[06-9]|6\d)\d{11,17}")  # believed only when written as printed
PRINTED = re.compile(r"\d+|\d{4} \d{6} \d{4,5}|(?:\d{4} ){3,4}\d{1,4}")
LAST_GROUP_AT = (0, 10, 12)  # digits before it, as cards are printed
LONGEST, REACH = 19, 40  # digits of a card, and characters before one that can bear on it

_EXPIRY = r"(?:0[1-9]|1[0-2]|[1-9](?= ?/))(?: ?/ ?|-)?(?:20)?[2-4]\d"
_CODE = r"(?:cv[vcn]2?|csc|cid|security (?:code|number))"
_OVER = r"(?!\w|[.,/:-]\d| ?(?:[$€£¥]|usd|eur|gbp|dollar|pound))"
RUN_ON = re.compile(rf"(?:{_EXPIRY}(?:\d{{3,4}})?|\d{{3}})(?!\d)")  # typed straight after the number
DETAILS = re.compile(
    rf"(?:[\s,;|/-]{{0,3}}(?:exp[a-z]{{0,7}}(?: date)?[.: ]{{0,3}})?{_EXPIRY}(?:[ /|]?\d{{3,4}})?{_OVER}"
    rf"|(?:[\s|/-]{{0,3}}|[\s,;]{{1,3}}(?:{_CODE}|code)[: ]{{0,3}})\d{{3,4}}{_OVER}){{0,2}}",
    re.I,
)
_IS = r"(?: is| was| are)?[-–:#=. (]{0,4}"
_CALLS_A_CODE = rf"(?:{_CODE}(?: code| number)?|(?:code|digits|numbers?)(?= on the back))(?: on the back)?"
_CALLS_AN_EXPIRY = r"(?:exp|expir[a-z]{1,5}|(?:valid|good) (?:thru|through|until|till|to))(?: date)?(?: on| in)?"
NAMED_CODE = re.compile(rf"(\b{_CALLS_A_CODE}{_IS})\d{{3,4}}\b", re.I)
NAMED_EXPIRY = re.compile(rf"(\b{_CALLS_AN_EXPIRY}{_IS}){_EXPIRY}{_OVER}", re.I)
CARD_WORD = re.compile(r"card|visa|amex|maestro|discover|diners|debit|credit|\b(?:mc|cc|pan|jcb)(?![a-z])", re.I)
REFERENCE = re.compile(
    r"(?:[a-z]_|\b(?i:inv|invoice|ord|order|ref|txn?|sub|pp|ch|pay|rcpt)-?|[A-Za-z]\d[\w-]*|\d[A-Za-z][\w-]*)\Z"
)


class Card(NamedTuple):
    start: int
    end: int
    digits: str


def mask_cards(text: str) -> str:
    """Each card, with any expiry date and security code that follow it, becomes "[card ending 4242]"."""
    pieces: list[str] = []
    done = 0
    for card in (card for run in RUN.finditer(text) for card in _cards(text, run)):
        if card.start >= done:  # of readings that overlap, any may be the card, so all are hidden
            pieces += [text[done : card.start], f"[card ending {card.digits[-4:]}]"]
        details = DETAILS.match(text, card.end)
        done = max(done, details.end() if details else card.end)
    if not pieces:
        return text
    return NAMED_CODE.sub(r"\1[hidden]", NAMED_EXPIRY.sub(r"\1[hidden]", "".join([*pieces, text[done:]])))


def _cards(text: str, run: re.Match[str]) -> list[Card]:
    """In order of their start. A reading in odd groups gives way to one that is written as cards are printed."""
    groups = list(GROUP.finditer(text, *run.span()))
    printed: list[Card] = []
    odd: list[Card] = []
    for first in (n for n, group in enumerate(groups) if n == 0 or len(group[0]) >= 4):
        for card, written in _readings(text, groups[first : first + LONGEST]):
            as_printed = PRINTED.fullmatch(written)
            whole = (card.start, card.end) == run.span() and "." not in run[0]
            usual = USUAL.fullmatch(card.digits) and (len(groups[first][0]) >= 4 or whole)
            if (usual or (as_printed and RARE.fullmatch(card.digits))) and _luhn(card.digits):
                (printed if as_printed else odd).extend([] if _in_a_reference(text, card) else [card])
    taken = {place for card in printed for place in range(card.start, card.end)}
    return sorted(printed + [card for card in odd if taken.isdisjoint(range(card.start, card.end))])


def _readings(text: str, groups: list[re.Match[str]]) -> Iterator[tuple[Card, str]]:
    """The numbers that begin with the first group, each with its groups set apart by single spaces."""
    start, count = groups[0].start(), 0
    for number, group in enumerate(groups):
        before, count = count, count + len(group[0])
        ends = [group.start() + length - before for length in (15, 16) if before in LAST_GROUP_AT and length < count]
        for end in [end for end in ends if RUN_ON.match(text, end)] + [group.end()] * (13 <= count <= LONGEST):
            written = [*(each[0] for each in groups[:number]), text[group.start() : end]]
            digits = "".join(written)
            yield Card(start, end, digits if digits.isascii() else str(int(digits))), " ".join(written)
        if count >= LONGEST:
            return


def _in_a_reference(text: str, card: Card) -> bool:
    """INV-4242424242424242 is an invoice's number, and a bank's name before it makes no reference."""
    before = text[max(0, card.start - REACH) : card.start]
    unbroken = text[card.start : card.end].replace("-", "").isdigit()
    return bool(unbroken and REFERENCE.search(before) and not CARD_WORD.search(before[-REACH // 2 :]))


def _luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(reversed(digits))) % 10 == 0
