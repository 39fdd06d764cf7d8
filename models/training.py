"""Trains the classifier on the built-in examples, once for each user of the machine."""

import hashlib
import os
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.examples import INTENT_LABELS, Example, parse_examples
from tillkeeper.models import curriculum
from tillkeeper.models.curriculum import ANSWER_LABELS, Exercise
from tillkeeper.models.encoder import LocalEncoder, pooled
from tillkeeper.models.lexical import Lexical, Vocabulary
from tillkeeper.models.network import Network, packed
from tillkeeper.models.wording import Spelling, for_encoder, plain_sentences

Arrays = Mapping[str, NDArray[Any]]

EXAMPLES = Path(__file__).parent / "examples"
_SHAPED_BY = "curriculum dates encoder letter lexical mentions network spans training wording"
_ROUNDS = 6
_KEPT_FILES = 4


def built_in_examples() -> list[Example]:
    paths = sorted(EXAMPLES.rglob("*.txt"))
    return [example for path in paths for example in parse_examples(path.read_text("utf-8"), path)]


def trained(encoder: LocalEncoder) -> Arrays:
    """The weights, from the cache or else trained now. Of several processes, one trains and the others wait."""
    path = _cache_folder() / f"classifier-{_fingerprint(encoder)}.npz"
    if arrays := _load(path):
        return arrays

    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock")).acquire()
    except OSError as error:
        _cannot_keep(error)
        return train(encoder, built_in_examples())
    with lock:
        if not (arrays := _load(path)):
            arrays = train(encoder, built_in_examples())
            _save(path, arrays)
    return arrays


def train(encoder: LocalEncoder, examples: list[Example]) -> Arrays:
    encoder.encode([])  # a download or its failure comes before the progress line
    print("Training the classifier (once, about half a minute) ", end="", file=sys.stderr, flush=True)
    numbers: dict[str, int] = {}
    exercises = [
        Exercise(tuple(numbers.setdefault(sentence, len(numbers)) for sentence in sentences), example.labels)
        for example in examples
        if (sentences := plain_sentences(example.text))
    ]
    spelling = Spelling.learn(numbers, encoder.knows)
    sentences = [spelling.mend(sentence) for sentence in numbers]
    vocabulary = Vocabulary.learn(sentences)
    features = [vocabulary.features(sentence) for sentence in sentences]
    states = []
    for number, rows in enumerate(encoder.states([for_encoder(sentence) for sentence in sentences])):
        states.append(packed(rows))
        if number % 2000 == 0:
            _tick()

    arrays = {"words": _joined(spelling.common), "features": _joined(vocabulary.names), "rarity": vocabulary.weights}
    messages = [exercise for exercise in exercises if exercise.labels[0] in INTENT_LABELS]
    answers = [exercise for exercise in exercises if exercise.labels[0] not in INTENT_LABELS]
    tasks: list[tuple[str, tuple[str, ...], list[Exercise], Callable[[Random], Iterator[Exercise]]]] = [
        ("intent", INTENT_LABELS, messages, partial(curriculum.requests, messages)),
        ("answer", ANSWER_LABELS, answers, partial(curriculum.answers, answers, messages)),
    ]
    for task, labels, own, one_round in tasks:
        batches = curriculum.batches(one_round, _ROUNDS, labels, list(map(len, states)))
        arrays[f"{task}.lexical"] = Lexical.train(vocabulary, features, batches, len(labels)).weights
        _tick()
        for number, parameter in enumerate(Network.train(states, batches, len(labels)).parameters):
            arrays[f"{task}.network{number}"] = parameter
        _tick()
        single = [exercise for exercise in own if len(exercise.sentences) == len(exercise.labels) == 1]
        vectors = np.stack([pooled(states[exercise.sentences[0]].astype(np.float32)) for exercise in single])
        arrays[f"{task}.landmarks"] = np.rint(vectors * 400).clip(-127, 127).astype(np.int8)
        arrays[f"{task}.landmark_labels"] = np.array([labels.index(exercise.labels[0]) for exercise in single])
    print(" done", file=sys.stderr, flush=True)
    return arrays


def lines(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")


def _joined(names: list[str]) -> NDArray[Any]:
    return np.frombuffer("\n".join(names).encode(), np.uint8)


def _tick() -> None:
    print(".", end="", file=sys.stderr, flush=True)


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TILLKEEPER_CACHE") or user_cache_path("tillkeeper"))


def _fingerprint(encoder: LocalEncoder) -> str:
    digest = hashlib.sha256(f"{encoder.name} {INTENT_LABELS}".encode())
    for path in (*(EXAMPLES.parent / f"{name}.py" for name in _SHAPED_BY.split()), *sorted(EXAMPLES.rglob("*.txt"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def _load(path: Path) -> Arrays:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # absent or damaged: it can be made again
        return {}


def _save(path: Path, arrays: Arrays) -> None:
    try:
        with path.with_suffix(".part").open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        path.with_suffix(".part").replace(path)
        for old in sorted(path.parent.glob("classifier-*.npz"), key=os.path.getatime)[:-_KEPT_FILES]:
            old.unlink(missing_ok=True)
    except OSError as error:
        _cannot_keep(error)


def _cannot_keep(error: OSError) -> None:
    print(f"The classifier cannot be kept ({error}). Set TILLKEEPER_CACHE to a writable folder.", file=sys.stderr)
