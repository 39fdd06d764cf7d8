"""Days on which two versions of a document are in force, or none is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from tillkeeper.domain.checks.remarks import Remark
from tillkeeper.domain.documents import Document

DAY = timedelta(days=1)


def gaps_and_overlaps(documents: Sequence[Document]) -> Iterator[Remark]:
    ordered = sorted(filter(_is_versioned, documents), key=first_day)
    holders = defaultdict(set)
    for position, document in enumerate(documents):
        for mark in _marks(document):
            holders[mark].add(position)
    for document in ordered:
        near = (documents[n] for n in sorted({n for mark in _marks(document) for n in holders[mark]}))
        others = [other for other in near if other is not document and _are_versions(document, other)]
        for other in others:
            yield from _overlap(*sorted((document, other), key=lambda each: (first_day(each), each.path)))
        yield from _gap(document, others)


def first_day(document: Document) -> date:
    return document.effective_from or date.min


def last_day(document: Document) -> date:
    return document.effective_to or date.max


def _is_dated(document: Document) -> bool:
    return bool(document.effective_from or document.effective_to)


def _is_numbered(document: Document) -> bool:
    return document.version != document.digest[:8]


def _is_versioned(document: Document) -> bool:
    return _is_dated(document) or _is_numbered(document)


def _marks(document: Document) -> set[tuple[str, str]]:
    """Versions of one document have a title and a section in common, or rules in the same section."""
    titled = {(document.title.casefold(), section.id) for section in document.sections}
    return titled | {("", block.section) for block in document.rules}


def _are_versions(one: Document, other: Document) -> bool:
    def readers(document: Document) -> tuple[object, ...]:
        return {t.casefold() for t in document.tiers}, {r.casefold() for r in document.regions}, document.staff_only

    renumbered = _is_numbered(one) and _is_numbered(other) and one.version != other.version
    return readers(one) == readers(other) and (_is_dated(one) or _is_dated(other) or renumbered)


def _overlap(earlier: Document, later: Document) -> Iterator[Remark]:
    start, end = first_day(later), min(last_day(earlier), last_day(later))
    if start <= end:
        days = f" from {start}" * (start > date.min) + f" to {end}" * (end < date.max)
        dated = first_day(earlier) < start
        way_out = f'give that one "effective_to: {start - DAY}"' if dated else "date them, or remove one"
        yield Remark("error", f"{later.path}:1: this version and {earlier.path} are both in force{days}; {way_out}")


def _gap(document: Document, others: Sequence[Document]) -> Iterator[Remark]:
    end = last_day(document)
    if end == date.max or any(other.in_force(end + DAY) for other in others):
        return
    if following := [other for other in others if first_day(other) > end]:
        after = min(following, key=first_day)
        days = f"from {end + DAY} to {first_day(after) - DAY}"
        yield Remark("error", f"{document.path}:1: no version is in force {days}, between this one and {after.path}")
    elif document.rules and not others:
        yield Remark("warning", f"{document.path}:1: these rules end on {end}, and no version follows them")
