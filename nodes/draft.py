"""The reply that a node adds to."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, cast

from tillkeeper.domain.facts import Facts
from tillkeeper.domain.time import day
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import Ask, Outgoing, TicketState

MAX_CITATIONS = 4


class Draft:
    """Works on a copy: return `draft.outgoing` as the state's `outgoing`."""

    def __init__(self, state: TicketState, parts: Parts) -> None:
        self.parts, self.turn, self.templates = parts, state["turn"], parts.templates
        self.outgoing = cast(Outgoing, {name: copy(value) for name, value in state["outgoing"].items()})

    def say(self, template: str, /, **values: object) -> None:
        self.write(self.templates.render(template, **values))

    def say_of(self, subject: str, template: str, /, **values: object) -> None:
        """Add a sentence once for each record or proposal: "It renews on 5 May" can be true of several."""
        text, stated = self.templates.render(template, **values), self.outgoing.setdefault("stated", [])
        if f"{subject} {text}" not in stated:
            stated.append(f"{subject} {text}")
            self.outgoing.setdefault("lines", []).append(text)

    def write(self, text: str, citations: Iterable[Mapping[str, str]] = ()) -> None:
        """Add a sentence, once."""
        if text and text not in self.outgoing.get("lines", ()):
            self.outgoing.setdefault("lines", []).append(text)
        for citation in citations:
            cited = self.outgoing.setdefault("citations", [])
            if citation not in cited and len(cited) < MAX_CITATIONS:
                cited.append(dict(citation))

    def paragraph(self) -> None:
        lines = self.outgoing.get("lines")
        if lines and lines[-1]:
            lines.append("")

    def note(self, topic: str, facts: Facts) -> None:
        """Add whatever the handbook wants said on a topic."""
        for text, citation in self.parts.policy.rulebook.notes(topic, facts, day(self.parts.clock())):
            self.write(text, [citation])

    def ask(self, kind: str, text: str, **details: Any) -> None:
        self.outgoing["question"] = {"kind": kind, "text": text, **details}

    def hand_off(self, cause: str, reason: str) -> None:
        """The first cause stands, unless an alarm follows; every reason is kept."""
        if earlier := self.outgoing.get("handoff"):
            cause = cause if cause == "alarm" else earlier["cause"]
            reason = earlier["reason"] if reason in earlier["reason"] else f"{earlier['reason']} {reason}"
        self.outgoing["handoff"] = {"cause": cause, "reason": reason}

    def ask_about(self, ask: Ask, kind: str, text: str, *, tries: int = 1, **details: Any) -> list[Ask]:
        """Put a question to the customer, and return the request to keep. After `tries` questions, hand off."""
        if ask.get("tries", 0) >= tries:
            self.hand_off("unclear", f"The desk asked which {kind} the customer meant, and still cannot tell.")
            return []
        self.ask(kind, text, **details)
        return [{**ask, "tries": ask.get("tries", 0) + 1}]

    def remember(self, topic: str) -> None:
        self.outgoing.setdefault("topics", []).append(topic)
