"""The graph for `langgraph dev`, which brings its own checkpointer. A development aid: that server has no sign-in."""

import atexit
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from tillkeeper.desk import Desk, build_graph
from tillkeeper.samples import sample_records


@cache
def sample_graph() -> CompiledStateGraph[Any, Any, Any, Any]:
    """The support graph on a throwaway sandbox, so that no real money is within that server's reach."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    desk = Desk.create(Path(folder.name, "desk"), billing="sandbox")
    desk.import_records(sample_records())
    return build_graph(desk).compile(name="tillkeeper")
