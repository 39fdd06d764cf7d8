"""Finds the sections that best match a question, by meaning (FAISS), by words (FTS5) and by example."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.asking import asks, question_in
from tillkeeper.domain.documents import Document, Handbook, Passage, Reranker, Scope
from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.example_questions import ExampleQuestions
from tillkeeper.stores.policies.index import Entry, Index
from tillkeeper.stores.policies.markup import plain
from tillkeeper.stores.policies.pieces import SENTENCE_END, excerpt, pieces_of
from tillkeeper.stores.policies.ranking import CROWD, NARROWER, Match, Opinion, in_doubt
from tillkeeper.stores.policies.references import References
from tillkeeper.stores.policies.words import in_known_words, topic_words

BY_MEANING, BY_WORDS = 24, 12


class Finder:
    """Not for several threads at once."""

    def __init__(
        self, encoder: Encoder, cache: Path, examples: Path | None, reranker: Reranker | None, examples_encoder: Encoder
    ) -> None:
        self._reranker = reranker
        self._vector = lru_cache(maxsize=4096)(lambda text: encoder.encode([text])[0])
        self._index = Index(cache, "policies", encoder)
        self._examples = ExampleQuestions(examples, cache, examples_encoder)
        self._handbook: Handbook | None = None

    def follow(self, handbook: Handbook) -> None:
        """Brings the index up to date with the handbook and the examples."""
        self._examples.refresh()
        if handbook is self._handbook and not self._index.changed_elsewhere():
            return
        self._handbook = None
        self._documents = documents = handbook.documents
        self._index.update({_key(document): partial(_entries, document) for document in documents})
        self._references = References(documents)
        self._with_id = defaultdict(list)
        audiences: dict[object, int] = {}
        self._alike = np.empty(len(documents), np.intp)  # for each document, the first with its dates and readers
        for number, each in enumerate(documents):
            audience = each.effective_from, each.effective_to, tuple(each.tiers), tuple(each.regions), each.staff_only
            self._alike[number] = audiences.setdefault(audience, number)
            for position, section in enumerate(each.sections):
                self._with_id[section.id].append((number, position))
        self._audiences = list(audiences.values())
        self._handbook = handbook

    def readable(self, scope: Scope) -> NDArray[np.bool_]:
        """For each document, whether it may be shown."""
        verdicts = np.zeros(len(self._documents), bool)
        for number in self._audiences:
            document = self._documents[number]
            verdicts[number] = bool(
                document.in_force(scope.on)
                and document.covers(scope.tier, scope.region)
                and (scope.staff or not document.staff_only)
            )
        return verdicts[self._alike]

    def matches(self, question: str, readable: NDArray[np.bool_], k: int) -> list[Match]:
        """The best piece of each matching section, best first."""
        places = self._index.places
        allowed = readable[places[:, 0]]
        if not allowed.any():
            return []
        question, opinion = self._focused(question)
        wording = in_known_words(question, lambda phrase: bool((self._index.holding(phrase) & allowed).any()))
        vector, words = self._vector(wording), topic_words(wording)
        shares, own_words, rarities = self._by_words(words, vector, allowed)
        rows = self._index.nearest(vector, allowed, max(BY_MEANING, 8 * k))
        rows += [row for row in np.argsort(-shares, kind="stable")[:BY_WORDS].tolist() if shares[row] > 0]
        for section in opinion.favourites:
            for number, position in [place for place in self._with_id.get(section, []) if readable[place[0]]][:8]:
                rows += np.flatnonzero((places[:, 0] == number) & (places[:, 1] == position)).tolist()
        rows = list(dict.fromkeys(rows))
        found = [
            Match(
                row,
                document,
                section,
                piece,
                meaning=float(meaning),
                words=float(shares[row]),
                own_word=float(own_words[row]),
                rarity=float(np.log1p(rarities[row])),
            )
            for row, (document, section, piece), meaning in zip(
                rows, places[rows].tolist(), self._index.vectors(rows) @ vector, strict=True
            )
        ]
        self._rank(found, opinion)
        doubtful = in_doubt(found)
        settled = opinion.settles(self._documents[each.document].sections[each.section].id for each in doubtful)
        if not settled and (logits := self._read(wording, doubtful)):
            crowd = sum(match.meaning for match in found[:CROWD]) / CROWD
            for match, logit in zip(doubtful, logits, strict=True):
                match.read, match.crowd = logit, crowd
            self._rank(doubtful, opinion)
            for match in found[len(doubtful) :]:
                match.score = min(match.score, doubtful[-1].score)
            found[: len(doubtful)] = doubtful
        best: dict[tuple[int, int], Match] = {}
        for match in found:
            best.setdefault((match.document, match.section), match)
        return list(best.values())

    def passage(self, match: Match, readable: NDArray[np.bool_]) -> list[Passage]:
        """The match as a passage, followed by the sections that it refers to."""
        passage, markdown = self._passage(match.document, match.section, match.piece, match.score)
        places = self._references.made_by(
            markdown,
            (match.document, match.section),
            lambda number: bool(readable[number]) and not self._documents[number].staff_only,
        )
        return [passage, *(self._passage(*place, 0, match.score)[0] for place in places)]

    def close(self, *, discard: bool = False) -> None:
        self._examples.close()
        self._index.discard() if discard else self._index.close()

    def _focused(self, message: str) -> tuple[str, Opinion]:
        """A letter's small talk is left out. Beside one other sentence, a question may well need it."""
        sentences = SENTENCE_END.split(message)
        question = question_in(sentences, set(filter(asks, sentences))) or message
        opinion = self._examples.opinion(question, self._vector(question), self._with_id)
        if question == message or len(sentences) > 2 or opinion.sure:
            return question, opinion
        return message, self._examples.opinion(message, self._vector(message), self._with_id)

    def _by_words(
        self, words: list[str], vector: NDArray[np.float32], allowed: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], ...]:
        """`Match.words`, `Match.own_word` and the summed rarity for every row."""
        (shares, own_words, rarities), total = np.zeros((3, len(allowed))), 0.0
        for word in words:
            rows = np.flatnonzero(self._index.holding(word) & allowed)
            telling = max(0.05, float(self._vector(word) @ vector))
            rarity = np.log((allowed.sum() + 1) / (len(rows) + 0.5))
            rarities[rows] += rarity
            shares[rows] += telling * rarity
            total += telling * rarity
            sections = self._index.places[rows, :2]
            if len(rows) and (sections == sections[0]).all():
                own_words[rows] = np.maximum(own_words[rows], telling)
        return shares / (total or 1), own_words, rarities

    def _read(self, question: str, matches: list[Match]) -> Sequence[float]:
        if self._reranker and matches:
            try:
                return self._reranker.score(question, [self._index.text(match.row) for match in matches])
            except ModelUnavailable as error:
                logging.getLogger("tillkeeper").warning("%s Until then, more questions go to a person.", error)
                self._reranker = None
        return []

    def _rank(self, matches: list[Match], opinion: Opinion) -> None:
        for match in matches:
            document = self._documents[match.document]
            section = document.sections[match.section].id
            match.score = opinion.applied_to(match.by_text, section)
            if (document.tiers or document.regions) and match.score > 0:
                match.score += NARROWER  # what is written for this customer comes before the general rule
        matches.sort(key=lambda match: (match.score, match.by_text), reverse=True)

    def _passage(self, number: int, position: int, piece: int, score: float) -> tuple[Passage, str]:
        document = self._documents[number]
        section = document.sections[position]
        markdown = excerpt(pieces_of(section.text), piece)
        text = plain(markdown, addresses=True)
        return Passage(document.name, document.version, section.id, text, section.title, score), markdown


def _key(document: Document) -> str:
    return sha256(f"{document.digest} {document.path}".encode(errors="replace")).hexdigest()[:24]


def _entries(document: Document) -> list[Entry]:
    return [
        Entry(
            position, number, f"{' - '.join(dict.fromkeys([document.title, *section.parents, section.title]))}. {text}"
        )
        for position, section in enumerate(document.sections)
        for number, piece in enumerate(pieces_of(section.text))
        for text in piece.wordings
    ]
