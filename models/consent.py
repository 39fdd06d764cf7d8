"""Whether a whole message agrees to one quote. A grammar settles plain answers, and a model the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tillkeeper.domain.understanding import Consent
from tillkeeper.models import agreement, plans, reservations
from tillkeeper.models.agreement import Strength
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.mentions import Sentence
from tillkeeper.models.scorer import Passage

_PERIOD_END = re.compile(
    r"\b(?:end|close) of (?:the|this|my|our|your) (?:\w+ ){0,2}(?:period|month|year|term|cycle)"
    r"|\bperiods? end|\bend of term|\b(?:period|month|year|term) (?:ends|runs out|is (?:over|up))"
)
_INTERVAL = re.compile(
    r"\b(?:monthly|yearly|annual\w*|(?:per|by the|each|every) (?:month|year)|once a year|month (?:to|by) month)\b"
)
_SURE, _SURE_BESIDE_ASSENT, _SURE_OF_NO = 0.95, 0.9, 0.5
_DOUBT, _DOUBT_BESIDE_AN_ORDER = 0.25, 0.4
_LONGEST_YES = 15  # sentences


@dataclass(frozen=True)
class Quote:
    actions: Sequence[str]
    plan: str | None
    terms: Sentence | None  # the quote as the customer saw it
    at_once: bool = False  # nothing in it waits for the period's end


@dataclass(frozen=True)
class _Weighed:
    """One sentence of an answer."""

    strength: Strength
    yes: float
    no: float
    doubt: float  # that it refuses, delays or changes the terms
    reserved: bool  # its words do


def consent(
    sentences: Sequence[Sentence], passages: Sequence[Passage], quote: Quote, lessons: Lessons, english: bool
) -> Consent:
    spoken = _spoken([passage.text for passage in passages], quote)
    named = reservations.actions_named(spoken)
    acceptable = named <= set(quote.actions) and _same_terms(sentences, quote) and _same_timing(spoken, quote)
    if taught := lessons.exact.get(verbatim(passages)):
        return "no" if taught == ("no",) else "yes" if taught == ("yes",) and acceptable else "hedge"
    if not spoken or len(passages) > _LONGEST_YES:
        return "hedge"
    if agreement.refuses(passage.text for passage in passages):
        return "no"

    taught_yes = {text for text, labels in lessons.exact.items() if labels == ("yes",)}
    parsed = {passage: agreement.agreement_in(passage.text, taught_yes) for passage in passages}
    strength = max(found for found, _ in parsed.values())
    if named and named < set(quote.actions) and not _says_yes(spoken):
        acceptable = False  # only a part of the quote is asked for
    acceptable = acceptable and not reservations.is_undecided(spoken)
    if not strength and agreement.opens_with_no(passages[0].text):
        return "no"
    if strength and not any(unknown for _, unknown in parsed.values()) and not reservations.is_reserved(spoken):
        return "yes" if acceptable else "hedge"
    answer = _by_model(parsed, quote, lessons) if english else "hedge"
    return "hedge" if answer == "yes" and not acceptable else answer


def _by_model(parsed: Mapping[Passage, tuple[Strength, str]], quote: Quote, lessons: Lessons) -> Consent:
    """One sentence must agree, and none may stand in the way. Each is read alone, so that no other can drown it."""
    weighed = [_weigh(passage, *found, quote, lessons) for passage, found in parsed.items()]
    strength, doubt = max(each.strength for each in weighed), max(each.doubt for each in weighed)
    reserved = any(each.reserved for each in weighed)
    if strength > Strength.ASSENT:
        agrees = doubt < _DOUBT_BESIDE_AN_ORDER
    else:
        sure = any(each.yes >= (_SURE_BESIDE_ASSENT if each.strength else _SURE) for each in weighed)
        agrees = (
            sure and doubt < _DOUBT and not reservations.only_acknowledges(_spoken([p.text for p in parsed], quote))
        )
    if agrees and not reserved:
        return "yes"
    refusal = max(each.no for each in weighed)
    refuses = min(lessons.scores(list(parsed))["no"], refusal) >= _SURE_OF_NO
    return "no" if refuses and (reserved or not strength or refusal >= _SURE_BESIDE_ASSENT) else "hedge"


def _weigh(sentence: Passage, strength: Strength, unknown: str, quote: Quote, lessons: Lessons) -> _Weighed:
    """The model reads the sentence whole, and again without the phrases that the grammar knows."""
    whole, text = lessons.scores([sentence]), _spoken([sentence.text], quote)
    readings = [whole, lessons.scores([Passage(unknown, sentence.model)])] if unknown else []
    doubt = max((scores["no"] + scores["hedge"] for scores in readings), default=0)
    contrast = reservations.after_contrast(text)
    reserved = reservations.is_reserved(text) or (contrast is not None and not _says_yes(contrast))
    return _Weighed(strength, whole["yes"], whole["no"], doubt, reserved)


def _spoken(sentences: Sequence[str], quote: Quote) -> str:
    text = " , ".join(" ".join(clause) for sentence in sentences for clause in agreement.clauses(sentence))
    return reservations.without_harmless(reservations.accepting_no_refund(text, quote.actions))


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
    """To an offer of a refund, or of a change at once, "at the end of the month" asks for something else."""
    offered = quote.terms.text.casefold() if quote.terms else ""
    at_once = quote.at_once or ("issue_refund" in quote.actions and not _PERIOD_END.search(offered))
    if at_once and _PERIOD_END.search(spoken):
        return False
    asked = {"month" if "month" in word else "year" for word in _INTERVAL.findall(spoken)}
    return "change_plan" not in quote.actions or all(each in offered.replace("annual", "year") for each in asked)


def _offered(kind: str, terms: Sentence) -> set[str]:
    values = _comparable(kind, terms.values(kind))
    return values | {value[:2] for value in values if kind == "date"}  # a date's month may be named alone


def _comparable(kind: str, values: Sequence[str]) -> set[str]:
    if kind == "amount":
        return {str(Decimal(value).normalize()) for value in values}
    return {value[5:] if kind == "date" else value.casefold() for value in values}  # an answer seldom has the year
