"""The workspace's example questions, each with the section that answers it."""

from collections import defaultdict
from collections.abc import Container
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.examples import parse_examples
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.ballot import Ballot
from tillkeeper.stores.policies.folder import Stamp, list_folder
from tillkeeper.stores.policies.index import Entry, Index
from tillkeeper.stores.policies.ranking import UNANSWERED, Opinion

MOST_VOTERS = 3000  # fitting takes memory by the square, so more are thinned evenly


class ExampleQuestions:
    def __init__(self, folder: Path | None, cache: Path, encoder: Encoder) -> None:
        self._folder = folder
        self._index = Index(cache, "examples-numbered", encoder)
        self._stamps: dict[str, Stamp] = {}
        self._questions: dict[str, list[str]] = {}
        self._ballot: Ballot | None = None

    def refresh(self) -> None:
        if self._folder is None:
            return
        files = list_folder(str(self._folder)).files
        stamps = {name: stamp for name, stamp in files.items() if name.lower().endswith(".txt") and "/" not in name}
        if stamps == self._stamps and all(len(stamp) > 1 for stamp in stamps.values()):
            return
        questions = defaultdict(list)
        for name in sorted(stamps):
            path = f"{self._folder.name}/{name}"
            try:
                text = (self._folder / name).read_text("utf-8-sig")
            except (OSError, UnicodeDecodeError) as error:
                raise InvalidInput(f"{path}: cannot be read ({error}); save it as UTF-8 text.") from error
            for example in parse_examples(text, path):
                if example.section:
                    unanswered = example.section.casefold() == UNANSWERED
                    questions[UNANSWERED if unanswered else example.section].append(example.text)
        if questions != self._questions:
            self._index.update(
                {sha256(repr(each).encode()).hexdigest(): partial(_entries, each[1]) for each in questions.items()}
            )
            self._ballot = None
        self._stamps, self._questions = stamps, questions

    def opinion(self, question: str, vector: NDArray[np.float32], existing: Container[str]) -> Opinion:
        """Examples of a section that no longer exists have no vote."""
        current = [section for section in self._questions if section == UNANSWERED or section in existing]
        if not current:
            return Opinion()
        if self._ballot is None or self._ballot.sections != current:
            self._ballot = self._fitted(current)
        return Opinion(current, *self._ballot.count(question, vector))

    def _fitted(self, current: list[str]) -> Ballot:
        sections = list(self._questions)
        voters = [
            (row, sections[number], self._questions[sections[number]][position])
            for row, (number, position, _) in enumerate(self._index.places.tolist())
            if sections[number] in current
        ]
        rows, labels, questions = zip(*voters[:: -(-len(voters) // MOST_VOTERS)], strict=True)
        return Ballot(current, questions, self._index.vectors(rows), labels)

    def close(self) -> None:
        self._index.close()


def _entries(questions: list[str]) -> list[Entry]:
    return [Entry(position, 0, question) for position, question in enumerate(questions)]
