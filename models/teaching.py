"""Adds labelled messages to a workspace, and measures what they change."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.examples import CONSENT_LABELS, FILLER, Example
from tillkeeper.domain.rules import PARAMETERS
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.letter import own_words
from tillkeeper.models.training import ANSWERS, built_in_examples
from tillkeeper.models.workspace_examples import check_count

_FOLDS = 5
_MOST_MEASURED = 300


@dataclass(frozen=True)
class Accuracy:
    """How many of some messages are read as they are labelled."""

    messages: int
    before: int
    after: int


@dataclass(frozen=True)
class Report:
    added: int
    repeated: int  # the workspace had these already
    saved_to: Path | None
    taught: Accuracy  # the new messages themselves
    unseen: Accuracy | None  # each of them when only the others are taught; a single message has no others
    others: Accuracy  # a sample of the built-in and earlier examples
    spoiled: list[Example]  # of those others, the ones that are no longer read as labelled


def teach(
    classifier: Classifier, examples: Sequence[Example], plan_names: Sequence[str] = (), save: bool = True
) -> Report:
    """Only the customer's own words are kept: no greeting, signature or quoted mail."""
    known = classifier.examples.read()
    given = {example.text.casefold(): example for example in map(_trimmed, examples)}
    headings = {example.text.casefold(): example.heading for example in known}
    new = [example for text, example in given.items() if headings.get(text) != example.heading]
    check_count(len(known) + len(new))

    def right(learned: Sequence[Example], messages: Sequence[Example]) -> list[bool]:
        trial = classifier.having_learned(learned)
        return [_reads_as_labelled(trial, message, plan_names) for message in messages]

    measured = _sample(new, _MOST_MEASURED)
    others = _sample([e for e in known if e.text.casefold() not in given], _MOST_MEASURED // 3)
    others += _sample(
        [e for e in (*built_in_examples(), *built_in_examples(ANSWERS)) if "{" not in e.text and e.labels != (FILLER,)],
        _MOST_MEASURED,
    )
    before, after = (right(learned, [*measured, *others]) for learned in (known, [*known, *new]))
    count = len(measured)
    folds = [set(measured[start::_FOLDS]) for start in range(min(_FOLDS, count))] if count > 1 else []
    unseen = sum(sum(right([*known, *(e for e in new if e not in fold)], list(fold))) for fold in folds)
    return Report(
        added=len(new),
        repeated=len(given) - len(new),
        saved_to=classifier.examples.add(new) if save and new else None,
        taught=Accuracy(count, sum(before[:count]), sum(after[:count])),
        unseen=Accuracy(count, sum(before[:count]), unseen) if folds else None,
        others=Accuracy(len(others), sum(before[count:]), sum(after[count:])),
        spoiled=[e for e, was, now in zip(others, before[count:], after[count:], strict=True) if was and not now],
    )


def _trimmed(example: Example) -> Example:
    if text := "\n".join(own_words(example.text)).lstrip("# "):
        return replace(example, text=text)
    raise InvalidInput(f"A message labelled {example.heading} has no words of the customer's own: remove it.")


def _sample(examples: list[Example], most: int) -> list[Example]:
    return random.Random(0).sample(examples, min(most, len(examples)))


def _reads_as_labelled(classifier: Classifier, example: Example, plan_names: Sequence[str]) -> bool:
    if example.labels[0] in CONSENT_LABELS:
        return (classifier.consent(example.text, tuple(PARAMETERS), None, plan_names, example.text),) == example.labels
    wanted = {"unclear" if label == FILLER else label for label in example.labels}
    return set(classifier.read(example.text, plan_names)["intents"]) == wanted
