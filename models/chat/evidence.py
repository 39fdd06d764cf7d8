"""What a model was shown, and so what it may repeat."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from tillkeeper.domain.documents import Passage
from tillkeeper.models.chat.prompts import label
from tillkeeper.models.mentions import Sentence
from tillkeeper.models.spans import NUMBER_WORDS

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?")
_COUNTS = {word: n for word, n in NUMBER_WORDS.items() if n != 1} | {"hundred": 100, "thousand": 1000}
_LINK = re.compile(
    r"\w+://[^\s\"<>]*[\w/]|[\w+.-]{1,64}@[\w.-]*\w|\b[\w-]{1,63}(?:\.[a-z]{2,63})+\b(?:/[^\s\"]*\w)?", re.I
)
_CURRENCIES = {"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "pound": "£", "jpy": "¥", "yen": "¥"}

Figure = tuple[str, object]  # its kind and its value


@dataclass(frozen=True)
class Evidence:
    passages: Sequence[Passage] = ()
    results: Sequence[object] = ()  # of tools, as JSON values
    today: date | None = None

    @cached_property
    def text(self) -> str:
        prose = (f"{passage.title}\n{passage.text}" for passage in self.passages)
        return "\n".join([*prose, *_leaves(self.results, keys=True)])

    @cached_property
    def figures(self) -> set[Figure]:
        """A number that stands alone in a tool's result may be money. One in a sentence, such as "14 days", is not."""
        found = {figure for figure, _ in figures_in(self.text, self.today)}
        alone = (leaf.lstrip("-") for leaf in _leaves(self.results, keys=False))
        found |= {("amount", _decimal(leaf)) for leaf in alone if _NUMBER.fullmatch(leaf)}
        return found | {("date", str(value)[:7]) for kind, value in found if kind == "date"}

    def cited(self, labels: Sequence[str]) -> list[Passage]:
        return [passage for passage in self.passages if label(passage) in labels]


def figures_in(text: str, today: date | None = None) -> Iterator[tuple[Figure, str]]:
    """Each amount, date, id, link, currency and number, with the way that it is written."""
    for line in unicodedata.normalize("NFKC", text).splitlines():
        for span in (sentence := Sentence.scan(line, (), today)).spans:
            value = Decimal(span.values[0]) if span.kind == "amount" else span.values[0].casefold()
            yield (span.kind, value), sentence.text[span.start : span.end]
        yield from ((("number", _decimal(written)), written) for written in _NUMBER.findall(line))
        yield from ((("link", written.casefold()), written) for written in _LINK.findall(line))
        yield from ((("currency", sign), sign) for sign in line if unicodedata.category(sign) == "Sc")
        for word in words(line):
            if word in _COUNTS:
                yield ("number", Decimal(_COUNTS[word])), word
            elif sign := _CURRENCIES.get(word.removesuffix("s")):
                yield ("currency", sign), word


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def _decimal(written: str) -> Decimal:
    return Decimal(written.replace(",", ""))


def _leaves(value: object, *, keys: bool) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _leaves([*(value if keys else ()), *value.values()], keys=keys)
    elif isinstance(value, list | tuple):
        yield from (leaf for each in value for leaf in _leaves(each, keys=keys))
    elif value is not None:
        yield str(value)
