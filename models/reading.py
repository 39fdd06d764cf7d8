"""From the probabilities of a message and of its clauses to what it asks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tillkeeper.domain.examples import FILLER
from tillkeeper.models import intents
from tillkeeper.models.intents import go_together, likeliest, pooled
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.scorer import Passage

_JOINT = re.compile(
    r"[,;:]? (?:and also|and then|and|also|plus|then|as well as|after that|secondly|besides|&|\+),? |[,;:] | [-–—] "
)
_PLAIN = 0.97  # the words alone settle a message from here
_HINTED = 0.04  # in the whole message, for a second request to be looked for
_ASKED = 0.6  # in a clause of its own, for a second request to count
_ASKED_OF_COSTLY = 0.85
_COSTLY = ("question", "human", "other_request", "ticket_history")  # as a second request, these may hand the ticket off
_MOST_CLAUSES = 8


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
    if scores[first] < _PLAIN or first in lessons.contested or first == FILLER:
        scores = lessons.scores(told)
        first = likeliest(scores)

    asked = _two_requests(told, first, scores, lessons)
    if asked:
        first, second = asked
        confidence = pooled(scores, first) + (0 if second in intents.family(first) else pooled(scores, second))
        return Reading(list(asked), confidence, scores, asked)
    confidence = pooled(scores, first)
    if scores["alarm"] >= intents.ALARMING:
        return Reading(["alarm"], pooled(scores, "alarm"), scores, {"alarm": told})
    if confidence < (intents.SURE_TO_DO_NOTHING if first in intents.family("thanks") else intents.SURE):
        return Reading(["unclear"], confidence, scores, {"unclear": told})
    first = "unclear" if first == FILLER else first
    return Reading([first], confidence, scores, {first: _carrying(told, first, lessons)})


def _two_requests(
    told: Sequence[Passage], first: str, scores: Mapping[str, float], lessons: Lessons
) -> dict[str, list[Passage]]:
    """Each request must show in the message as a whole, and be plain in a clause of its own."""
    hinted = [intent for intent in scores if scores[intent] >= _HINTED and go_together(first, intent)]
    if not hinted:
        return {}
    found: dict[str, tuple[float, Passage]] = {}
    for sentence, clause in _clauses(told, [first, *hinted], lessons):
        own = lessons.scores([clause])
        intent = max(own, key=own.__getitem__)
        if intent in intents.FAMILIES[0] and first in intents.FAMILIES[0]:
            own, intent = {first: pooled(own, first)}, first
        if own[intent] > found.get(intent, (0,))[0]:
            found[intent] = (own[intent], sentence)
    sure = [
        intent
        for intent in (first, *sorted(hinted, key=scores.__getitem__, reverse=True))
        if intent in found and found[intent][0] >= (_ASKED_OF_COSTLY if intent in _COSTLY else _ASKED)
    ]
    if len(sure) < 2 or sure[0] != first:
        return {}
    in_order = sorted(sure[:2], key=lambda intent: (intent not in intents.FAMILIES[0], told.index(found[intent][1])))
    return {intent: [found[intent][1]] for intent in in_order}


def _clauses(told: Sequence[Passage], sought: list[str], lessons: Lessons) -> list[tuple[Passage, Passage]]:
    """For each intent sought, the sentences or parts of one whose words suggest it most."""
    parts = [(sentence, sentence) for sentence in told if len(told) > 1]
    for sentence in told:
        for joint in list(_JOINT.finditer(sentence.text))[:_MOST_CLAUSES]:
            sides = sentence.text[: joint.start()], sentence.text[joint.end() :]
            if all(len(side) > 5 for side in sides):
                parts += [(sentence, Passage(side, sentence.model)) for side in sides]
    glances = {part: lessons.scorer.glance([part[1]]) for part in parts}
    best = [sorted(parts, key=lambda part: -glances[part][intent])[:1] for intent in sought[:4]]
    return list(dict.fromkeys(part for some in best for part in some))


def _carrying(told: Sequence[Passage], intent: str, lessons: Lessons) -> list[Passage]:
    if len(told) == 1:
        return list(told)
    shares = [pooled(lessons.scorer.glance([passage]), intent) for passage in told]
    return [passage for passage, share in zip(told, shares, strict=True) if share >= max(shares) / 3]
