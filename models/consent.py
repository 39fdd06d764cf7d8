"""Whether a whole message agrees to one quote. A grammar settles plain answers, and a model the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tillkeeper.domain.examples import FILLER
from tillkeeper.domain.understanding import Consent
from tillkeeper.models import agreement, plans, reservations
from tillkeeper.models.agreement import Strength
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.mentions import Sentence
from tillkeeper.models.scorer import Passage

_PERIOD_END = re.compile(
    r"\bend of (?:the|this|my|our|your) (?:\w+ ){0,2}(?:period|month|year|term|cycle)|\bperiods? end"
)
_SURE, _SURE_BESIDE_ASSENT, _SURE_OF_NO = 0.85, 0.7, 0.6
_DOUBT, _DOUBT_BESIDE_AN_ORDER = 0.4, 0.6
_SMALL_TALK = 0.8
_PLAIN_YES = 0.95
_SHORT = 2  # sentences
_LONGEST_YES = 15  # sentences


@dataclass(frozen=True)
class Quote:
    actions: Sequence[str]
    plan: str | None
    terms: Sentence | None  # the quote as the customer saw it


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
    unknown = {passage: Passage(rest, passage.model) for passage, (_, rest) in parsed.items() if rest}
    acceptable = acceptable and not reservations.is_undecided(spoken)
    if strength and not unknown and not reservations.is_reserved(spoken):
        return "yes" if acceptable else "hedge"
    answer = _by_model(passages, unknown, strength, quote, lessons) if english else "hedge"
    return "hedge" if answer == "yes" and not acceptable else answer


def _by_model(
    passages: Sequence[Passage], unknown: Mapping[Passage, Passage], strength: Strength, quote: Quote, lessons: Lessons
) -> Consent:
    """A yes has no reservation in its words, and nothing doubtful in what the grammar left unread."""
    asides = {passage: lessons.scores([rest]) for passage, rest in unknown.items()}
    idle = [p for p, own in asides.items() if own[FILLER] >= _SMALL_TALK and not agreement.agreement_in(p.text)[0]]
    telling = [passage for passage in passages if passage not in idle]
    text = _spoken([passage.text for passage in telling], quote)
    contrast = reservations.after_contrast(text)
    reserved = (
        reservations.is_reserved(text)
        or reservations.is_conditional(_spoken([passage.text for passage in idle], quote))
        or (contrast is not None and not _says_yes(contrast))
    )
    doubt = max((own["no"] + own["hedge"] for own in asides.values()), default=0)
    if strength > Strength.ASSENT and not reserved and doubt < _DOUBT_BESIDE_AN_ORDER:
        return "yes"
    if not telling:
        return "hedge"
    whole = lessons.scores(telling)
    if strength == Strength.ASSENT and idle and not re.search(r"\b(?:yes|yeah|yep)\b", text):
        whole = lessons.scores(passages)  # "looks right" may be only a remark, so the small talk counts too
    elif len(passages) > _SHORT:  # in a letter, the one sentence that answers is drowned by the rest
        whole["yes"] = max(whole["yes"], *(_plain_yes(lessons.scores([passage])) for passage in telling))
    if whole["no"] >= _SURE_OF_NO and (reserved or not strength):
        return "no"
    if reserved or doubt >= _DOUBT or (strength <= Strength.ASSENT and reservations.only_acknowledges(text)):
        return "hedge"
    return "yes" if whole["yes"] >= (_SURE_BESIDE_ASSENT if strength else _SURE) else "hedge"


def _plain_yes(scores: Mapping[str, float]) -> float:
    return scores["yes"] if scores["yes"] >= _PLAIN_YES else 0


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
