"""Policy documents, their sections, and what a search returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Scope:
    """For whom, and on which day, the policy is read. `None` is unknown."""

    on: date
    tier: str | None = None
    region: str | None = None
    staff: bool = False


@dataclass(frozen=True, slots=True)
class Section:
    id: str
    title: str
    text: str  # the prose alone, never a rule
    line: int = 1
    parents: Sequence[str] = ()  # the titles of the headings above it, outermost first


@dataclass(frozen=True, slots=True)
class RuleBlock:
    """The YAML of one fenced `rule` block, not yet checked."""

    section: str
    source: str
    line: int  # of the block's first line of YAML


@dataclass(frozen=True, slots=True)
class Document:
    name: str  # the file's name without its suffix
    path: str  # as shown in errors: policies/refunds.md; that of its rules file, when it has one
    digest: str  # of the file's bytes
    version: str
    title: str = ""
    effective_from: date | None = None
    effective_to: date | None = None  # the last day in force
    tiers: Sequence[str] = ()  # empty: all
    regions: Sequence[str] = ()
    staff_only: bool = False
    sample: bool = False  # one of the sample company's documents
    facts: Mapping[str, str] = field(default_factory=dict)  # the workspace's own facts: name to type
    sections: Sequence[Section] = ()
    rules: Sequence[RuleBlock] = ()

    def in_force(self, on: date) -> bool:
        return (self.effective_from or date.min) <= on <= (self.effective_to or date.max)

    def covers(self, tier: str | None, region: str | None) -> bool | None:
        """Whether the document is for this customer; `None` when that depends on something unknown."""
        checks = [
            None if value is None else value.casefold() in (option.casefold() for option in allowed)
            for value, allowed in ((tier, self.tiers), (region, self.regions))
            if allowed
        ]
        return False if False in checks else None if None in checks else True


@dataclass(frozen=True, slots=True, eq=False)
class Handbook:
    """The `policies/` folder at one moment. A new object means that something changed."""

    documents: Sequence[Document] = ()
    problems: Sequence[str] = ()  # "file:line: cause", for each file that may hold rules and could not be read
    unreadable: Sequence[str] = ()  # "file: cause", for each other file that gave no text


@dataclass(frozen=True, slots=True)
class Passage:
    document: str
    version: str
    section: str
    text: str
    title: str = ""
    score: float = 0.0

    @property
    def citation(self) -> dict[str, str]:
        return {"document": self.document, "version": self.version, "section": self.section}


class Reranker(Protocol):
    def score(self, question: str, passages: Sequence[str]) -> Sequence[float]:
        """For each passage, the log-odds that it answers the question."""
