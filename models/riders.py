"""A plain yes with something else asked beside it: "Yes, and please send my invoice"."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tillkeeper.models import agreement, reservations
from tillkeeper.models.agreement import Strength
from tillkeeper.models.letter import own_words
from tillkeeper.models.wording import plain, words

_JOINT = re.compile(r"(?:(?:[.,;!]* (?P<and>(?:oh )?and|also|plus|[+&n]|by the way|btw)(?![^ ,]),?)+|[.!]+) ", re.I)
_LONGEST_YES, _LONGEST = 80, 250  # characters
_YES = re.compile(r"\b(?:yes|yeah|yep|yup|aye)\b")  # "OK, and ..." may only take the quote in
# Any further word could make the invoice a condition: "for approval", "so that I can decide".
_WANTS_AN_INVOICE = re.compile(
    r"(?:(?:please|kindly|also|just|(?:can|could|would|will|may) (?:you|i|we)|(?:i|we)(?: would|d)?) )*"
    r"(?:send|resend|forward|e ?mail|give|get|have|need|like)(?: (?:to )?(?:me|us)| over| through)*(?: a copy of)?"
    r"(?: (?:my|me|our|the|an?))?(?: (?:last|latest|final|most recent))? (?:invoice|receipt)"
    r"(?: (?:to me|to us|over|please|too|as well|an all|for (?:my|our) records|thanks|thank you|cheers|\?))*"
)
_OPEN_QUESTION = re.compile(r"(?:what|which|when|where|how)\b[^.?!]*\??")  # "can I ...?" is often a condition
_WEIGHING = re.compile(r"\b(?:about|before|decid\w+|so|much|costs?|prices?|fees?|total|lose|mean)\b")


@dataclass(frozen=True)
class Rider:
    yes: str  # the words before it, which may yet fail to match the quote
    text: str
    is_a_question: bool  # if not, it asks for an invoice


def rider_in(answer: str, quoted: Collection[str]) -> Rider | None:
    """None unless the grammar knows every word of the yes, and the rest can hold nothing back."""
    text = " ".join(own_words(answer, warily=True))
    for joint in reversed(list(_JOINT.finditer(text, 0, _LONGEST_YES))) if len(text) <= _LONGEST else ():
        yes, rest = text[: joint.start()], text[joint.end() :]
        strength, unknown = agreement.agreement_in(plain(yes))
        if unknown:
            continue
        firm = strength > Strength.ASSENT and not joint[0].startswith(" ")  # "go ahead and tell me" is one order
        if (firm or _YES.search(plain(yes))) and _WANTS_AN_INVOICE.fullmatch(" ".join(words(plain(rest)))):
            return Rider(yes, rest, is_a_question=False)
        if firm and joint["and"] and _OPEN_QUESTION.fullmatch(plain(rest)) and not _holds_back(rest, quoted):
            return Rider(yes, rest, is_a_question=True)
    return None


def _holds_back(question: str, quoted: Collection[str]) -> bool:
    said = " , ".join(map(" ".join, agreement.clauses(plain(question).replace("?", ","))))
    return (
        reservations.is_reserved(said)
        or reservations.is_undecided(said)
        or reservations.after_contrast(said) is not None
        or bool(_WEIGHING.search(said))
        or not reservations.actions_named(said) <= set(quoted)
    )
