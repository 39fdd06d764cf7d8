"""The rules in force: the handbook on disk, compiled again whenever it changes."""

import threading
from dataclasses import dataclass

from tillkeeper.domain.documents import Handbook
from tillkeeper.domain.errors import PolicyError
from tillkeeper.domain.rulebook import OwnActions, Rulebook
from tillkeeper.domain.rules import Mode
from tillkeeper.stores.policies.shelf import Shelf
from tillkeeper.stores.publications import Publications


@dataclass(frozen=True, slots=True)
class InForce:
    rulebook: Rulebook  # the last one that was sound
    problems: list[str]  # while there are any, every write needs approval
    seen: Handbook


class Policy:
    def __init__(self, shelf: Shelf, own_actions: OwnActions, default_mode: Mode) -> None:
        self.shelf, self.own_actions, self.default_mode = shelf, own_actions, default_mode
        self.publications: Publications | None = None  # on PostgreSQL, where each machine has its own files
        self._lock = threading.Lock()
        rulebook = Rulebook(shelf.current(), own_actions, default_mode)
        if rulebook.problems:
            raise PolicyError("\n".join(rulebook.problems))
        self._in_force = InForce(rulebook, [], rulebook.handbook)
        self.wordings = dict(rulebook.wordings)  # of every rule since opening: a decision may outlive an edit

    def current(self) -> InForce:
        with self._lock:
            handbook = self.shelf.current()
            if handbook is not self._in_force.seen:
                edited = Rulebook(handbook, self.own_actions, self.default_mode)
                sound = self._in_force.rulebook if edited.problems else edited
                self.wordings |= sound.wordings
                self._in_force = InForce(sound, edited.problems, handbook)
            return self._in_force

    @property
    def rulebook(self) -> Rulebook:
        return self.current().rulebook

    def agreed(self) -> Rulebook:
        """The rulebook to decide by. Raises `OutOfStep` if the team has published another."""
        rulebook = self.rulebook
        if self.publications:
            self.publications.check(rulebook.handbook)
        return rulebook

    def facts_needed(self) -> set[str]:
        rules = self.rulebook.rules
        needed = {fact for rule in rules for expression in rule.expressions for fact in expression.inputs}
        needed |= {"customer.tier" for rule in rules if rule.document.tiers}
        return needed | {"customer.region" for rule in rules if rule.document.regions}
