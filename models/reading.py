"""From the probabilities of a message and of its clauses to what it asks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tillkeeper.domain.examples import FILLER
from tillkeeper.models import intents
from tillkeeper.models.intents import likeliest, pooled
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.scorer import Passage
from tillkeeper.models.second_request import ASKING, two_requests

_FEW = 2  # sentences
_FILLER_ODDS = 15  # how much commoner filler is in a letter than among the examples
_WEIGHTS = {"off_topic": 0.55, "unclear": 0.55, "thanks": 0.55, "no_request": 0.85, "withdraw": 0.85, FILLER: 0.0}
_STATED = 0.75  # the weight of a sentence that is not worded as a request
_IN_FOCUS = 0.7  # of the weightiest sentence's weight
_FOCUS_SHARE = 0.65
_PLAIN, _PLAIN_FAMILY = 0.93, 0.92  # the words alone settle a message from here
_GRATEFUL = re.compile(r"\b(?:thank|grateful|appreciate)")
_HINT_OF_TROUBLE = 0.1
# The words of a request weigh more than the "not" before them. Where the model is torn, that "not" decides.
_DOUBTED = 0.2
_NEGATED = {
    intent: re.compile(rf"(?:\bnot|n'?t) (?:(?:want|wish|need|mean|trying|asking)(?: you)? (?:to|for|a) )?(?:{verbs})")
    for intent, verbs in (
        ("cancel_subscription", "cancel|close"),
        ("change_plan", "upgrade|downgrade|switch"),
        ("refund_request", "refund"),
    )
}
_FORBIDDEN = re.compile(
    r"(?:please,? )?(?:do not|don't) (?:cancel|close|end|terminate|upgrade|downgrade|switch|change|refund)"
    r"(?: (?:it|me|us|anything|(?:my|our|the|this|that) (?:{plan} )?\w+))?(?: yet| after all)?(?:,? please)?[.!]*"
)


@dataclass(frozen=True)
class Reading:
    intents: list[str]
    confidence: float
    scores: Mapping[str, float]
    asking: Mapping[str, list[Passage]]  # for each intent, the sentences that carry it


def read(passages: Sequence[Passage], lessons: Lessons) -> Reading:
    told = lessons.scorer.telling(passages)
    if lessons.exact and (labels := lessons.exact.get(verbatim(passages))) and labels != (FILLER,):
        return Reading(list(labels), 1.0, dict.fromkeys(labels, 1 / len(labels)), dict.fromkeys(labels, told))
    scores = lessons.scorer.glance(told)
    first = likeliest(scores)
    if not _is_plain(scores, first) or lessons.bear_on(told, first):
        scores = _focused(told, lessons) if len(passages) > _FEW and len(told) > 1 else lessons.scores(told)
        first = likeliest(scores)

    asked = two_requests(told, first, scores, lessons)
    if asked:
        first, second = asked
        confidence = pooled(scores, first) + (0 if second in intents.family(first) else pooled(scores, second))
        return Reading(list(asked), confidence, scores, asked)
    confidence = pooled(scores, first)
    if all(_FORBIDDEN.fullmatch(passage.text) for passage in told):
        idle = max(("no_request", "withdraw"), key=scores.__getitem__)
        return Reading([idle], max(confidence, intents.SURE_TO_DO_NOTHING), scores, {idle: told})
    if first in _NEGATED and scores["no_request"] >= _DOUBTED and all(_NEGATED[first].search(p.text) for p in told):
        return Reading(["no_request"], confidence, scores, {"no_request": told})
    if scores["alarm"] >= intents.ALARMING:
        return Reading(["alarm"], pooled(scores, "alarm"), scores, {"alarm": told})
    if first in intents.family(FILLER) and scores["unclear"] < _HINT_OF_TROUBLE and _only_thanks(passages):
        return Reading(["thanks"], confidence, scores, {"thanks": told})
    if confidence < (intents.SURE_TO_DO_NOTHING if first in intents.family("thanks") else intents.SURE):
        return Reading(["unclear"], confidence, scores, {"unclear": told})
    first = "unclear" if first == FILLER else first
    return Reading([first], confidence, scores, {first: _carrying(told, first, lessons)})


def _is_plain(scores: Mapping[str, float], first: str) -> bool:
    """A double charge shares words with any request for money back, and the records will bear it out or not."""
    if first == "duplicate_charge" and scores[first] >= intents.SURE and pooled(scores, first) >= _PLAIN_FAMILY:
        return True
    return scores[first] >= _PLAIN and first != FILLER


def _focused(told: Sequence[Passage], lessons: Lessons) -> dict[str, float]:
    """A letter is read mostly by its weightiest sentences: background can sound like almost any request."""

    def weight(passage: Passage) -> float:
        own = lessons.scores([passage])
        own["refund_request"] = pooled(own, "refund_request")
        strongest = max(share * _WEIGHTS.get(label, 1) for label, share in own.items())
        worded = "?" in passage.text or ASKING.search(passage.text)
        return strongest * (1 if worded else _STATED) / (1 + (_FILLER_ODDS - 1) * own[FILLER])

    weights = list(map(weight, told))
    focus = [passage for passage, own in zip(told, weights, strict=True) if own >= _IN_FOCUS * max(weights)]
    return lessons.scorer.named(_FOCUS_SHARE * lessons.logits(focus) + (1 - _FOCUS_SHARE) * lessons.logits(told))


def _only_thanks(passages: Sequence[Passage]) -> bool:
    """Thanks are filler beside a request, so a letter of nothing else reads as all filler."""
    text = " ".join(passage.text for passage in passages)
    return len(passages) > 1 and bool(_GRATEFUL.search(text)) and not ASKING.search(text) and "?" not in text


def _carrying(told: Sequence[Passage], intent: str, lessons: Lessons) -> list[Passage]:
    if len(told) == 1:
        return list(told)
    shares = [pooled(lessons.scorer.glance([passage]), intent) for passage in told]
    return [passage for passage, share in zip(told, shares, strict=True) if share >= max(shares) / 3]
