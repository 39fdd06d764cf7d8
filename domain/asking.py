"""Which sentences of a message put its question."""

import re
from collections.abc import Container, Sequence

_ASKS = re.compile(
    r"\?|^(?:how|what|where|which)\b|\b(?:to (?:know|ask|check|find out|understand)|wonder\w*|curious|tell (?:me|us)"
    r"|let (?:me|us) know|(?:please|kindly) (?:advise|explain|describe|confirm|clarify|list))\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(r"(?:\w+\W+){0,3}how(?: are you| is it going|'s it going)\b.{0,20}", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(?:that|this|it|those|them|yours|then|possible|let (?:me|us) know|help|advise)\b", re.IGNORECASE
)
_AND = re.compile(r"(?:(?:and|also|plus|secondly|separately|by the way|btw)\b,? )+", re.IGNORECASE)
_FURTHER = re.compile(rf"(?<=\?) {_AND.pattern}", re.IGNORECASE)
_LEANS = re.compile(r"\b(?:that|this|it|its|those|they|them|so|not|then|one|ones|about)\b", re.IGNORECASE)
_FEWEST, _MOST_QUESTIONS = 4, 3  # words of a question that stands alone, and questions answered in one reply
_SHORT = 7  # words


def asks(sentence: str) -> bool:
    return bool(_ASKS.search(sentence)) and not _COURTESY.fullmatch(sentence)


def question_in(sentences: Sequence[str], asking: Container[str]) -> str:
    """The asking sentences. One like "Is that possible?" or "And when?" brings along the one before it."""

    def is_needed(sentence: str, following: str) -> bool:
        points_back = len(following.split()) <= _SHORT and _POINTS_BACK.search(following)
        return following in asking and bool(points_back or (sentence.endswith("?") and _AND.match(following)))

    followed = zip(sentences, [*sentences, ""][1:], strict=True)
    return " ".join(
        sentence for sentence, following in followed if sentence in asking or is_needed(sentence, following)
    )


def separate_questions(text: str) -> list[str]:
    """ "Do you take cards? And how long is data kept?" is two. "And how long does that take?" needs the one before."""
    parts = _FURTHER.split(text)
    alone = all(asks(part) and len(part.split()) >= _FEWEST and not _LEANS.search(part) for part in parts[1:])
    return parts if alone and len(parts) <= _MOST_QUESTIONS else [text]
