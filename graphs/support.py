"""The support graph.

                   ┌→ investigate ─┐                             wake, with no message
                   │               ↓                                    ↓
classify → retrieve_policy → fetch_records → decide_eligibility → gated_action → record_memory → reply
                 ↑ the message's next request                        │    ↑                        │
                 └───────────────────────────────────────────────────┘    └── review (interrupt) ←─┘

A step after which nothing is left to find or decide leads straight to gated_action.
"""

from typing import Literal

from langgraph.graph import START

from tillkeeper.domain.requests import KINDS
from tillkeeper.graphs.builder import Builder, add_branch, empty_builder, with_parts
from tillkeeper.graphs.investigate import investigate
from tillkeeper.nodes.classify import classify
from tillkeeper.nodes.decide_eligibility import decide_eligibility
from tillkeeper.nodes.fetch_records import fetch_records
from tillkeeper.nodes.gated_action import gated_action
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.record_memory import record_memory
from tillkeeper.nodes.reply import reply
from tillkeeper.nodes.retrieve_policy import retrieve_policy
from tillkeeper.nodes.review import review
from tillkeeper.nodes.state import TicketState
from tillkeeper.nodes.turns import ends_with_a_message, wake

MAIN_PATH = classify, retrieve_policy, fetch_records, decide_eligibility, gated_action, record_memory, reply


def support_graph(parts: Parts, state: type = TicketState) -> Builder:
    graph = empty_builder(state)
    for node in (*MAIN_PATH, review, investigate, wake):
        graph.add_node(node.__name__, with_parts(node, parts))
    add_branch(graph, START, at_start)
    graph.add_edge("wake", "gated_action")
    add_branch(graph, "classify", after_classify)
    add_branch(graph, "retrieve_policy", after_policy)
    add_branch(graph, "investigate", after_investigation)
    add_branch(graph, "fetch_records", after_records)
    graph.add_edge("decide_eligibility", "gated_action")
    add_branch(graph, "gated_action", after_action)
    graph.add_edge("record_memory", "reply")
    add_branch(graph, "reply", after_reply)
    graph.add_edge("review", "gated_action")
    return graph


def at_start(state: TicketState) -> Literal["classify", "wake"]:
    return "classify" if ends_with_a_message(state) else "wake"


def after_classify(state: TicketState) -> Literal["retrieve_policy", "fetch_records", "gated_action"]:
    if any(ask["kind"] in ("question", "investigate", *KINDS) for ask in state["asks"]):
        return "retrieve_policy"
    return "fetch_records" if state["asks"] else "gated_action"


def after_policy(state: TicketState) -> Literal["investigate", "fetch_records", "gated_action"]:
    return "investigate" if any(ask["kind"] == "investigate" for ask in state["asks"]) else after_investigation(state)


def after_investigation(state: TicketState) -> Literal["fetch_records", "gated_action"]:
    return "fetch_records" if state["asks"] else "gated_action"


def after_records(state: TicketState) -> Literal["decide_eligibility", "gated_action"]:
    return "decide_eligibility" if state["asks"] else "gated_action"


def after_action(state: TicketState) -> Literal["retrieve_policy", "record_memory"]:
    return "retrieve_policy" if state["asks"] else "record_memory"


def after_reply(state: TicketState) -> Literal["review", "__end__"]:
    return "review" if state["evidence"].get("under_review") else "__end__"
