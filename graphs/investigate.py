"""The investigation: a bounded loop of tool calls. It reads freely, and can only propose a write.

begin → plan → reason → act → observe → END, on an answer, a proposal, a question, a hand-off or a spent budget
          ↑       ↑              │
          │       └──────────────┤
          └── contradicted ──────┘
"""

from contextvars import Context
from functools import partial
from typing import Any, Literal, cast

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.nodes.investigation.acting import act
from tillkeeper.nodes.investigation.bench import Bench
from tillkeeper.nodes.investigation.in_a_ticket import in_a_ticket
from tillkeeper.nodes.investigation.observing import observe
from tillkeeper.nodes.investigation.state import Findings, Inquiry, Investigation
from tillkeeper.nodes.investigation.thinking import begin, plan, reason
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketState, Update

Investigator = CompiledStateGraph[Any, Any, Any, Any]


def investigation_graph(bench: Bench) -> Investigator:
    graph = StateGraph(Investigation, input_schema=Inquiry, output_schema=Findings)
    for node in (begin, plan, reason, act, observe):
        graph.add_node(node.__name__, partial(node, bench=bench))
    graph.add_edge(START, "begin")
    graph.add_edge("begin", "plan")
    graph.add_conditional_edges("plan", after_plan)
    graph.add_conditional_edges("reason", after_reason)
    graph.add_edge("act", "observe")
    graph.add_conditional_edges("observe", after_observe)
    compiled = graph.compile(checkpointer=False, name="investigate")
    return compiled.with_config(recursion_limit=4 * bench.chat.budget.steps + 8)


def after_plan(state: Investigation) -> Literal["reason", "__end__"]:
    return "__end__" if "outcome" in state else "reason"


def after_reason(state: Investigation) -> Literal["act", "__end__"]:
    return "__end__" if "outcome" in state else "act"


def after_observe(state: Investigation) -> Literal["plan", "reason", "__end__"]:
    return "__end__" if "outcome" in state else "plan" if state["contradicted"] else "reason"


def investigator(parts: Parts, customer_id: str | None) -> Investigator:
    """The graph alone, for one customer."""
    if parts.chat is None:
        raise InvalidInput(
            "an investigation needs a chat model: set [chat_model] in tillkeeper.toml, or pass chat_model"
        )
    bench = Bench(parts, parts.chat, customer_id)
    if customer_id:
        bench.records()  # an unknown customer is refused now
    return investigation_graph(bench)


def investigate(state: TicketState, parts: Parts) -> Update:
    """The graph as one step of a ticket. Its own steps are neither checkpointed nor streamed: they are unchecked."""
    return in_a_ticket(state, parts, _run)


def _run(bench: Bench, inquiry: Inquiry) -> Findings:
    return cast(Findings, Context().run(investigation_graph(bench).invoke, inquiry))
