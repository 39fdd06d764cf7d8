"""The references, amounts, dates and plans that a message names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain, islice

from tillkeeper.domain.understanding import Mentions
from tillkeeper.models import dates, plans, spans
from tillkeeper.models.spans import Span
from tillkeeper.models.sparing import spared

_DIGIT = re.compile(r"\d")
_CHARGE = re.compile(
    r"\b(?:charg|pay|paid|bill|invoic|receipt|debit|deduct|took|taken|renew|refund|order|bought|purchas|transaction"
    r"|statement|money|fee\b|withdr|collected|twice|double|duplicate|the one|that one"
    r"|(?:went|came|gone|come) (?:out|through))",
    re.I,
)
_CLAUSE_END = re.compile(r"[,;:] | [-–—] | (?=(?:but|and|yet|so|because|although|though|after|before|when) )", re.I)
_NOT_WHEN_CHARGED = re.compile(r"\b(?:by|until|till|since|before|starting|effective|next|every|each)(?: the)? $", re.I)
_URGENT = re.compile(
    r"\b(?:back|refund(?:ed)?(?: me| it)?|fixed|sorted|done) (?:today|this (?:morning|afternoon))$", re.I
)
_ONLY_A_DATE = re.compile(r"(?:\W|\b(?:on|in|back|then|last|early|late|around|just|and|again|it|this|was)\b)*", re.I)
_SHORT_ANSWER = 6  # words
_MOST_DATES = 12  # of each kind in a sentence: each is weighed against the whole of it


@dataclass(frozen=True)
class Sentence:
    text: str
    spans: tuple[Span, ...]
    today: date

    @classmethod
    def scan(cls, text: str, plan_names: Sequence[str], today: date | None = None) -> "Sentence":
        today = today or datetime.now(UTC).date()
        text = spans.with_digits(text)
        digits = bool(_DIGIT.search(text))
        found = chain(
            spans.amounts(text, digits),
            dates.dates(text, today, digits),
            spans.ids(text) if digits or "_" in text else (),
            plans.plans(text, plan_names),
        )
        kept: list[Span] = []
        taken: set[int] = set()
        for span in found:
            if taken.isdisjoint(places := range(span.start, span.end)):
                kept.append(span)
                taken.update(places)
        return cls(text, tuple(sorted(kept)), today)

    @property
    def masked(self) -> str:
        """With the placeholders that examples use, so that no company's names or numbers reach the model."""
        text = self.text
        for span in reversed(self.spans):
            text = f"{text[: span.start]}{{{span.kind}}}{text[span.end :]}"
        return text

    def values(self, kind: str) -> list[str]:
        return [value for span in self.spans if span.kind == kind for value in span.values]


def mentions_in(sentences: Sequence[Sentence], asking: Sequence[Sentence]) -> Mentions:
    """`asking` are the sentences that carry the request. In the others, only what concerns a charge counts."""
    answer = sum(len(sentence.text.split()) for sentence in sentences) <= _SHORT_ANSWER
    relevant = [sentence for sentence in sentences if sentence in asking or _CHARGE.search(sentence.text)]
    pulls: dict[str, list[int]] = {}
    for sentence in reversed(sentences):  # of two plans named alike, the later is the wanted one
        for span in reversed(sentence.spans):
            if span.kind == "plan":
                pulls.setdefault(span.values[0], []).append(plans.pull(sentence.text, span.start, span.end))
    found: Mentions = {
        "ids": list(dict.fromkeys(value for sentence in sentences for value in sentence.values("id"))),
        "amounts": list(dict.fromkeys(value for sentence in relevant for value in sentence.values("amount"))),
        "dates": list(dict.fromkeys(value for sentence in relevant for value in _charge_dates(sentence, answer))),
        "plans": sorted(pulls, key=lambda name: -sum(pulls[name])),
    }
    if ruled_out := [value for sentence in sentences for value in _spared(sentence)]:
        found["spared"] = list(dict.fromkeys(ruled_out))
    for sentence in sentences:
        if interval := plans.interval(sentence.text, [span for span in sentence.spans if span.kind == "plan"]):
            found["interval"] = interval
    if direction := plans.direction(" ".join(sentence.text for sentence in asking or sentences)):
        found["direction"] = direction
    return found


def _spared(sentence: Sentence) -> list[str]:
    named = [span for span in sentence.spans if span.kind != "plan"]
    return spared(sentence.text, [*named, *dates.relative_dates(sentence.text, sentence.today)])


def _charge_dates(sentence: Sentence, answer: bool) -> list[str]:
    """In "I cancelled in March but was billed on 2 May", only the second date is a charge's."""
    text = sentence.text
    named = [span for span in sentence.spans if span.kind == "date"][:_MOST_DATES]
    relative = [
        span
        for span in islice(dates.relative_dates(text, sentence.today), _MOST_DATES)
        if not _URGENT.search(text[: span.end]) and all(abs(span.end - other.start) > 2 for other in named)
    ]
    if not named and not relative:
        return []
    cuts = [0, *(match.end() for match in _CLAUSE_END.finditer(text)), len(text)]
    found: list[str] = []
    for span in sorted(named + relative):
        start = max(cut for cut in cuts if cut <= span.start)
        end, *later = (cut for cut in cuts if cut >= span.end)
        if _ONLY_A_DATE.fullmatch(text[start : span.start] + text[span.end : end]):  # "On 2 May, you billed me"
            start, end = max([0, *(cut for cut in cuts if cut < start)]), later[0] if later and not start else end
        priced = any(other.kind in ("amount", "id") and start <= other.start < end for other in sentence.spans)
        ended = re.search(r"\bcancel", text[start:end], re.I) and not _CHARGE.search(text[start:end])
        concerns_a_charge = (answer and not ended) or priced or _CHARGE.search(text[start:end])
        if concerns_a_charge and not _NOT_WHEN_CHARGED.search(text[: span.start]):
            found += span.values
    return found
