import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
import zstandard
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_TO_CANCEL, account, refunds, said, say, subscription, ticket, verdict
from databases import SERVER, fresh_url, sqlite_only
from langgraph.checkpoint.memory import InMemorySaver
from mishaps import dying
from scripted_model import calls, force_unsure, plans, reads, scripted

from tillkeeper import Desk, teaching
from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import Conflict, NotFound, StorageError
from tillkeeper.moving import move_to_postgres
from tillkeeper.stores import sqlite

SECRET, OTHERS = "zanzibar", "kilimanjaro"
SIGNED = f" My cat {SECRET} saw it."


def copies(desk, word=SECRET):
    """Where the word is: in any file beside or in the workspace, any row, or any checkpoint once it is unpacked."""
    files = [path for path in desk.path.parent.rglob("*") if path.is_file()]
    found = {path.name for path in files if word.encode() in path.read_bytes().lower()}
    listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
    if not isinstance(desk.db, sqlite.SqliteDatabase):
        listing = "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()"
    tables = [row["name"] for row in desk.db.query(listing)]
    found |= {table for table in tables if word in str(desk.db.query(f'SELECT * FROM "{table}"')).lower()}
    found |= {"checkpoints" for saved in desk.graph.checkpointer.list(None) if word in str(saved).lower()}
    return found | {f"{path.name}, unpacked" for path in files if ".db" in path.name and packed(path, word)}


def packed(path, word):
    """Whether any compressed checkpoint in the file has the word, deleted ones too."""
    for stream in path.read_bytes().split(b"msgpack:")[1:]:
        unpacker = zstandard.ZstdDecompressor().decompressobj()
        try:
            if word.encode() in unpacker.decompress(stream):
                return True
        except zstandard.ZstdError:
            continue
    return False


def chat(desk):
    """C1 has a refund, an open quote, a hand-off and a note. C2 has words of their own."""
    desk.import_records(account(doubled=True))
    desk.import_records(account("C2"))
    say(desk, CHARGED_TWICE + SIGNED)
    say(desk, WANTS_TO_CANCEL + SIGNED, "T-2")
    say(desk, "Let me talk to a human." + SIGNED * 300, "T-3")
    desk.handoffs.reply("T-3", f"How is {SECRET}?", by="sam")
    say(desk, f"Let me talk to a human. I am on {OTHERS}.", "T-9", "C2")
    desk.memory.add("C1", f"Has a cat called {SECRET}.", by="sam")
    desk.memory.recall("C1", "pets")
    return desk


def test_no_copy_of_their_words_is_left_and_other_customers_keep_theirs(desk):
    chat(desk)
    others = copies(desk, OTHERS)
    assert copies(desk) >= {"messages", "handoffs", "facts", "checkpoints"}
    done = desk.forget("C1", by="sam")
    assert (done.tickets, done.messages, done.facts, done.withdrawn) == (3, 7, 2, 1)
    assert copies(desk) == set()
    assert copies(desk, OTHERS) >= {"messages", "handoffs", "checkpoints"} <= others
    assert [desk.db.query(f"SELECT 1 FROM {table}") for table in ("facts", "triples", "pins")] == [[], [], []]
    assert [handoff.ticket_id for handoff in desk.handoffs.list()] == ["T-9"]


@sqlite_only
def test_the_search_for_copies_finds_what_a_plain_delete_leaves(desk):
    chat(desk)
    for table in ("messages", "handoffs", "facts", "checkpoints", "checkpoint_writes"):
        desk.db.execute(f"DELETE FROM {table}")
    assert copies(desk) >= {"tillkeeper.db-wal", "tillkeeper.db-wal, unpacked"}


def test_what_a_chat_model_repeated_of_their_words_goes_too(make_desk):
    model = scripted(reads("other_request"), plans(f"Find {SECRET}"), calls("ask_user", question=f"Which {SECRET}?"))
    desk = force_unsure(make_desk(chat_model=model))
    desk.import_records(account())
    say(desk, "Something is odd with my account." + SIGNED)
    assert len(model.asked) >= 3
    desk.forget("C1")
    assert copies(desk) == set()


def test_the_financial_record_stays_and_still_stops_a_second_refund(desk):
    chat(desk)
    records, paid = desk.export_records(), desk.ledger.of_ticket("T-1")
    desk.forget("C1")
    assert (desk.export_records(), desk.ledger.of_ticket("T-1")) == (records, paid)
    assert "already been refunded" in said(say(desk, CHARGED_TWICE, "T-5"))
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_a_pending_approval_is_withdrawn_and_cannot_be_approved(desk):
    desk.import_records(account(plan="business", doubled=True))
    say(desk, CHARGED_TWICE + SIGNED)
    assert desk.forget("C1").withdrawn == 1
    with pytest.raises(Conflict, match="withdrawn"):
        desk.graph.invoke(verdict("approve"), ticket())
    assert (desk.approvals.list(), refunds(desk), desk.tick().replies, copies(desk)) == ([], [], [], set())


def test_a_yes_after_forgetting_agrees_to_nothing(desk):
    chat(desk).forget("C1")
    say(desk, "yes", "T-2")
    assert subscription(desk)["cancel_at_period_end"] == "false"


def test_an_action_that_staff_already_have_goes_on(make_desk):
    desk = make_desk(billing="manual")
    desk.import_records(account(doubled=True))
    say(desk, CHARGED_TWICE + SIGNED)
    assert desk.forget("C1").under_way == 1
    assert desk.tickets.get("T-1").status == "waiting_staff"
    assert desk.manual.done(desk.manual.list()[0].id, by="sam")["status"] == "resolved"
    assert (refunds(desk), copies(desk)) == ([("PP-C1-2", "49.00")], set())


def test_a_ticket_in_flight_ends_first_and_is_erased_whole(desk, monkeypatch):
    desk.import_records(account(plan="business", doubled=True))
    read, reading, forgetting = desk.parts.classifier.read, threading.Event(), threading.Event()
    try_hold = desk.db.try_hold

    def slow_read(*args):
        reading.set()
        assert forgetting.wait(20)
        return read(*args)

    def watched_hold(kind, key):
        release = try_hold(kind, key)
        if release is None:
            forgetting.set()
        return release

    monkeypatch.setattr(desk.parts.classifier, "read", slow_read)
    monkeypatch.setattr(desk.db, "try_hold", watched_hold)
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(say, desk, CHARGED_TWICE + SIGNED)
        assert reading.wait(20)
        assert desk.forget("C1").withdrawn == 1
    assert turn.result()["status"] == "waiting_approval"
    assert (desk.approvals.list(), copies(desk)) == ([], set())


@pytest.mark.parametrize("writes", [3, 12, 25])
def test_a_ticket_that_a_crash_left_unfinished_does_not_come_back(desk, writes):
    desk.import_records(account(plan="business", doubled=True))
    with dying(desk, writes):
        say(desk, CHARGED_TWICE + SIGNED)
    desk.forget("C1")
    assert (desk.tick().replies, desk.approvals.list(), copies(desk)) == ([], [], set())


def test_forgetting_that_is_killed_at_any_write_is_finished_by_the_tick(desk):
    for writes in count(1):
        customer = f"K{writes}"
        desk.import_records(account(customer, plan="business", doubled=True))
        say(desk, CHARGED_TWICE + SIGNED, f"T-{customer}", customer)
        with dying(desk, writes) as life:
            desk.forget(customer)
        assert desk.tick().errors == {}
        assert (desk.approvals.list(), copies(desk)) == ([], set())
        if not life.killed:
            break
    assert writes > 8


@sqlite_only
def test_a_reader_that_holds_the_log_is_an_error_and_the_tick_finishes(make_desk, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    desk = chat(make_desk())
    with closing(sqlite3.connect(desk.db.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM messages").fetchall()
        with pytest.raises(StorageError, match="another program is reading"):
            desk.forget("C1")
    assert (desk.tick().errors, copies(desk)) == ({}, set())


def test_a_checkpointer_of_your_own_is_erased_too_and_the_command_says_when_it_cannot_be(make_desk):
    desk = chat(make_desk(checkpointer=InMemorySaver()))
    result = CliRunner().invoke(main, ["forget", "C1", "--desk", str(desk.path)])
    assert result.exit_code == 1 and "your own checkpointer" in result.output
    assert copies(desk) == {"checkpoints"}
    desk.forget("C1")
    assert copies(desk) == set()


def test_the_file_of_a_stock_sqlite_checkpointer_is_rewritten_too(make_desk, tmp_path):
    stock = pytest.importorskip("langgraph.checkpoint.sqlite")
    with stock.SqliteSaver.from_conn_string(str(tmp_path / "own.db")) as saver:
        desk = chat(make_desk(checkpointer=saver))
        desk.forget("C1")
        assert copies(desk) == set()


def test_examples_taught_from_their_tickets_go_with_every_cache_of_them(desk, tmp_path, monkeypatch):
    desk.import_records(account())
    (desk.path / "examples/questions.txt").unlink()
    say(desk, f"Hello,\n\nHow long until {SECRET} sees a refund on the card?\n\nRegards,\nAnn")
    monkeypatch.setenv("TILLKEEPER_CACHE", str(tmp_path / "cache"))
    (desk.path / "examples/questions.txt").write_text("## thanks\n" + "".join(f"Ta {'x' * n}\n" for n in range(41)))
    theirs = teaching.labelled(f"How long until {SECRET} sees a refund on the card?", "question: refund-timing", "test")
    desk.parts.classifier.examples.add([theirs, teaching.labelled(f"Is {OTHERS} billed?", "question", "test")])
    say(desk, "thanks")
    desk.search("how long does a refund take?")
    assert {name.partition("-")[0] for name in copies(desk)} >= {"taught.txt", "examples", "lessons"}
    assert desk.forget("C1").examples == 1
    assert copies(desk) == set() and "taught.txt" in copies(desk, OTHERS)
    assert desk.search("how long does a refund take?")[0].section == "refund-timing"
    assert copies(desk) == set()


def test_a_ticket_from_their_address_before_they_were_identified_is_erased(desk):
    desk.import_records(account())
    for name, email, word in (("T-1", "C1@example.com", SECRET), ("T-2", "else@example.com", OTHERS)):
        given = {"customer_id": None, "requester": {"email": email}, "messages": [("user", f"A human, {word}!")]}
        desk.graph.invoke(given, ticket(name))
    desk.forget("C1")
    assert copies(desk) == set() and "messages" in copies(desk, OTHERS)


@pytest.mark.skipif(not SERVER, reason="TILLKEEPER_TEST_DATABASE is not set")
def test_the_file_that_a_move_to_postgres_left_behind_is_erased_and_stays_sealed(make_desk, clock):
    old = chat(make_desk(database=None))
    move_to_postgres(old.path, url := fresh_url())
    with Desk.open(old.path, database=url, clock=clock) as desk:
        desk.forget("C1")
        assert copies(desk) == set()
    with pytest.raises((sqlite3.IntegrityError, StorageError), match="moved"):
        old.db.execute("DELETE FROM messages")


def test_a_mistyped_id_forgets_nobody(desk):
    chat(desk)
    with pytest.raises(NotFound, match='unknown customer "C7"'):
        desk.forget("C1", "C7")
    desk.tick()
    assert "messages" in copies(desk)


def test_the_command_forgets_and_can_be_repeated(desk):
    chat(desk)
    first, second = (CliRunner().invoke(main, ["forget", "C1", "--desk", str(desk.path)]) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert "Messages: 7" in first.output and "Messages: 0" in second.output
    assert copies(desk) == set()
