"""What an import did."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Counts:
    added: int = 0
    updated: int = 0
    unchanged: int = 0


@dataclass
class ImportReport:
    tables: dict[str, Counts] = field(default_factory=dict)
    remarks: Counter[str] = field(default_factory=Counter)  # what was skipped, kept or matched, and how often
    examples: dict[str, str] = field(default_factory=dict)

    def counts(self, table: str) -> Counts:
        return self.tables.setdefault(table, Counts())

    def remark(self, what: str, example: str) -> None:
        self.remarks[what] += 1
        self.examples.setdefault(what, example)

    @property
    def notes(self) -> list[str]:
        return [
            f"{what}: {count:,} ({'such as ' * (count > 1)}{self.examples[what]})"
            for what, count in self.remarks.items()
        ]
