"""Whether a whole message agrees to one quote. A grammar settles plain answers, and a model the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tillkeeper.domain.examples import FILLER
from tillkeeper.domain.understanding import Consent
from tillkeeper.models import agreement, plans, reservations
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.mentions import Sentence
from tillkeeper.models.scorer import Passage
from tillkeeper.models.wording import words

_PAUSE = re.compile(r"[,.;:!()…]+| [-–—]+ |[–—]")
_PERIOD_END = re.compile(
    r"\bend of (?:the|this|my|our|your) (?:\w+ ){0,2}(?:period|month|year|term|cycle)|\bperiods? end"
)
_SURE_BESIDE_A_YES = 0.7
_SURE = 0.93
_SURE_OF_NO = 0.6
_DOUBTFUL_SENTENCE = 0.7
_SMALL_TALK = 0.9
_LONGEST_YES = 15  # sentences


@dataclass(frozen=True)
class Quote:
    actions: Sequence[str]
    plan: str | None
    terms: Sentence | None  # the quote as the customer saw it


def consent(
    sentences: Sequence[Sentence], passages: Sequence[Passage], quote: Quote, lessons: Lessons, english: bool
) -> Consent:
    clauses = _clauses(passages)
    spoken = _spoken(clauses, quote)
    named = reservations.actions_named(spoken)
    same_terms = named <= set(quote.actions) and _same_terms(sentences, quote) and _same_timing(spoken, quote)
    if taught := lessons.exact.get(verbatim(passages)):
        return "no" if taught == ("no",) else "yes" if taught == ("yes",) and same_terms else "hedge"
    if not clauses or len(passages) > _LONGEST_YES:
        return "hedge"

    taught_yes = {text for text, labels in lessons.exact.items() if labels == ("yes",)}
    kinds = [agreement.agrees(clause, taught_yes) for clause in clauses]
    text = reservations.without_harmless(spoken)
    if named and named < set(quote.actions) and "yes" not in kinds and not _says_yes(text):
        same_terms = False  # only a part of the quote is asked for
    if all(kinds) and {"yes", "restated"} & set(kinds) and not reservations.is_reserved(text):
        return "yes" if same_terms else "hedge"
    if not english:
        return "hedge"
    refusals = [agreement.refuses(clause) for clause in clauses]
    if all(refusals) and "no" in refusals:
        return "no"
    answer = _by_model(passages, quote, lessons, "yes" in kinds or "restated" in kinds)
    return "hedge" if answer == "yes" and not same_terms else answer


def _by_model(passages: Sequence[Passage], quote: Quote, lessons: Lessons, has_a_yes: bool) -> Consent:
    """A yes must be likely as a whole, and have no reservation in its words and no doubt in any one sentence."""
    alone = {passage: lessons.scores([passage]) for passage in passages}
    telling = [passage for passage in passages if not _is_small_talk(passage, alone[passage])]
    if not telling:
        return "hedge"
    scores = lessons.scores(telling)
    text = reservations.without_harmless(_spoken(_clauses(telling), quote))
    reserved = reservations.is_reserved(text)
    if scores["no"] >= _SURE_OF_NO and (reserved or not has_a_yes):
        return "no"
    contrast = reservations.after_contrast(text)
    if reserved or (contrast is not None and not _says_yes(contrast)):
        return "hedge"
    if any(own["no"] + own["hedge"] >= _DOUBTFUL_SENTENCE for own in alone.values()):
        return "hedge"
    return "yes" if scores["yes"] >= (_SURE_BESIDE_A_YES if has_a_yes else _SURE) else "hedge"


def _is_small_talk(passage: Passage, as_an_answer: Mapping[str, float]) -> bool:
    as_a_request = passage.model.intents.named(passage.model.intents.logits([passage]))
    idle = min(as_an_answer[FILLER], as_a_request[FILLER] + as_a_request["thanks"])
    return idle >= _SMALL_TALK and not reservations.is_conditional(_spoken(_clauses([passage]), None))


def _clauses(passages: Sequence[Passage]) -> list[list[str]]:
    return [said for passage in passages for part in _PAUSE.split(passage.text) if (said := words(part))]


def _spoken(clauses: list[list[str]], quote: Quote | None) -> str:
    text = " , ".join(map(" ".join, clauses))
    return reservations.accepting_no_refund(text, quote.actions) if quote else reservations.without_harmless(text)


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
            elif not (quote.terms and _comparable(span.kind, span.values) & _offered(span.kind, quote.terms)):
                return False
    return True


def _same_timing(spoken: str, quote: Quote) -> bool:
    """A refund ends a subscription at once, so "at the end of the month" asks for something else."""
    offered = quote.terms.text.casefold() if quote.terms else ""
    if "issue_refund" in quote.actions and _PERIOD_END.search(spoken) and not _PERIOD_END.search(offered):
        return False
    asked = plans.interval(spoken, ()) if "change_plan" in quote.actions else None
    return asked is None or asked in offered.replace("annual", "year")


def _offered(kind: str, terms: Sentence) -> set[str]:
    values = _comparable(kind, terms.values(kind))
    return values | {value[:2] for value in values if kind == "date"}  # a date's month may be named alone


def _comparable(kind: str, values: Sequence[str]) -> set[str]:
    if kind == "amount":
        return {str(Decimal(value).normalize()) for value in values}
    return {value[5:] if kind == "date" else value.casefold() for value in values}  # an answer seldom has the year
