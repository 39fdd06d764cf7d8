"""The graph as a picture, drawn on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

from langgraph.pregel import Pregel

from tillkeeper.domain.errors import TillkeeperError

NEEDS_EXTRA = 'a picture needs the "notebooks" extra: pip install ".[notebooks]"'
PLAIN = {"fillcolor": "#f3f4f6", "color": "#b6bcc6", "fontcolor": "#374151"}
LIT = {"fillcolor": "#0f766e", "color": "#0f766e", "fontcolor": "white"}


@dataclass(frozen=True)
class Drawing:
    graph: Pregel[Any, Any, Any, Any]
    path: Sequence[str] = ()  # the nodes to light up, in the order taken

    def png(self) -> bytes:
        if find_spec("pygraphviz") is None:
            raise TillkeeperError(NEEDS_EXTRA)
        import pygraphviz

        layout, walked = self.graph.get_graph(), self._walked()
        picture: Any = pygraphviz.AGraph(directed=True, ranksep=0.28, nodesep=0.45, dpi=88)  # type: ignore[no-untyped-call]
        picture.node_attr.update(shape="box", style="rounded,filled", fontname="Helvetica", fontsize=12, height=0.34)
        for name in layout.nodes:
            picture.add_node(name, label=name.strip("_"), **(LIT if any(name in edge for edge in walked) else PLAIN))
        for edge in layout.edges:
            lit = (edge.source, edge.target) in walked
            look = {"color": (LIT if lit else PLAIN)["color"], "penwidth": 2.2 if lit else 1, "arrowsize": 0.7}
            picture.add_edge(
                edge.source, edge.target, style="dashed" if edge.conditional and not lit else "solid", **look
            )
        return bytes(picture.draw(format="png", prog="dot"))

    def __str__(self) -> str:
        targets: dict[str, list[str]] = {}
        for edge in self.graph.get_graph().edges:
            targets.setdefault(edge.source, []).append(edge.target)
        lines = [f"{source} → {' | '.join(targets[source])}" for source in self.graph.nodes if source in targets]
        return "\n".join([*lines, *[f"path: {' → '.join(self.path)}"] * bool(self.path)])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if find_spec("pygraphviz") is None:
            return {"text/plain": f"{self}\n({NEEDS_EXTRA})"}
        return {"text/plain": str(self), "image/png": self.png()}

    def _walked(self) -> set[tuple[str, str]]:
        ending = ["__end__"] if self.path and self.path[-1] != "review" else []
        return set(pairwise(["__start__", *self.path, *ending])) if self.path else set()
