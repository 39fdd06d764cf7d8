"""The builder's schemas, which grow with a user's own state, and the binding of nodes to the desk's parts."""

from collections.abc import Callable
from typing import Any, TypedDict, cast, get_type_hints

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
