"""The chat models in order of price. Each is asked only when the one before is unsure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel, ConfigDict

from tillkeeper.models.chat.prompts import marked
from tillkeeper.models.chat.tier import Meter, Tier


class Form(BaseModel):
    """What a model fills in. Every field is required, as strict schemas demand."""

    model_config = ConfigDict(defer_build=True)

    @property
    def settled(self) -> bool:
        return bool(getattr(self, "sure", True))


F = TypeVar("F", bound=Form)


@dataclass(frozen=True, slots=True)
class Budget:
    """Of one investigation. The defaults are those of the settings."""

    steps: int
    tokens: int
    seconds: float


@dataclass(frozen=True)
class Chat:
    tiers: Sequence[Tier]
    budget: Budget
    writes_every_answer: bool = False  # even when the handbook's own passage would do

    def ask(
        self,
        form: type[F],
        messages: Sequence[BaseMessage],
        meter: Meter,
        check: Callable[[F], list[str]] = lambda answer: [],
    ) -> tuple[F, str] | None:
        """The first sure answer in which `check` finds no fault, and its tier. A faulty one is retried once."""
        waiting, criticised = list(self.tiers), False
        while waiting:
            tier = waiting.pop(0)
            answer = tier.structured(form, messages, meter)
            if answer is None or not answer.settled:
                continue
            if not (faults := check(answer)):
                return answer, tier.name
            if criticised:
                break
            criticism = HumanMessage(f"That answer was refused. Correct these faults.\n{marked('faults', faults)}")
            messages = [*messages, AIMessage(answer.model_dump_json()), criticism]
            waiting, criticised = waiting or [tier], True
        return None
