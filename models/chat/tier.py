"""One chat model. Whatever goes wrong with a call, the caller gets nothing back and goes on without it."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage
from pydantic import BaseModel, ValidationError

from tillkeeper.domain.deadline import start
from tillkeeper.domain.errors import ModelUnavailable
from tillkeeper.models.chat import protocol
from tillkeeper.models.chat.protocol import Call, Spec

FAILURES_IN_A_ROW = 3
REST_SECONDS = 30.0  # after that many failures, tickets stop waiting for the model for this long
CUT_SHORT = ("length", "max_tokens", "content_filter", "refusal")

M = TypeVar("M", bound=BaseModel)
log = logging.getLogger(__name__)


@dataclass
class Meter:
    """What calls have cost, and until when (on `time.monotonic`) more may be made."""

    record: Callable[[int], None] = lambda tokens: None
    deadline: float = float("inf")
    calls: int = 0
    tokens: int = 0

    def add(self, tokens: int) -> None:
        self.calls, self.tokens = self.calls + 1, self.tokens + tokens
        self.record(tokens)


class Tier:
    """`load` returns a LangChain chat model, and is not called until the model is first needed."""

    def __init__(self, name: str, load: Callable[[], Any], timeout: float = 20.0, *, native: bool = True) -> None:
        self.name, self._load, self._timeout, self._native = name, load, timeout, native
        self._failures, self._resting_until = 0, 0.0

    def structured(self, schema: type[M], messages: Sequence[BaseMessage], meter: Meter) -> M | None:
        described = schema.model_json_schema()

        def natively() -> tuple[AIMessage, Any]:
            reply = self.model.with_structured_output(schema, include_raw=True).invoke(list(messages))
            return reply["raw"], reply["parsed"] or protocol.first_json(reply["raw"].text)

        def in_text() -> tuple[AIMessage, Any]:
            reply = self.model.invoke(protocol.instructed(messages, protocol.json_instruction(described)))
            return reply, protocol.first_json(reply.text)

        answer = self._call(natively, in_text, tokens_in(messages, described), meter)
        try:
            return None if answer is None else schema.model_validate(answer)
        except ValidationError:
            log.warning("the %s chat model's answer is not a %s", self.name, schema.__name__)
            return None

    def next_calls(
        self, messages: Sequence[BaseMessage], steps: Sequence[Sequence[Call]], tools: Sequence[Spec], meter: Meter
    ) -> list[Call]:
        """The tools that the model wants next, given the calls of the earlier `steps` and their results."""

        def natively() -> tuple[AIMessage, Any]:
            bound = self.model.bind_tools([{"type": "function", "function": t} for t in tools], tool_choice="any")
            reply = bound.invoke([*messages, *protocol.history(steps, native=True)])
            calls = [Call(name=call["name"], args=call["args"]) for call in reply.tool_calls]
            calls += [Call(name=call["name"] or "", args=None) for call in reply.invalid_tool_calls]
            return reply, calls or protocol.written_calls(reply.text)

        def in_text() -> tuple[AIMessage, Any]:
            opening = protocol.instructed(messages, protocol.tools_instruction(tools))
            reply = self.model.invoke([*opening, *protocol.history(steps, native=False)])
            return reply, protocol.written_calls(reply.text)

        return self._call(natively, in_text, tokens_in(messages, [steps, tools]), meter) or []

    @cached_property
    def model(self) -> Any:
        return self._load()

    def _call(
        self,
        natively: Callable[[], tuple[AIMessage, Any]],
        in_text: Callable[[], tuple[AIMessage, Any]],
        estimate: int,
        meter: Meter,
    ) -> Any:
        def either() -> tuple[AIMessage, Any]:
            try:
                return natively() if self._native else in_text()
            except NotImplementedError:
                self._native = False
                return in_text()

        if not self._ready() or (left := meter.deadline - time.monotonic()) <= 0:
            return None
        try:
            # The thread does not inherit the graph's callbacks, so unchecked text is never streamed to a caller.
            reply, answer = start(either).result(min(self._timeout, left))
        except Exception as error:  # every provider has its own
            return self._failed(error, estimate, meter)
        self._failures = 0
        used = reply.usage_metadata["total_tokens"] if reply.usage_metadata else 0
        meter.add(used or estimate + tokens_in([reply], reply.tool_calls))
        ending = reply.response_metadata.get("finish_reason") or reply.response_metadata.get("stop_reason")
        if not answer or str(ending).lower() in CUT_SHORT:
            log.warning("the %s chat model's answer was refused, cut short or unreadable", self.name)
            return None
        return answer

    def _ready(self) -> bool:
        try:
            return time.monotonic() >= self._resting_until and self.model is not None
        except ModelUnavailable as error:
            log.warning("%s", error)
            self._resting_until = time.monotonic() + REST_SECONDS
            return False

    def _failed(self, error: Exception, estimate: int, meter: Meter) -> None:
        """The log names the error and leaves out its text, which may quote a customer or a key."""
        log.warning(
            "the %s chat model failed: %s %s", self.name, type(error).__name__, getattr(error, "status_code", "")
        )
        answered = isinstance(error, ValueError) or hasattr(error, "completion")  # garbage, or cut short
        meter.add(estimate if answered or isinstance(error, TimeoutError) else 0)
        self._failures = 0 if answered else self._failures + 1
        if self._failures >= FAILURES_IN_A_ROW:
            self._resting_until = time.monotonic() + REST_SECONDS


def tokens_in(messages: Sequence[BaseMessage], extra: object = "") -> int:
    """An estimate, for budgets and for models that report no usage."""
    return (sum(len(message.text) for message in messages) + len(json.dumps(extra, default=str))) // 4
