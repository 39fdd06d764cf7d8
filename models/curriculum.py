"""What the classifier practises on: each example alone, among sentences that ask nothing, and beside another."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tillkeeper.domain.examples import CONSENT_LABELS, FILLER, Example
from tillkeeper.models.agreement import agreement_in, opens_with_no
from tillkeeper.models.intents import REQUESTS, go_together
from tillkeeper.models.numerics import Batch
from tillkeeper.models.reservations import actions_named, only_acknowledges
from tillkeeper.models.wording import plain_sentences

ANSWER_LABELS = (*CONSENT_LABELS, FILLER)
_BATCH = 32
_BARE = 3  # words
_SAYS_MORE = re.compile(  # thanks, or a request taken back
    r"[?{]|thank|cheers|great|perfect|ok|lovely|fine|good|grand|brill|awesome|nice|cool|smashing"
    r"|leave|keep|mind|forget|stop|need|don't"
)
_NOT_AN_ANSWER = {"question", "other_request", "human", "alarm", "off_topic", "explain_charge", "invoice_lookup"}


@dataclass(frozen=True)
class Exercise:
    sentences: tuple[int, ...]
    labels: tuple[str, ...]

    def beside(self, *others: "Exercise", labels: tuple[str, ...] = ()) -> "Exercise":
        return Exercise(sum((other.sentences for other in others), self.sentences), labels or self.labels)


def requests(examples: Sequence[Exercise], chance: random.Random) -> Iterator[Exercise]:
    filler = [example for example in examples if example.labels == (FILLER,)]
    idle = [example for example in examples if example.labels in (("no_request",), ("unclear",), ("thanks",))]
    chatter = [example for example in examples if example.labels == ("off_topic",)]
    asking = [example for example in examples if len(example.labels) == 1 and example.labels[0] in REQUESTS]
    for example in examples:
        roll, other = chance.random(), chance.choice(asking)
        alone = len(example.labels) == 1 and example.labels[0] in REQUESTS
        if roll < 0.3 and example.labels != ("thanks",):
            yield example.beside(*chance.sample(filler, chance.randint(1, 3)))
        elif roll < 0.36 and alone:
            yield example.beside(*chance.sample(chatter, chance.randint(1, 2)), chance.choice(filler))
        elif roll < 0.38 and alone:
            yield example.beside(chance.choice(idle))
        else:
            yield example
        if roll > 0.8 and alone and go_together(example.labels[0], other.labels[0]):
            yield example.beside(other, labels=example.labels + other.labels)


def stray_answers(answers: Sequence[Example]) -> Iterator[Example]:
    """A bare answer asks for nothing. Unless it is taught so, it is read as whichever request lies nearest."""
    for answer in answers:
        said = " ".join(plain_sentences(answer.text))
        idle = opens_with_no(said) if answer.labels == ("no",) else answer.labels != (FILLER,)
        if idle and len(said.split()) <= _BARE and not _SAYS_MORE.search(said) and not actions_named(said):
            yield Example(answer.text, ("unclear",))


def with_asides(examples: Sequence[Example]) -> Iterator[Example]:
    """Each answer, and what the grammar leaves of it: that part is what the model will be asked about."""
    for example in examples:
        yield example
        parsed = [agreement_in(sentence) for sentence in plain_sentences(example.text)]
        rests = [rest for _, rest in parsed if rest]
        if not any(strength for strength, _ in parsed):
            continue
        if example.labels == ("yes",):
            yield from (Example(rest, (FILLER,)) for rest in rests)
        elif len(rests) == 1 and not only_acknowledges(rests[0]):
            yield Example(rests[0], example.labels)


def answers(examples: Sequence[Exercise], messages: Sequence[Exercise], chance: random.Random) -> Iterator[Exercise]:
    """A yes stays one among pleasantries, and stops being one beside any doubt, refusal or other request."""
    filler = [example for example in (*examples, *messages) if example.labels == (FILLER,)]
    doubts = [example for example in examples if example.labels in (("no",), ("hedge",))]
    others = [Exercise(message.sentences, ("hedge",)) for message in messages if message.labels[0] in _NOT_AN_ANSWER]
    for example in examples:
        roll = chance.random()
        yield example.beside(*chance.sample(filler, chance.randint(1, 2))) if roll < 0.25 else example
        if example.labels == ("yes",) and roll > 0.75:
            yield chance.choice(doubts if roll > 0.8 else others).beside(example)
        if roll < 0.3:
            yield chance.choice(others if roll < 0.06 else filler)


def batches(
    one_round: Callable[[random.Random], Iterator[Exercise]], rounds: int, labels: Sequence[str], sizes: Sequence[int]
) -> list[Batch]:
    """Messages of like length share a batch, so that little of it is padding."""
    chance = random.Random(0)
    planned = []
    for _ in range(rounds):
        ordered = sorted(one_round(chance), key=lambda e: sum(sizes[n] for n in e.sentences) * chance.uniform(1, 1.4))
        groups = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
        for group in chance.sample(groups, len(groups)):
            targets = np.zeros((len(group), len(labels)), np.float32)
            for row, exercise in zip(targets, group, strict=True):
                row[[labels.index(label) for label in exercise.labels]] = 1 / len(exercise.labels)
            planned.append(([list(exercise.sentences) for exercise in group], targets))
    return planned
