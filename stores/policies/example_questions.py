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
from tillkeeper.stores.policies.folder import Stamp, list_folder
from tillkeeper.stores.policies.index import Entry, Index
from tillkeeper.stores.policies.ranking import UNANSWERED, Opinion

NEIGHBOURS = 96  # from 100, BLAS solves on several threads, which then spin
SHARPNESS, SMOOTHING = 3.0, 0.15


class ExampleQuestions:
    def __init__(self, folder: Path | None, cache: Path, encoder: Encoder) -> None:
        self._folder = folder
        self._index = Index(cache, "examples", encoder)
        self._stamps: dict[str, Stamp] = {}
        self._questions: dict[str, list[str]] = {}
        self._sections: list[str] = []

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
        self._stamps, self._questions, self._sections = stamps, questions, list(questions)

    def opinion(self, vector: NDArray[np.float32], existing: Container[str]) -> Opinion:
        """Kernel ridge regression on the nearest examples, so nothing is trained ahead. Other sections' are ignored."""
        current = np.array([section == UNANSWERED or section in existing for section in self._sections], bool)
        rows = self._index.nearest(vector, current[self._index.places[:, 0]], NEIGHBOURS)
        if not rows:
            return Opinion()
        near = self._index.vectors(rows)
        cosines = near @ vector
        kernel = np.exp(SHARPNESS * (np.einsum("id,jd->ij", near, near) - 1)) + SMOOTHING * np.eye(len(rows))
        votes = np.linalg.solve(kernel, np.exp(SHARPNESS * (cosines - 1)))
        opinion = Opinion(self._questions.keys())
        for row, vote, cosine in zip(rows, votes.tolist(), cosines.tolist(), strict=True):
            section = self._sections[self._index.places[row, 0]]
            opinion.votes[section] = opinion.votes.get(section, 0) + vote
            opinion.nearest.setdefault(section, cosine)
        return opinion

    def close(self) -> None:
        self._index.close()


def _entries(questions: list[str]) -> list[Entry]:
    return [Entry(0, 0, question) for question in questions]
