"""What an investigation works with: the models, and the tools as one customer may use them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from tillkeeper.domain.documents import Passage
from tillkeeper.domain.time import day
from tillkeeper.models.chat.evidence import Evidence
from tillkeeper.models.chat.prompts import best_at_the_ends, label
from tillkeeper.models.chat.tiers import Chat
from tillkeeper.nodes.investigation import endings
from tillkeeper.nodes.investigation.state import Investigation
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.retrieve_policy import customers_scope
from tillkeeper.tools.calculator import NUMBER, calculator
from tillkeeper.tools.catalogue import ENDINGS, SHOWN
from tillkeeper.tools.definitions import Tool
from tillkeeper.tools.lookups import Records
from tillkeeper.tools.reads import record_tools

PASSAGES, PASSAGE_ROOM = 3, 4500  # and characters, in one result
NOT_EVIDENCE = (*ENDINGS, "search_docs", "find_tools", "revise_plan")


@dataclass(frozen=True)
class Bench:
    parts: Parts
    chat: Chat
    customer_id: str | None
    record_usage: Callable[[int], None] = lambda tokens: None

    @cached_property
    def own(self) -> dict[str, Tool]:
        return self.parts.tools.usable(self.customer_id)

    @cached_property
    def built_in(self) -> dict[str, Tool]:
        tools = [Tool(self.search_docs), calculator, *[Tool(self.find_tools)] * (len(self.own) > SHOWN)]
        if self.customer_id:
            tools += [*record_tools(self.records), endings.propose]
        tools += [endings.revise_plan, endings.answer, endings.ask_user, endings.escalate]
        return {tool.name: tool for tool in tools}

    def records(self) -> Records:
        return Records(self.parts.gate.billing, self.customer_id or "")

    def search_docs(self, query: Annotated[str, "A question, in plain words"]) -> list[dict[str, str]]:
        """Search the company's handbook."""
        scope = customers_scope(self.parts, self.records() if self.customer_id else None)
        found, room = [], PASSAGE_ROOM
        for each in self.parts.search.search(query, scope, PASSAGES):
            if text := each.text[:room]:
                found.append({"id": label(each), "version": each.version, "title": each.title, "text": text})
                room -= len(text)
        return best_at_the_ends(found)

    def find_tools(self, need: Annotated[str, "What the tool should do"]) -> list[str]:
        """Get other tools, when none of those shown fits."""
        return self.relevant(need)

    def relevant(self, request: str) -> list[str]:
        return [tool.name for tool in self.parts.tools.relevant(request, self.own)]

    def shown(self, state: Investigation) -> list[dict[str, Any]]:
        own = [self.own[name] for name in state["offered"]]
        return [tool.spec for tool in (*own, *self.built_in.values())]

    def evidence(self, state: Investigation) -> Evidence:
        passages: dict[str, Passage] = {}
        results: list[object] = []
        for call in (call for calls in state["steps"] for call in calls if "value" in call.get("result", ())):
            name, value = call["name"], call["result"]["value"]
            if name == "search_docs" and isinstance(value, list):
                passages |= {each["id"]: _passage(each, passages.get(each["id"])) for each in value}
            elif name == "calculator":
                results.append([value, *NUMBER.findall(call["args"]["expression"])])
            elif name not in NOT_EVIDENCE and not (name in self.own and self.own[name].writes):
                results.append(value)
        return Evidence(list(passages.values()), results, day(self.parts.clock()))


def _passage(found: dict[str, str], earlier: Passage | None) -> Passage:
    """Two searches may return two parts of one long section."""
    document, _, section = found["id"].rpartition("#")
    text = f"{earlier.text}\n{found['text']}" if earlier and earlier.text != found["text"] else found["text"]
    return Passage(document, found["version"], section, text, found["title"])
