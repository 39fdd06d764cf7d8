"""A rule's numbers against those of its prose: customers are promised one, and get the other."""

import re
from collections.abc import Iterator
from decimal import Decimal

from tillkeeper.domain.checks.remarks import Remark
from tillkeeper.domain.money import to_major
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.domain.rules import Rule
from tillkeeper.domain.slips import TEXT

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
WORDS = {word: n for n, word in enumerate(f"{SMALL} seventeen eighteen nineteen".split())}
WORDS |= {word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}  # noqa: SIM905
WORDS |= {"half": 2, "twice": 2, "double": 2, "second": 2, "couple": 2, "third": 3, "quarter": 4, "fortnight": 14}
WORD = "|".join(sorted(WORDS, key=len, reverse=True))
DIGITS = r"(?<![\w.])(?:\d{1,3}(?:[,\u202f ]\d{3})+(?!\d)|\d+)(?:\.\d+)?"
SPELT = rf"\b(?:(?:a|{WORD}) (?:hundred|thousand)|\w+ty[- ](?:{WORD})|{WORD}|an?(?= (?:week|month|year|day)))\b"
STATED = re.compile(rf"({DIGITS}|{SPELT})(?:[- ](?:(?:of|calendar|whole|full) )?(hour|day|week|month|year))?")
# What one of each unit may be in a rule, which counts in days, months or hours.
UNITS = {"day": (24,), "week": (7, 168), "month": (30, 31), "year": (12, 365, 366)}
# Numbers that belong to the arithmetic, wherever the prose has the word.
IMPLIED = {"%|percent|per cent": (100,), "month": (12,), "hour": (24,), "annual|year": (12, 365)}


def unstated_numbers(rule: Rule, rulebook: Rulebook) -> Iterator[Remark]:
    cited = [s for d in rulebook.handbook.documents if rule.cite for s in d.sections if s.id in rule.cite]
    prose = " ".join(f"{section.title} {section.text}" for section in (rule.section, *cited))
    stated = _stated(prose) | {Decimal(0), Decimal(1)} | set(_digits(" ".join(rule.unstated)))
    if missing := [number for number, forms in _used(rule) if not stated & forms]:
        named = " and ".join(dict.fromkeys(f"{number.normalize():f}" for number in missing))
        way_out = f'correct one of them or, if that is meant, add "unstated: [{named.replace(" and", ",")}]"'
        yield Remark("error", f'{rule.place}: the prose of "{rule.section.id}" does not state {named}; {way_out}')
    elif rule.kind == "do":
        yield from _unused_periods(rule, rulebook)


def _unused_periods(rule: Rule, rulebook: Rulebook) -> Iterator[Remark]:
    """The other way round: the prose has a count of days, and the section's conditions count days without it."""
    rules = [other for other in rulebook.rules if other.section is rule.section]
    acting = [other for other in rules if other.kind == "do"]
    if rule is not acting[0] or not any(other.when and "age_days" in other.when.source for other in acting):
        return
    used = {n for other in rules for _, forms in _counted(other) for n in forms}
    used |= {n for other in rules if other.kind == "note" for n in _digits(other.text)}
    for days in dict.fromkeys(re.findall(r"within (\d+) days", " ".join(rule.section.text.split()))):
        if Decimal(days) not in used:
            yield Remark("warning", f'{rule.place}: the prose says "within {days} days", and no condition uses {days}')


def _used(rule: Rule) -> Iterator[tuple[Decimal, set[Decimal]]]:
    """Each number of the rule, with the numbers by which prose may state it."""
    yield from _counted(rule)
    limits = [Decimal(to_major(limit, currency)) for currency, limit in rule.over.items()]
    spoken = _digits(re.sub(r"\{.*?\}", "", "" if rule.kind == "hand_off" else rule.text) + f" {rule.say}")
    for number in (*limits, *spoken, Decimal(rule.lapse_hours or 0), Decimal(rule.approvers)):
        yield number, {number}


def _counted(rule: Rule) -> Iterator[tuple[Decimal, set[Decimal]]]:
    for expression in rule.expressions:
        source = re.sub(TEXT, "", re.sub(r"""money\(\s*["']([\d.]+)["']""", r"money(\1", expression.source))
        for before, digits in re.findall(r"(<|>=)?\s*(?<![\w.])(\d+(?:\.\d+)?)", source):
            number = Decimal(digits)
            yield number, {number, number - 1} if before else {number}  # "< 15" is "within 14"


def _digits(text: str) -> list[Decimal]:
    return [Decimal(re.sub(r"[^\d.]", "", digits)) for digits in re.findall(DIGITS, text)]


def _stated(prose: str) -> set[Decimal]:
    prose = " ".join(re.sub(r"\]\(.*?\)|[*_]", "", prose).lower().split())
    stated = {Decimal(n) for words, numbers in IMPLIED.items() if re.search(words, prose) for n in numbers}
    for written, unit in STATED.findall(prose):
        number = _digits(written)[0] if written[0].isdigit() else _spelt(written)
        stated |= {number, *(number * size for size in UNITS.get(unit, ()))}
        stated |= {number / 24} if unit == "hour" else set()
    # Prose in a locale with a decimal comma: "9,50" and "15.000".
    swapped = prose.translate(str.maketrans(",.", ".,"))
    return stated | {n for digits in re.findall(r"\d+(?:\.\d\d|(?:,\d{3})+)\b", swapped) for n in _digits(digits)}


def _spelt(words: str) -> Decimal:
    total = 0
    for word in re.split(r"[- ]", words):
        scale = {"hundred": 100, "thousand": 1000}.get(word)
        total = total * scale if scale else total + WORDS.get(word, word in ("a", "an"))
    return Decimal(total)
