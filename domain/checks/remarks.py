"""What a check has to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Remark:
    level: Literal["error", "warning"]
    text: str  # starts with the file and, where there is one, the line

    def __str__(self) -> str:
        place, _, cause = self.text.partition(": ")
        return f"{place}: {self.level}: {cause}"
