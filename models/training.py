"""Trains the classifier on the built-in examples, once for each user of the machine."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from tillkeeper.domain.examples import INTENT_LABELS, Example, parse_examples
from tillkeeper.models import curriculum
from tillkeeper.models.cache import Arrays, cached, joined
from tillkeeper.models.curriculum import ANSWER_LABELS, Exercise
from tillkeeper.models.encoder import LocalEncoder, pooled
from tillkeeper.models.intents import REQUESTS
from tillkeeper.models.lexical import Lexical, Vocabulary
from tillkeeper.models.network import Network, packed
from tillkeeper.models.numerics import one_thread
from tillkeeper.models.wording import Spelling, for_encoder, plain_sentences

EXAMPLES = Path(__file__).parent / "examples"
ANSWERS = EXAMPLES / "consent"
_SHAPED_BY = (
    "agreement bert_network curriculum dates encoder letter lexical network reservations runtime spans training wording"
)
_ROUNDS = {"intent": 6, "answer": 8}
_KEPT_FILES = 6

_Round = Callable[[Random], Iterator[Exercise]]


def built_in_examples(folder: Path = EXAMPLES) -> list[Example]:
    paths = sorted(folder.glob("*.txt"))
    return [example for path in paths for example in parse_examples(path.read_text("utf-8"), path)]


def trained(encoder: LocalEncoder, key: str) -> Arrays:
    def make() -> Arrays:
        with one_thread():
            return train(encoder)

    return cached("classifier", key, make, _KEPT_FILES)


def fingerprint(encoder: LocalEncoder) -> str:
    """Changes with anything that changes the weights: the encoder, the examples, or the code that shapes them."""
    digest = hashlib.sha256(f"{encoder.name} {INTENT_LABELS} {sorted(REQUESTS)}".encode())
    for path in (*(EXAMPLES.parent / f"{name}.py" for name in _SHAPED_BY.split()), *sorted(EXAMPLES.rglob("*.txt"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def train(encoder: LocalEncoder) -> Arrays:
    encoder.encode([])  # a download or its failure comes before the progress line
    print("Training the classifier (once, about a minute) ", end="", file=sys.stderr, flush=True)
    numbers: dict[str, int] = {}

    def exercises(examples: Iterable[Example]) -> list[Exercise]:
        return [
            Exercise(tuple(numbers.setdefault(sentence, len(numbers)) for sentence in sentences), example.labels)
            for example in examples
            if (sentences := plain_sentences(example.text))
        ]

    answering = built_in_examples(ANSWERS)
    messages = exercises([*built_in_examples(), *curriculum.stray_answers(answering)])
    answers = exercises(curriculum.with_asides(answering))
    spelling = Spelling.learn(numbers, encoder.knows)
    sentences = [spelling.mend(sentence) for sentence in numbers]
    vocabulary = Vocabulary.learn(sentences)
    features = [vocabulary.features(sentence) for sentence in sentences]
    states = []
    for number, rows in enumerate(encoder.states([for_encoder(sentence) for sentence in sentences])):
        states.append(packed(rows))
        if number % 2000 == 0:
            _tick()

    arrays = {"words": joined(spelling.common), "features": joined(vocabulary.names), "rarity": vocabulary.weights}
    tasks: list[tuple[str, tuple[str, ...], list[Exercise], _Round]] = [
        ("intent", INTENT_LABELS, messages, partial(curriculum.requests, messages)),
        ("answer", ANSWER_LABELS, answers, partial(curriculum.answers, answers, messages)),
    ]

    def learn(task: str, labels: tuple[str, ...], own: list[Exercise], one_round: _Round) -> None:
        batches = curriculum.batches(one_round, _ROUNDS[task], labels, list(map(len, states)))
        arrays[f"{task}.lexical"] = Lexical.train(vocabulary, features, batches, len(labels)).weights
        _tick()
        for number, parameter in enumerate(Network.train(states, batches, len(labels)).parameters):
            arrays[f"{task}.network{number}"] = parameter
        _tick()
        single = [exercise for exercise in own if len(exercise.sentences) == len(exercise.labels) == 1]
        vectors = (pooled(states[exercise.sentences[0]].astype(np.float32)) for exercise in single)
        arrays[f"{task}.landmarks"] = np.stack([np.rint(v * 400).clip(-127, 127).astype(np.int8) for v in vectors])
        arrays[f"{task}.landmark_labels"] = np.array([labels.index(exercise.labels[0]) for exercise in single])

    with ThreadPoolExecutor() as pool:
        for learning in [pool.submit(learn, *task) for task in tasks]:
            learning.result()
    print(" done", file=sys.stderr, flush=True)
    return arrays


def _tick() -> None:
    print(".", end="", file=sys.stderr, flush=True)
