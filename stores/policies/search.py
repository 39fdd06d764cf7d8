"""Searches the handbook, and says when it does not answer."""

import re
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tillkeeper.domain.documents import Handbook, Passage, Reranker, Scope
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.markup import GAP
from tillkeeper.stores.policies.shelf import Shelf

if TYPE_CHECKING:
    from tillkeeper.stores.policies.finder import Finder

LONGEST_QUERY = 2000  # characters; the rest is not read
LONGEST_ANSWER = 2500  # characters; only a table, which is never cut, can take one passage past it
MOST_PASSAGES = 3


class PolicySearch:
    """Nothing is imported, embedded or written until the first search.

    `examples_encoder` must give the same vectors as `encoder`; it may keep them beyond the workspace.
    """

    def __init__(
        self,
        shelf: Shelf,
        encoder: Encoder,
        cache: Path,
        examples_folder: Path | None = None,
        *,
        reranker: Reranker | None = None,
        examples_encoder: Encoder | None = None,
    ) -> None:
        self._shelf = shelf
        examples = examples_folder and Path(examples_folder).absolute()
        self._parts = encoder, Path(cache).absolute(), examples, reranker, examples_encoder or encoder
        self._finder: Finder | None = None
        self._lock = threading.Lock()

    def search(self, query: str, scope: Scope, k: int = 3) -> list[Passage]:
        """At most `k` passages: the best matches, then, as room allows, sections that they refer to.

        A passage with a score above zero answers the query, and what the best such passage refers to comes next.
        """
        if k < 1:
            raise InvalidInput(f"k must be 1 or more, not {k}.")
        groups = self._found(query, scope, k, self._shelf.current(thorough=True))
        sure = groups[0][:2] if groups and groups[0][0].score > 0 else []
        return _distinct([*sure, *(group[0] for group in groups), *(each for group in groups for each in group)])[:k]

    def answer(self, query: str, scope: Scope) -> list[Passage]:
        """What to send the customer word for word: one passage and any that it refers to. Empty when none answers."""
        handbook = self._shelf.current()
        answer = self._answer(query, scope, handbook)
        # Checking thousands of files takes longer than the search, so an answer's own are enough.
        if answer and not self._shelf.has_edited(passage.document for passage in answer):
            return answer
        latest = self._shelf.current(thorough=True)
        return answer if latest is handbook else self._answer(query, scope, latest)

    def _answer(self, query: str, scope: Scope, handbook: Handbook) -> list[Passage]:
        groups = self._found(query, scope, 1, handbook)
        answer: list[Passage] = []
        room = LONGEST_ANSWER
        for passage in groups[0] if groups and groups[0][0].score > 0 else []:
            if GAP not in passage.text and len(passage.text) <= room:
                answer.append(passage)
                room -= len(passage.text)
            elif not answer:
                break
        return answer[:MOST_PASSAGES]

    def refresh(self) -> None:
        """Indexes whatever has changed now, so that the next search need not."""
        self._using_index(self._shelf.current(thorough=True), lambda finder: [])

    def close(self) -> None:
        with self._lock:
            if self._finder:
                self._finder.close()

    def _found(self, query: str, scope: Scope, k: int, handbook: Handbook) -> list[list[Passage]]:
        question = " ".join(query[:LONGEST_QUERY].encode(errors="replace").decode().split())
        if not re.search(r"[^\W_]", question):
            return []

        def find(finder: "Finder") -> list[list[Passage]]:
            readable = finder.readable(scope)
            return [finder.passage(match, readable) for match in finder.matches(question, readable, k)[:k]]

        return self._using_index(handbook, find)

    def _using_index(self, handbook: Handbook, use: Callable[["Finder"], list[list[Passage]]]) -> list[list[Passage]]:
        from tillkeeper.stores.policies.finder import Finder

        with self._lock:
            finder = self._finder = self._finder or Finder(*self._parts)
            try:
                finder.follow(handbook)
                return use(finder)
            except sqlite3.DatabaseError:  # damaged on disk
                finder.close(discard=True)
                finder.follow(handbook)
                return use(finder)


def _distinct(passages: list[Passage]) -> list[Passage]:
    first: dict[tuple[str, str, str], Passage] = {}
    for passage in passages:
        first.setdefault((passage.document, passage.version, passage.section), passage)
    return list(first.values())
