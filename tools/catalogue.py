"""A user's own tools, and the few of them that fit a request."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache, wraps

import numpy as np

from tillkeeper.domain.billing import Receipt
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.requests import EXCEPTION, KINDS
from tillkeeper.domain.rules import PARAMETERS
from tillkeeper.domain.understanding import Encoder
from tillkeeper.stores.policies.words import topic_words
from tillkeeper.tools.actions import ActionKind
from tillkeeper.tools.definitions import Tool
from tillkeeper.tools.own_writes import action_kind

SHOWN = 5
CLOSE = 12  # tools that get a second look
SAME_THING = 0.45  # the cosine from which two words count as naming one thing
LONGEST_REQUEST = 2000  # characters
BUILT_IN = ("search_docs", "calculator", "get_record", "list_records", "find_tools", "revise_plan")
ENDINGS = ("answer", "propose", "ask_user", "escalate")
TAKEN = {*BUILT_IN, *ENDINGS, *KINDS, *PARAMETERS, EXCEPTION, "question", "investigate", "unclear", "hand_off"}


class Catalogue:
    def __init__(self, tools: Sequence[Tool | ActionKind], encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors = lru_cache(maxsize=20_000)(encoder.encode)  # of the tools' own texts, never a customer's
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

    def harmless(self) -> list[Tool | ActionKind]:
        """For a copy of the desk. Those that read work as they are; those that write do nothing, and succeed."""

        def idle(tool: Tool) -> Tool:
            return replace(tool, function=wraps(tool.function)(lambda **_: None), was_done=None)

        kinds = (kind for kind in self.actions if kind.name not in self.tools)
        return [
            *(idle(tool) if tool.writes else tool for tool in self.tools.values()),
            *(replace(kind, carry_out=lambda action: Receipt(action.id), find_receipt=None) for kind in kinds),
        ]

    def usable(self, customer_id: str | None) -> dict[str, Tool]:
        """An unknown customer has only the read tools that need no customer."""
        return {name: t for name, t in self.tools.items() if customer_id or not (t.writes or t.supplied)}

    def relevant(self, request: str, among: Collection[str] | None = None, k: int = SHOWN) -> list[Tool]:
        """The best first. With no more than `k` to choose from, nothing is embedded."""
        allowed = [tool for name, tool in self.tools.items() if among is None or name in among]
        if len(allowed) <= k:
            return allowed
        request = request[:LONGEST_REQUEST]
        asked = self._encoder.encode([request])[0]
        likeness = {tool: float((self._vectors((_described(tool), *tool.examples)) @ asked).max()) for tool in allowed}
        close = sorted(allowed, key=lambda tool: -likeness[tool])[: max(k, CLOSE)]
        for tool, telling in zip(close, self._by_difference(request, close), strict=True):
            likeness[tool] += telling
        return sorted(close, key=lambda tool: -likeness[tool])[:k]

    def _by_difference(self, request: str, close: Sequence[Tool]) -> list[float]:
        """Look-alikes share most of their words, which drown the rest. So what is left of each side is compared."""
        worded = [topic_words(_described(tool)) for tool in close]
        counts = Counter(word for own in worded for word in own)
        shared = [word for word, count in counts.items() if 2 * count >= len(close)]
        if not shared:
            return [0.0] * len(close)
        common, topics = np.concatenate([self._vectors((word,)) for word in shared]), topic_words(request)
        closeness = (self._encoder.encode(topics) @ common.T).max(axis=1)
        settled = {word for word, near in zip(topics, closeness, strict=True) if near >= SAME_THING}
        rest = " ".join(word for word in re.findall(r"[^\W_]+", request.casefold()) if word not in settled)
        asked = self._encoder.encode([rest or request])[0]
        differences = (" ".join(word for word in own if word not in shared) for own in worded)
        return [float(self._vectors((difference,))[0] @ asked) for difference in differences]


def _described(tool: Tool) -> str:
    name = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", tool.name)
    choices = [
        str(value) for schema in tool.spec["parameters"]["properties"].values() for value in schema.get("enum", ())
    ]
    return " ".join([f"{name}:", tool.spec["description"], *choices[:12]])
