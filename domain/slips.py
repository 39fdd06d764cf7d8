"""Comparisons that are valid CEL, and would quietly do the wrong thing."""

import re
from collections.abc import Iterator, Mapping

from tillkeeper.domain.errors import did_you_mean
from tillkeeper.domain.facts import CHOICES

TEXT = r"""(?:"[^"]*"|'[^']*')"""
COMPARES = r"\s*(?:[=!]=|[<>]=?)\s*"
FACT = r"(?<![\w.])(?P<fact>[a-z_]+\.\w+)(?![\w.(])"
MONEY = rf"(?:{FACT}|refunded_within\(\d+\))"
NUMBER = r"(?<![\w.])(?P<number>[1-9]\d*)(?![\w.])"
STARTS, ENDS = r"(?:^|[(&|?:])\s*", r"\s*(?=$|[)&|?:])"
CASES = {"customer.tier": str.lower, "customer.region": str.upper, "request.currency": str.upper}


def slips(source: str, types: Mapping[str, str]) -> Iterator[str]:
    for pattern in (MONEY + COMPARES + NUMBER + ENDS, STARTS + NUMBER + COMPARES + MONEY):
        for found in re.finditer(pattern, source):
            summed = not re.search(r"/\s*$", source[: found.start()])  # a ratio of amounts is a plain number
            if summed and (found["fact"] is None or types.get(found["fact"]) == "money"):
                yield f"{found['number']} would count in cents here: write an amount as money({found['number']})"
    for amount in re.findall(rf"money\(\s*({TEXT})", source):
        if not re.fullmatch(r"\d+(\.\d+)?", amount[1:-1]):
            yield f'"{amount[1:-1]}" is not an amount: write it like "1500.50"'
    for fact, value in compared_texts(source):
        if fact in CHOICES and value not in CHOICES[fact] and not re.fullmatch(r"\d+ \w+s", value):
            hint = did_you_mean(value, CHOICES[fact]) or f" (choose from {', '.join(CHOICES[fact])})"
            yield f'{fact} is never "{value}"{hint}'
        elif fact in CASES and value != CASES[fact](value):
            yield f'{fact} is never "{value}": write "{CASES[fact](value)}"'
        elif types.get(fact) == "date" and not re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            yield f'"{value}" must be a date written as year-month-day, such as "2030-01-31"'


def compared_texts(source: str) -> Iterator[tuple[str, str]]:
    """Each fact with a text that it is compared to."""
    forms = (
        rf"{FACT}{COMPARES}(?P<texts>{TEXT})",
        rf"(?P<texts>{TEXT})(?:{COMPARES}|\s+in\s+){FACT}",
        rf"{FACT}\s+in\s*(?P<texts>\[.*?\])",
    )
    for form in forms:
        for found in re.finditer(form, source, re.DOTALL):
            yield from ((found["fact"], text[1:-1]) for text in re.findall(TEXT, found["texts"]))
