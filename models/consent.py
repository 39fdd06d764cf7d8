"""Whether a whole message agrees to one quote. A grammar settles plain answers, and a model the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tillkeeper.domain.understanding import Consent
from tillkeeper.models import agreement, plans, reservations
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.mentions import Sentence
from tillkeeper.models.scorer import Passage
from tillkeeper.models.wording import words

_PAUSE = re.compile(r"[,.;:!()…]+| [-–—]+ |[–—]")
_SURE_BESIDE_A_YES = 0.7
_SURE = 0.93
_SURE_OF_NO = 0.6
_DOUBTFUL_SENTENCE = 0.7
_LONGEST_YES = 15  # sentences


@dataclass(frozen=True)
class Quote:
    actions: Sequence[str]
    plan: str | None
    terms: Sentence | None  # the quote as the customer saw it


def consent(
    sentences: Sequence[Sentence], passages: Sequence[Passage], quote: Quote, lessons: Lessons, english: bool
) -> Consent:
    clauses = [said for passage in passages for part in _PAUSE.split(passage.text) if (said := words(part))]
    spoken = reservations.accepting_no_refund(" , ".join(map(" ".join, clauses)), quote.actions)
    named = reservations.actions_named(spoken)
    same_terms = named <= set(quote.actions) and _same_terms(sentences, quote)
    if taught := lessons.exact.get(verbatim(passages)):
        return "no" if taught == ("no",) else "yes" if taught == ("yes",) and same_terms else "hedge"
    if not clauses or len(passages) > _LONGEST_YES:
        return "hedge"

    taught_yes = {text for text, labels in lessons.exact.items() if labels == ("yes",)}
    kinds = [agreement.agrees(clause, taught_yes) for clause in clauses]
    text = reservations.without_harmless(spoken)
    possible = same_terms and not reservations.is_reserved(text)
    if "yes" not in kinds and named and named < set(quote.actions) and not _says_yes(text):
        possible = False  # only a part of the quote is asked for
    if possible and all(kinds) and {"yes", "restated"} & set(kinds):
        return "yes"
    if not english:
        return "hedge"
    refusals = [agreement.refuses(clause) for clause in clauses]
    if all(refusals) and "no" in refusals:
        return "no"

    scores = lessons.scores(passages)
    if scores["no"] >= _SURE_OF_NO:
        return "no"
    contrast = reservations.after_contrast(text)
    if not possible or (contrast is not None and not _says_yes(contrast)):
        return "hedge"
    if scores["yes"] < (_SURE_BESIDE_A_YES if "yes" in kinds else _SURE):
        return "hedge"
    alone = [lessons.scores([passage]) for passage in passages if len(passages) > 1]
    return "hedge" if any(own["no"] + own["hedge"] >= _DOUBTFUL_SENTENCE for own in alone) else "yes"


def _says_yes(text: str) -> bool:
    said = text.split()
    starts = range(min(len(said), 60))
    return any(agreement.is_a_yes(" ".join(said[at : at + size])) for at in starts for size in (1, 2, 3))


def _same_terms(sentences: Sequence[Sentence], quote: Quote) -> bool:
    """Every plan, amount, date and reference in the answer must be the quote's own."""
    for sentence in sentences:
        for span in sentence.spans:
            if span.kind == "plan":
                wanted = plans.pull(sentence.text, span.start, span.end)
                quoted = span.values[0].casefold() == (quote.plan or "").casefold()
                if (quoted and wanted < 0) or (not quoted and (wanted > 0 or (wanted == 0 and quote.plan))):
                    return False
            elif not quote.terms or not {_comparable(value) for value in span.values} & {
                _comparable(value) for value in quote.terms.values(span.kind)
            }:
                return False
    return True


def _comparable(value: str) -> str:
    return value.rstrip("0").rstrip(".") if "." in value else value.casefold()[-5:]
