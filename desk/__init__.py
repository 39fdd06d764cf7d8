"""Tillkeeper, a billing-support agent that a company can trust with its money."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tillkeeper.desk import Desk, build_graph
    from tillkeeper.domain.errors import TillkeeperError
    from tillkeeper.tools.definitions import ToolError, read_tool, write_tool

__all__ = ["Desk", "TillkeeperError", "ToolError", "build_graph", "read_tool", "write_tool"]

_HOMES = {"Desk": "desk", "build_graph": "desk", "TillkeeperError": "domain.errors"}
_HOMES |= dict.fromkeys(("ToolError", "read_tool", "write_tool"), "tools.definitions")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `tillkeeper --help` loads no LangGraph.
    if name not in _HOMES:
        raise AttributeError(f"module 'tillkeeper' has no attribute {name!r}")
    return getattr(import_module(f"tillkeeper.{_HOMES[name]}"), name)
