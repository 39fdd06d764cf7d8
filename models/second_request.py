"""Whether a message asks for two things. A second request that is not there costs more than a question."""

import re
from collections.abc import Mapping, Sequence

from tillkeeper.models import intents
from tillkeeper.models.intents import go_together, pooled
from tillkeeper.models.lessons import Lessons
from tillkeeper.models.scorer import Passage

_JOINT = re.compile(
    r"[,;:]? (?:and also|and then|and|also|plus|then|as well as|after that|secondly|besides|n|&|\+),? |[,;:] | [-–—] "
)
_ANNOUNCED = re.compile(
    r"\b(?:also|as well|plus|and then|separately|(?:separate|another) note|secondly|two things|another thing"
    r"|one more thing|besides|in addition|additionally|on top of|while (?:you|i|we)|by the way|btw|oh and"
    r"|and (?:please|can you|could you|i want|i'd like))\b"
)
ASKING = re.compile(
    r"\b(?:please|kindly|(?:can|could|would|do) (?:you|we|i)|is (?:it )?possible|(?<!n't )(?:need|want|like|wish)"
    r"|request|send|forward|copy of|tell|what|which|where|when|why|how)\b"
)
_ORDERING = re.compile(
    r"\b(?:cancel|cancell?ation|terminat\w+|notice|clos(?:e|ing)|end|stop|shut|quit\w*|leav(?:e|ing)|done|out|renew\w*"
    r"|plug|switch|move|change|put|bump|drop|swap|upgrade|downgrade|refund|give)\b"
    r"|(?:to|for|on|>) (?:the )?{plan}"
)
# A second request is weighed by its share of the whole message, and by its probability in a clause of its own.
_SHARED, _HINTED = 0.15, 0.03
_SUGGESTED, _ASKED, _ASKED_IF_HINTED, _PLAINLY_ASKED = 0.45, 0.55, 0.8, 0.93
_HARMLESS = ("duplicate_charge", "cancel_subscription", "change_plan")  # checked against the records, or quoted first
_COSTLY = ("question", "human", "alarm", "other_request", "ticket_history")  # these may hand the whole ticket off
_MOST_JOINTS = 8


def two_requests(
    told: Sequence[Passage], first: str, scores: Mapping[str, float], lessons: Lessons
) -> dict[str, list[Passage]]:
    """Each request must show in the message as a whole, and be plain in a clause of its own."""
    sought = [intent for intent in intents.REQUESTS if go_together(first, intent)]
    parts = _clauses(told) if sought else []
    if not parts:
        return {}
    glances = [lessons.scorer.glance([clause]) for _, clause in parts]

    def best_part(intent: str) -> int:
        return max(range(len(parts)), key=lambda number: glances[number][intent])

    def plainness(intent: str) -> float:
        own = lessons.scores([parts[best_part(intent)][1]])
        return pooled(own, intent) if intent in intents.FAMILIES[0] and own[intent] > 0.4 else own[intent]

    second = max(sorted(sought), key=lambda intent: scores[intent] + max(glance[intent] for glance in glances) / 2)
    where = best_part(second)
    clause = parts[where][1].text
    worded = second == "duplicate_charge" or bool(ASKING.search(clause)) or bool(_ORDERING.search(clause))
    if where == best_part(first) or (
        scores[second] < _SHARED and not (worded and glances[where][second] >= _SUGGESTED)
    ):
        return {}
    share = lessons.scores(told)[second]
    announced = any(_ANNOUNCED.search(sentence.text) for sentence in told)
    if share >= _SHARED:
        needed = _PLAINLY_ASKED if second in _COSTLY or not worded else _ASKED
    elif second in _HARMLESS:
        needed = _ASKED_IF_HINTED if announced or share >= _HINTED else _PLAINLY_ASKED
    elif announced or (share >= _HINTED and second not in _COSTLY):
        needed = _PLAINLY_ASKED
    else:
        return {}
    if plainness(second) < needed or plainness(first) < _ASKED:
        return {}
    sentences = {intent: parts[best_part(intent)][0] for intent in (first, second)}
    in_order = sorted(sentences, key=lambda intent: (intent not in intents.FAMILIES[0], told.index(sentences[intent])))
    return {intent: [sentences[intent]] for intent in in_order}


def _clauses(told: Sequence[Passage]) -> list[tuple[Passage, Passage]]:
    """Each sentence, and what stands on either side of each joint in it, with the sentence that it is from."""
    parts = [(sentence, sentence) for sentence in told if len(told) > 1]
    for sentence in told:
        for joint in list(_JOINT.finditer(sentence.text))[: _MOST_JOINTS // len(told)]:
            sides = sentence.text[: joint.start()], sentence.text[joint.end() :]
            if all(len(side) > 5 for side in sides):
                parts += [(sentence, Passage(side, sentence.model)) for side in sides]
    return parts
