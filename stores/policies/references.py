"""Finds the sections that a passage sends its reader to, by a link or by name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from tillkeeper.domain.documents import Document, Section
from tillkeeper.stores.policies.markup import LINK, plain
from tillkeeper.stores.policies.sections import slug

Place = tuple[int, int]  # of a document in the handbook, and of a section in that document

_POINTER = re.compile(
    r"\b(?:see|refer to|check out|(?:described|explained|set out|listed) (?:in|under))\b(.{1,120})", re.I
)
_NUMBER = re.compile(r"(?:\b(?:section|clause|article)|§)\s*(\d+(?:\.\d+)*)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:section |clause |article |§ ?)?(\d+(?:\.\d+)*)[.):]?\s+", re.IGNORECASE)


class References:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_title: dict[str, list[int]] = defaultdict(list)
        for number, document in enumerate(documents):
            self._by_name[document.name.casefold()].append(number)
            self._by_title[slug(document.title)].append(number)

    def made_by(self, markdown: str, origin: Place, readable: Callable[[int], bool]) -> list[Place]:
        """Only sections with text, in documents that are `readable`."""
        unlinked = plain(LINK.sub("link", markdown))  # a link says better than its words where it leads
        found = [*self._linked(markdown, origin[0], readable), *self._named(unlinked, origin[0], readable)]
        return [place for place in dict.fromkeys(found) if place != origin]

    def _linked(self, markdown: str, home: int, readable: Callable[[int], bool]) -> Iterator[Place]:
        for link in LINK.finditer(markdown):
            if re.match(r"\w+:|//", link[2]):
                continue
            address, _, anchor = unquote(link[2]).partition("#")
            page = re.sub(r"(/index)?(\.[a-z]+)?/?$", "", address.casefold(), count=1)
            numbers = self._by_name.get(posixpath.basename(page), []) if address else [home]
            # A link to a whole page refers to a section only when its words ask the reader to look there.
            if anchor or _POINTER.search(markdown[max(0, link.start() - 30) : link.start() + 1]):
                yield from self._first(filter(readable, numbers), anchor)

    def _named(self, text: str, home: int, readable: Callable[[int], bool]) -> Iterator[Place]:
        numbers = set(_NUMBER.findall(text))
        pointers = [slug(words) for words in _POINTER.findall(text)]
        pointers = [re.sub(r"^((also|the|our|section|on)-)+", "", pointer) + "-" for pointer in pointers]
        for position, section in enumerate(self._documents[home].sections):
            numbered = _NUMBERED.match(section.title)
            title = re.sub(r"^(the|our)-", "", slug(section.title[numbered.end() if numbered else 0 :]))
            named = any(pointer.startswith(f"{title}-") for pointer in pointers)
            if section.text and (named or (numbered and numbered[1] in numbers)):
                yield home, position
        for pointer in pointers:
            titles = (pointer[: end.start()] for end in re.finditer("-", pointer))
            others = [number for title in titles for number in self._by_title.get(title, []) if number != home]
            yield from self._first(filter(readable, reversed(others)), "")

    def _first(self, numbers: Iterator[int], anchor: str) -> Iterator[Place]:
        for number in numbers:
            for position, section in enumerate(self._documents[number].sections):
                if section.text and (not anchor or _is_at(section, anchor)):
                    yield number, position
                    return


def _is_at(section: Section, anchor: str) -> bool:
    return anchor == section.id or slug(anchor) == slug(section.title)
