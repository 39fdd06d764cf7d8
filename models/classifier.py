"""The local tier of understanding: what a message asks, and whether an answer agrees to a quote."""

import threading
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import cast

from tillkeeper.domain.asking import question_in
from tillkeeper.domain.examples import FILLER, Example
from tillkeeper.domain.understanding import Classification, Consent, Intent
from tillkeeper.models.consent import Quote, consent
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.language import language
from tillkeeper.models.lessons import Lessons, verbatim
from tillkeeper.models.letter import own_words
from tillkeeper.models.mentions import Sentence, mentions_in
from tillkeeper.models.reading import Reading, read
from tillkeeper.models.scorer import Model
from tillkeeper.models.sentiment import sentiment
from tillkeeper.models.wording import plain
from tillkeeper.models.workspace_examples import Snapshot, WorkspaceExamples

_GUESSES = 4
_MOST_SENTENCES = 600
_models: dict[str, Model] = {}
_loading = threading.Lock()


class Classifier:
    """Nothing is loaded until the first message. An edit in `examples_folder` counts from the next one."""

    def __init__(self, encoder: LocalEncoder, examples_folder: Path | None = None) -> None:
        self._encoder = encoder
        self.examples = WorkspaceExamples(examples_folder)
        self._learn = lru_cache(maxsize=4)(self._lessons_from)

    def read(
        self, text: str, plan_names: Sequence[str] = (), today: date | None = None, known: str | None = None
    ) -> Classification:
        """`known` is the intent, where the conversation has settled it."""
        sentences = _scan(text, plan_names, today)
        written = [plain(sentence.masked) for sentence in sentences]
        model, lessons = self._model(), self._lessons(plan_names)[0]
        passages = [model.passage(sentence) for sentence in written]
        spoken = language(written, model.spelling)
        said = verbatim(passages)
        if known:
            reading = Reading([known], 1.0, {known: 1.0}, {})
        elif (said and spoken == "en") or said in lessons.exact:
            reading = read(passages, lessons)
        else:
            reading = Reading(["unclear"], 0.0, {}, {})

        def carrying(*intents: str) -> list[Sentence]:
            chosen = [passage for intent in intents for passage in reading.asking.get(intent, ())]
            return [sentence for sentence, passage in zip(sentences, passages, strict=True) if passage in chosen]

        guesses = sorted((label for label in reading.scores if label != FILLER), key=lambda x: -reading.scores[x])
        found: Classification = {
            **mentions_in(sentences, carrying(*reading.intents)),  # type: ignore[typeddict-item]  # optional keys
            "intents": cast(list[Intent], reading.intents),
            "sentiment": sentiment(" ".join(written)),
            "requires_escalation": bool({"human", "alarm"} & set(reading.intents)),
            "confidence": round(min(reading.confidence, 1.0), 3),
            "guesses": {label: round(reading.scores[label], 3) for label in guesses[:_GUESSES]},
            "language": spoken,
            "source": "local",
        }
        if "question" in reading.intents:
            found["question"] = question_in([s.text for s in sentences], {s.text for s in carrying("question")})
        return found

    def consent(
        self,
        text: str,
        actions: Sequence[str],
        plan: str | None = None,
        plan_names: Sequence[str] = (),
        quote: str = "",
        *,
        at_once: bool = False,
    ) -> Consent:
        """Returns "yes" only if the whole of `text` agrees to these `actions`, and to this `plan` for a change of plan.

        `quote` is the offer as the customer read it. An answer that names an amount, a date or a reference is a yes
        only if the quote names it too. `at_once`: the offer does not wait for the period's end.
        """
        sentences = _scan(text, [*plan_names, *([plan] if plan else [])], None, warily=True)
        written = [plain(sentence.masked) for sentence in sentences]
        model = self._model()
        passages = [model.passage(sentence) for sentence in written]
        english = language(written, model.spelling) == "en"
        terms = Sentence.scan(quote, ()) if quote else None
        return consent(sentences, passages, Quote(actions, plan, terms, at_once), self._lessons(plan_names)[1], english)

    def having_learned(self, examples: Sequence[Example]) -> "Classifier":
        """A classifier that knows these examples in place of the folder's, to measure them before they are saved."""
        trial, fixed = Classifier(self._encoder), Snapshot(examples)
        trial.examples.snapshot = fixed
        return trial

    def _model(self) -> Model:
        with _loading:
            if self._encoder.name not in _models:
                _models[self._encoder.name] = Model(self._encoder)
            return _models[self._encoder.name]

    def _lessons(self, plan_names: Sequence[str]) -> tuple[Lessons, Lessons]:
        snapshot = self.examples.current()
        return self._learn(snapshot, snapshot.naming(plan_names))

    def _lessons_from(self, snapshot: Snapshot, plan_names: tuple[str, ...]) -> tuple[Lessons, Lessons]:
        model = self._model()
        intents, answers = (Lessons(model, s, snapshot.examples, plan_names) for s in (model.intents, model.answers))
        return intents, answers


def _scan(text: str, plan_names: Sequence[str], today: date | None, *, warily: bool = False) -> list[Sentence]:
    return [Sentence.scan(each, plan_names, today) for each in own_words(text, warily=warily)[:_MOST_SENTENCES]]
