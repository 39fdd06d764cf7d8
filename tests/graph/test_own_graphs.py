import asyncio
import socket
from typing import TypedDict

import pytest
from company import CHARGED_TWICE, WANTS_REFUND, account, refunds, say, ticket, verdict
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from tillkeeper import build_graph
from tillkeeper.apps.studio import sample_graph
from tillkeeper.stores.checkpoints import Checkpoints
from tillkeeper.stores.schema import migrate
from tillkeeper.stores.sqlite import SqliteDatabase

PAID = [("PP-C1-1", "199.00")]


def message(text, customer="C1"):
    return {"customer_id": customer, "messages": [("user", text)]}


def confirm_and_pause(desk, graph):
    desk.import_records(account(plan="business"))
    assert graph.invoke(message(WANTS_REFUND), ticket())["status"] == "waiting_customer"
    assert graph.invoke(message("Yes"), ticket())["status"] == "waiting_approval"
    assert refunds(desk) == []


class Tagged(TypedDict):
    tag: str


def test_a_node_and_a_field_of_ones_own_run_through_a_confirmation_and_a_pause(make_desk):
    def tagging(desk):
        builder = build_graph(desk, Tagged)
        builder.add_node("tag", lambda state: {"tag": state["classification"]["sentiment"] + "!"})
        return builder.add_edge("record_memory", "tag")

    desk = make_desk(graph=tagging)
    confirm_and_pause(desk, desk.graph)
    assert desk.graph.invoke(verdict("approve", "approve"), ticket())["tag"].endswith("!")
    assert refunds(desk) == PAID


def test_a_node_of_ones_own_may_pause_too(make_desk):
    def asking(desk):
        builder = build_graph(desk, Tagged)
        builder.add_node("tag", lambda state: {"tag": interrupt("Which tag?")})
        return builder.add_edge("reply", "tag")

    desk = make_desk(graph=asking)
    desk.import_records(account(doubled=True))
    assert say(desk, CHARGED_TWICE)["__interrupt__"][0].value == "Which tag?"
    assert desk.graph.invoke(Command(resume="billing"), ticket())["tag"] == "billing"


def test_a_stock_checkpointer_carries_a_confirmation_and_a_pause(make_desk, tmp_path):
    with SqliteSaver.from_conn_string(str(tmp_path / "stock.db")) as saver:
        desk = make_desk(checkpointer=saver)
        confirm_and_pause(desk, desk.graph)
        assert saver.get_tuple(ticket()).checkpoint["channel_values"]["status"] == "waiting_approval"
        desk.graph.invoke(verdict("approve", "approve"), ticket())
    assert refunds(desk) == PAID


def test_the_builder_compiled_by_its_user_carries_a_confirmation_and_a_pause(desk):
    graph = build_graph(desk).compile(checkpointer=InMemorySaver())
    confirm_and_pause(desk, graph)
    assert graph.invoke(verdict("approve", "approve"), ticket())["status"] == "resolved"
    assert refunds(desk) == PAID


class Helpdesk(MessagesState):
    customer_id: str
    status: str


@pytest.mark.parametrize("shared", [False, True])
def test_the_desk_as_a_node_carries_a_confirmation_and_a_pause(make_desk, shared):
    saver = InMemorySaver()
    desk = make_desk(checkpointer=saver if shared else None)
    parent = StateGraph(Helpdesk).add_node("billing", desk.as_node()).add_edge(START, "billing").compile(saver)
    confirm_and_pause(desk, parent)
    assert desk.approvals.approve(desk.approvals.list()[0].id, reviewer="sam")["status"] == "resolved"
    assert refunds(desk) == PAID
    assert [m.type for m in parent.get_state(ticket()).values["messages"]] == ["human", "ai", "human", "ai"]


def test_async_streaming_and_batched_calls_all_resolve_tickets(desk):
    for number in range(6):
        desk.import_records(account(f"C{number}", doubled=True))

    async def together():
        return await asyncio.gather(*(desk.graph.ainvoke(message(CHARGED_TWICE, f"C{n}"), ticket(n)) for n in (0, 1)))

    async def streamed():
        return [next(iter(step)) async for step in desk.graph.astream(message(CHARGED_TWICE, "C2"), ticket(2))]

    assert [out["status"] for out in asyncio.run(together())] == ["resolved"] * 2
    assert asyncio.run(streamed()) == [
        next(iter(s)) for s in desk.graph.stream(message(CHARGED_TWICE, "C3"), ticket(3))
    ]
    desk.graph.batch([message(CHARGED_TWICE, f"C{n}") for n in (4, 5)], [ticket(4), ticket(5)])
    assert [len(refunds(desk, f"C{n}")) for n in range(6)] == [1] * 6


def test_the_checkpointer_meets_langgraphs_contract(tmp_path_factory):
    @checkpointer_test(name="Checkpoints")
    async def saver():
        db = SqliteDatabase(tmp_path_factory.mktemp("saver") / "desk.db")
        migrate(db)
        yield Checkpoints(db)
        db.close()

    report = asyncio.run(validate(saver))
    assert report.passed_all_base(), report.to_dict()


def test_the_graph_for_the_development_server_brings_no_checkpointer():
    assert sample_graph().checkpointer is None
    assert sample_graph().invoke(message(CHARGED_TWICE, "ACM-7742"))["status"] == "resolved"


def test_a_ticket_and_its_drawing_open_no_connection(desk, monkeypatch):
    desk.import_records(account(doubled=True))
    say(desk, "Which payment methods do you accept?", "T-0")  # a first run may download the models
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    say(desk, CHARGED_TWICE)
    bare, lit = desk.graph._repr_mimebundle_(), desk.draw("T-1")._repr_mimebundle_()
    assert bare["image/png"].startswith(b"\x89PNG")
    assert lit["image/png"] != bare["image/png"]
    assert attempts == []
