"""`Desk`: an open workspace, with its graph and the queues that staff work from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from langchain_core.runnables import Runnable
from langgraph.checkpoint.base import BaseCheckpointSaver

from tillkeeper import workspace
from tillkeeper.backup import back_up
from tillkeeper.chat_models import as_toml
from tillkeeper.databases import open_checkpoints, open_database
from tillkeeper.domain import time
from tillkeeper.domain.billing import Billing
from tillkeeper.domain.documents import Passage, Scope
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.records import Customer
from tillkeeper.forgetting import Forgetting, Forgotten
from tillkeeper.graphs.as_node import as_node
from tillkeeper.graphs.builder import Builder
from tillkeeper.graphs.drawing import Drawing
from tillkeeper.graphs.guarded import TicketGraph
from tillkeeper.graphs.investigate import Investigator, investigator
from tillkeeper.graphs.support import support_graph
from tillkeeper.graphs.trace import steps
from tillkeeper.nodes.state import TicketState
from tillkeeper.own_tools import own_tools
from tillkeeper.queues import Approvals, Handoffs, ManualActions
from tillkeeper.settings import Settings, read_settings
from tillkeeper.stores.audit import Audit
from tillkeeper.stores.database import Database
from tillkeeper.stores.embedded_billing import EmbeddedBilling
from tillkeeper.stores.memory.patterns import Patterns
from tillkeeper.stores.postgres_url import without_password
from tillkeeper.stores.schema import migrate
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.tick import Tick, tick
from tillkeeper.tools.actions import ActionKind
from tillkeeper.tools.definitions import Tool
from tillkeeper.webhook import Webhook
from tillkeeper.wiring import wire

if TYPE_CHECKING:
    from tillkeeper.stores.records.report import ImportReport


class Desk:
    """Make one with `Desk.create` or `Desk.open`. Any number of threads and processes may share a workspace."""

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        clock: time.Clock = time.now,
        billing: str | Billing | None = None,
        database: str | None = None,
        chat_model: Any = None,
        tools: Sequence[Tool | ActionKind] | None = None,
        graph: Callable[["Desk"], Builder] | None = None,
        checkpointer: BaseCheckpointSaver[Any] | None = None,
        settings: Settings | None = None,  # in place of the workspace's file
    ) -> None:
        self.path = Path(path).absolute()
        self.settings = settings or read_settings(Path(path))
        self.clock, self.chat_model = _checked(clock), chat_model
        with ExitStack() as opened:
            self.db = open_database(self.path, database or self.settings.database)
            opened.callback(self.db.close)
            migrate(self.db)
            billing = billing or self.settings.billing
            tools = own_tools(self.path, self.settings) if tools is None else tools
            self.parts = wire(self.path, self.settings, self.db, self.clock, billing, tools, chat_model)
            opened.callback(self.parts.search.close)
            self.webhook = Webhook(self.parts.gate, self.settings.webhook)
            opened.callback(self.webhook.close)
            saver = open_checkpoints(self.db) if checkpointer is None else checkpointer
            compiled = (graph or build_graph)(self).compile(checkpointer=saver, name="tillkeeper")
            self.graph = TicketGraph.guarding(compiled, self.parts, serial=graph is None)
            self._opened = opened.pop_all()
        gate = self.parts.gate
        self.policy, self.billing, self.ledger, self.tickets = (
            self.parts.policy,
            gate.billing,
            gate.ledger,
            gate.tickets,
        )
        self.automation = gate.controls.switch
        self.memory, self.patterns = self.parts.memory, Patterns(self.parts.memory.filing)
        self.approvals, self.handoffs = Approvals(self.graph), Handoffs(self.graph)
        self.manual = ManualActions(self.graph)
        self.audit = Audit(self.db)

    @classmethod
    def create(cls, path: str | PathLike[str], *, blank: bool = False, **options: Any) -> Self:
        """Make a workspace and open it. Nothing is ever overwritten. `blank` leaves out the sample handbook."""
        billing = options.get("billing") or "manual"
        settings = {"billing": billing if isinstance(billing, str) else "own"}
        if settings["billing"] not in ("manual", "sandbox", "stripe", "own"):
            raise InvalidInput(f'billing must be "manual", "sandbox", "stripe" or your own object, not "{billing}"')
        if options.get("database"):
            settings["database"] = without_password(options["database"])
        workspace.lay_out(Path(path), settings, blank=blank, tables=as_toml(options.get("chat_model")))
        try:
            return cls(path, **options)
        except Exception:
            workspace.remove(Path(path))
            raise

    @classmethod
    def open(cls, path: str | PathLike[str], **options: Any) -> Self:
        return cls(path, **options)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def as_node(self) -> Runnable[Any, dict[str, Any]]:
        """The desk as one node of your own graph. The ticket runs, and pauses, on the desk's own thread."""
        return as_node(self.graph)

    def tick(self) -> Tick:
        """Do all that is due: lapses, reconciliation, unfinished tickets and webhooks. Safe at any time, anywhere."""
        unforgotten = Forgetting(self.path, self.graph).tick()
        done = tick(self.graph)
        done.errors.update(unforgotten | self.webhook.tick())
        return done

    def forget(self, *customer_ids: str, by: str = "desk") -> Forgotten:
        """Erase every copy of these customers' words, and withdraw their pending proposals. The ledger stays."""
        return Forgetting(self.path, self.graph).forget(customer_ids, by)

    def draw(self, ticket_id: str | None = None) -> Drawing:
        """The graph, with the path that a ticket took lit up. It shows in a notebook, and is drawn locally."""
        path = [step.node for step in steps(self.graph, self.tickets.get(ticket_id).id)] if ticket_id else []
        return Drawing(self.graph, path)

    def backup(self, destination: str | PathLike[str]) -> Path:
        """Copy the workspace to a new folder that opens as a workspace. Tickets go on meanwhile."""
        return back_up(self.path, Path(destination), on_server=not isinstance(self.db, SqliteDatabase))

    def search(self, query: str, k: int = 3, *, tier: str | None = None, region: str | None = None) -> list[Passage]:
        """The best passages in force today that a customer may read."""
        return self.parts.search.search(query, Scope(time.day(self.clock()), tier, region), k)

    def investigator(self, customer_id: str | None = None) -> Investigator:
        """The investigation graph alone: `invoke({"question": ...})`. It stores nothing and changes nothing."""
        return investigator(self.parts, customer_id)

    def find_customers(self, email: str) -> list[Customer]:
        return self.billing.find_customers(email)

    def import_records(self, tables: Mapping[str, Iterable[Mapping[str, str]]]) -> "ImportReport":
        from tillkeeper.stores.records.importing import import_tables

        return import_tables(self.records_database(), tables, **self._importing())

    def import_files(self, paths: Iterable[Path | str], **options: Any) -> "ImportReport":
        """As `tillkeeper import` does, with its options as keywords."""
        from tillkeeper.stores.records.importing import import_files

        return import_files(self.records_database(), paths, **self._importing(), **options)

    def _importing(self) -> dict[str, Any]:
        return {"sandbox": not self.parts.gate.till.manual, "facts": self.policy.rulebook.declared}

    def records_database(self) -> Database:
        """The database, if the records live in it: importing beside another billing system would change nothing."""
        if not isinstance(self.billing, EmbeddedBilling):
            raise InvalidInput("this desk reads its records live from its billing system: import and export them there")
        return self.db

    def export_records(self, customer_id: str | None = None) -> dict[str, list[dict[str, str]]]:
        from tillkeeper.stores.records.exporting import export_tables

        return export_tables(self.records_database(), customer_id)


def build_graph(desk: Desk, state: type = TicketState) -> Builder:
    """The uncompiled support graph. Add to it, and hand it back with `Desk.open(path, graph=your_function)`.

    `state` is a TypedDict of your own fields.
    """
    return support_graph(desk.parts, state)


def _checked(clock: time.Clock) -> time.Clock:
    now = clock()
    if not isinstance(now, datetime) or now.tzinfo is None:
        raise InvalidInput("clock must return a datetime with a time zone, such as datetime.now(UTC)")
    return clock
