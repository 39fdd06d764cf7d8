"""The builder: its schemas, which grow with a user's own state, its nodes and its branches."""

from collections.abc import Callable
from typing import Any, TypedDict, cast, get_args, get_type_hints

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.graph import StateGraph

from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.state import TicketInput, TicketOutput, TicketState, Update

Builder = StateGraph[Any, Any, Any, Any]


def empty_builder(state: type) -> Builder:
    """A user's own fields can be passed in, and come back out."""
    ours = get_type_hints(TicketState)
    own = {name: hint for name, hint in get_type_hints(state, include_extras=True).items() if name not in ours}

    def widened(schema: type) -> type:
        fields = get_type_hints(schema, include_extras=True) | own
        return cast(type, cast(Any, TypedDict)(schema.__name__, fields)) if own else schema

    return StateGraph(widened(TicketState), input_schema=widened(TicketInput), output_schema=widened(TicketOutput))


def with_parts(node: Callable[[TicketState, Parts], Update], parts: Parts) -> Any:
    def run(state: TicketState) -> Update:
        return node(state, parts)

    return run


def add_branch(graph: Builder, source: str, router: Callable[[TicketState], str]) -> None:
    """Conditional edges to each node that the router's return type lists."""
    graph.add_conditional_edges(source, _Router(router), list(get_args(get_type_hints(router)["return"])))


class _Router(Runnable[TicketState, str]):
    """LangGraph would trace a plain function as a run of its own, and in an async run give it a thread."""

    def __init__(self, router: Callable[[TicketState], str]) -> None:
        self.name, self._router = router.__name__, router

    def invoke(self, input: TicketState, config: RunnableConfig | None = None, **_: Any) -> str:
        return self._router(input)

    async def ainvoke(self, input: TicketState, config: RunnableConfig | None = None, **_: Any) -> str:
        return self._router(input)
