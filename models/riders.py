"""A plain yes with something else asked beside it: "Yes, and please send my invoice"."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tillkeeper.models import agreement, reservations
from tillkeeper.models.agreement import Strength
from tillkeeper.models.letter import own_words
from tillkeeper.models.wording import plain

_JOINT = re.compile(r"(?:(?:[.,;!]* (?P<and>(?:oh )?and|also|plus|[+&n]|by the way|btw)(?![^ ,]),?)+|[.!]+) ", re.I)
_LONGEST_YES, _LONGEST = 80, 250  # characters
_NEEDS_A_YES = re.compile(r"\b(?:yes|yeah|yep|yup|aye)\b")  # "OK, and ..." may only take the quote in


@dataclass(frozen=True)
class Rider:
    yes: str  # the words before it, which may yet fail to match the quote
    text: str
    firm: bool  # they tell the desk to act, and the rider is put as a further matter


def rider_in(answer: str, quoted: Collection[str]) -> Rider | None:
    """None unless the grammar knows every word of the yes, and no word of the rest holds anything back."""
    text = " ".join(own_words(answer, warily=True))
    for joint in reversed(list(_JOINT.finditer(text, 0, _LONGEST_YES))) if len(text) <= _LONGEST else ():
        yes, rest = text[: joint.start()], text[joint.end() :]
        strength, unknown = agreement.agreement_in(plain(yes))
        if not unknown and (strength > Strength.ASSENT or _NEEDS_A_YES.search(plain(yes))):
            firm = strength > Strength.ASSENT and bool(joint["and"])
            return None if _holds_back(rest, quoted) else Rider(yes, rest, firm)
    return None


def _holds_back(rider: str, quoted: Collection[str]) -> bool:
    said = " , ".join(map(" ".join, agreement.clauses(plain(rider).replace("?", ","))))
    return (
        reservations.is_reserved(said)
        or reservations.is_undecided(said)
        or reservations.after_contrast(said) is not None
        or not reservations.actions_named(said) <= set(quoted)
    )
