"""A user's own tools, and the few of them that fit a request."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.requests import EXCEPTION, KINDS
from tillkeeper.domain.rules import PARAMETERS
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.words import topic_words
from tillkeeper.tools.actions import ActionKind
from tillkeeper.tools.definitions import Tool
from tillkeeper.tools.own_writes import action_kind

SHOWN = 5
BY_WORDS = 0.5  # the weight of word-for-word likeness beside that of the whole texts
BUILT_IN = ("search_docs", "calculator", "get_record", "list_records", "find_tools", "revise_plan")
ENDINGS = ("answer", "propose", "ask_user", "escalate")
TAKEN = {*BUILT_IN, *ENDINGS, *KINDS, *PARAMETERS, EXCEPTION, "question", "investigate", "unclear", "hand_off"}


class Catalogue:
    def __init__(self, tools: Sequence[Tool | ActionKind], encoder: Encoder) -> None:
        self._encoder = encoder
        if strange := [each for each in tools if not isinstance(each, Tool | ActionKind)]:
            name = getattr(strange[0], "name", None) or getattr(strange[0], "__name__", strange[0])
            raise InvalidInput(f'tools: "{name}" must be a function decorated with @read_tool or @write_tool')
        for name, count in Counter(each.name for each in tools).items():
            if count > 1 or name in TAKEN:
                raise InvalidInput(f'tools: the name "{name}" is taken: rename the function')
        self.tools = {each.name: each for each in tools if isinstance(each, Tool)}
        self.actions = [each for each in tools if isinstance(each, ActionKind)]
        self.actions += [action_kind(each) for each in self.tools.values() if each.writes]
        types: dict[str, str] = {}
        for action in self.actions:
            for name, kind in action.arguments.items():
                if types.setdefault(name, kind) != kind:
                    raise InvalidInput(f'tools: args.{name} is {kind} in "{action.name}" and {types[name]} elsewhere')

    def usable(self, customer_id: str | None) -> dict[str, Tool]:
        """An unknown customer has only the read tools that need no customer."""
        return {name: t for name, t in self.tools.items() if customer_id or not (t.writes or t.supplied)}

    def relevant(self, request: str, among: Collection[str] | None = None, k: int = SHOWN) -> list[Tool]:
        """The best first. With no more than `k` to choose from, nothing is embedded."""
        allowed = [tool for name, tool in self.tools.items() if among is None or name in among]
        if len(allowed) <= k:
            return allowed
        scores = dict(zip(self.tools, self._index.scores(request[:2000]).tolist(), strict=True))
        return sorted(allowed, key=lambda tool: -scores[tool.name])[:k]

    @cached_property
    def _index(self) -> "_Index":
        return _Index(list(self.tools.values()), self._encoder)


class _Index:
    """Look-alikes differ by a word or two, which a whole text's vector blurs. So words are matched by meaning too."""

    def __init__(self, tools: Sequence[Tool], encoder: Encoder) -> None:
        self._encoder = encoder
        texts = [[_described(tool), *tool.examples] for tool in tools]
        self._starts = np.cumsum([0, *map(len, texts)])[:-1]
        self._wholes = encoder.encode([text for own in texts for text in own])
        worded = [topic_words(own[0]) or [tool.name] for tool, own in zip(tools, texts, strict=True)]
        counts = Counter(word for own in worded for word in own)
        place = {word: number for number, word in enumerate(counts)}
        self._words = encoder.encode(list(counts))
        self._rows = np.array([place[word] for own in worded for word in own])
        self._rarity = np.array([math.log(1 + len(tools) / counts[word]) for own in worded for word in own])
        self._firsts = np.cumsum([0, *map(len, worded)])[:-1]

    def scores(self, request: str) -> NDArray[np.float64]:
        vectors = self._encoder.encode([request, *(topic_words(request) or [request])])
        whole = np.maximum.reduceat(self._wholes @ vectors[0], self._starts)
        alike = (self._words @ vectors[1:].T)[self._rows]
        asked = np.maximum.reduceat(alike, self._firsts).mean(axis=1)
        offered = np.add.reduceat(alike.max(axis=1) * self._rarity, self._firsts)
        offered /= np.add.reduceat(self._rarity, self._firsts)
        return np.asarray(whole + BY_WORDS * (asked + offered), np.float64)


def _described(tool: Tool) -> str:
    name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", tool.name)
    choices = [
        str(value) for schema in tool.spec["parameters"]["properties"].values() for value in schema.get("enum", ())
    ]
    return " ".join([f"{name}:", tool.spec["description"], *choices[:12]])
