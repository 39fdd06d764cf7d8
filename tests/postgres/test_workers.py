import shutil
import signal
import time

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_TO_CANCEL, account, refunds, say, subscription
from databases import cut_connections
from mishaps import at_once, edit, heard, letter

from tillkeeper import Desk
from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import Conflict, NotFound, OutOfStep

pytestmark = pytest.mark.usefixtures("on_postgres")

# The first refund makes a file, and waits there to be killed.
STALL = """
import time
from tillkeeper.tools.till import Till
def stall(*_):
    (desk.path / "stalled").touch()
    time.sleep(600)
Till._store = stall
"""


def until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def drained(queue):
    until(lambda: not any(queue.counts()[state] for state in ("waiting", "running")))


def answered(desk):
    return [row["id"][3:] for row in desk.db.query("SELECT id FROM messages WHERE role = 'desk' ORDER BY seq")]


def answer(desk, *ids, **options):
    from tillkeeper.apps.worker.jobs import answer

    answer(desk, *ids, **options)


@pytest.fixture
def desk(desk):
    desk.import_records(account(age=20, doubled=True))
    desk.import_records(account("C2", age=20))
    return desk


def test_a_message_is_queued_once_and_its_job_holds_only_ids(desk, queue):
    at_once(*[lambda: queue.post("T-1", letter(CHARGED_TWICE, "m1"))] * 4)
    assert desk.db.query("SELECT args FROM procrastinate_jobs") == [{"args": {"ticket_id": "T-1", "message_id": "m1"}}]


def test_the_queue_refuses_what_the_graph_would(desk, queue):
    queue.post("T-1", letter(CHARGED_TWICE, "m1"))
    for refusal, ticket_id, given in [
        (Conflict, "T-1", letter("Something else", "m1")),
        (Conflict, "T-1", letter("Hello", "m2", "C2")),
        (NotFound, "T-2", letter("Hello", "m3", "nobody")),
    ]:
        with pytest.raises(refusal):
            queue.post(ticket_id, given)
    assert queue.counts()["waiting"] == 1


def test_neither_tick_nor_an_earlier_job_answers_a_message_before_its_turn(desk, queue):
    for ticket_id, message_id in [("A", "1"), ("B", "2"), ("A", "3")]:
        queue.post(ticket_id, letter("Hello", message_id))
    desk.tickets.begin("A")
    desk.tick()
    assert answered(desk) == []
    answer(desk, "A", "1")
    answer(desk, "A", "1")
    assert answered(desk) == ["1"]


def test_a_yes_that_was_queued_before_the_quote_is_no_consent(desk, queue):
    queue.post("T-1", letter(WANTS_TO_CANCEL, "ask", "C2"))
    queue.post("T-1", letter("Yes", "early", "C2"))
    answer(desk, "T-1", "ask")
    answer(desk, "T-1", "early")
    assert subscription(desk, "C2")["cancel_at_period_end"] == "false"
    queue.post("T-1", letter("Yes", "in time", "C2"))
    answer(desk, "T-1", "in time")
    assert subscription(desk, "C2")["cancel_at_period_end"] == "true"


def test_a_message_that_keeps_failing_goes_to_a_person_and_the_customer_is_told(desk, queue, monkeypatch):
    monkeypatch.setattr(desk.parts.gate.eligibility, "decide", lambda *_, **__: 1 / 0)
    queue.post("T-1", letter(CHARGED_TWICE, "m1"))
    with pytest.raises(ZeroDivisionError):
        answer(desk, "T-1", "m1")
    assert desk.handoffs.list() == []
    answer(desk, "T-1", "m1", last_try=True)
    assert (desk.tickets.get("T-1").status, desk.handoffs.get("T-1").cause) == ("handed_off", "fault")
    assert len(heard(desk)) == 1
    assert desk.tickets.busy() == []


def test_a_dead_workers_job_is_taken_over_in_order_while_other_customers_go_ahead(desk, queue, start_worker):
    queue.post("A", letter(CHARGED_TWICE, "first"))
    queue.post("B", letter(CHARGED_TWICE, "second"))
    queue.post("A", letter("Thanks", "third"))
    queue.post("C", letter("Hello", "other", "C2"))
    doomed = start_worker(desk.path, STALL)
    until(lambda: (desk.path / "stalled").exists() and answered(desk))
    doomed.kill()
    assert answered(desk) == ["other"]
    start_worker(desk.path)
    drained(queue)
    assert answered(desk) == ["other", "first", "second", "third"]
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_a_worker_outlives_its_connections_ticks_and_stops_when_asked(desk, queue, start_worker):
    worker = start_worker(desk.path, "jobs.TICK = '* * * * * *'")
    until(lambda: queue.counts()["workers"])
    cut_connections(desk)
    queue.post("T-1", letter(CHARGED_TWICE, "m1"))
    until(lambda: answered(desk) == ["m1"])
    desk.tickets.open("T-2", "C2")
    desk.tickets.add_message("T-2", "left by a crash", "customer", "Hello")
    desk.tickets.begin("T-2")
    until(lambda: heard(desk, "T-2"))
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0


@pytest.fixture
def second_machine(desk, tmp_path):
    return shutil.copytree(desk.path, tmp_path / "second")


def command(folder, *words):
    return CliRunner().invoke(main, ["postgres", *words, "--desk", str(folder)])


def test_a_worker_with_other_controls_takes_no_job_until_they_are_published(desk, queue, second_machine, start_worker):
    assert "now in force" in command(desk.path, "publish").output
    edit(second_machine / "tillkeeper.toml", "# daily_refund_cap", "daily_refund_cap")
    queue.post("T-1", letter(CHARGED_TWICE, "m1"))
    start_worker(second_machine, "(desk.path / 'started').touch()")
    until((second_machine / "started").exists)
    time.sleep(2)
    assert desk.db.query("SELECT status::text, attempts FROM procrastinate_jobs") == [{"status": "todo", "attempts": 0}]
    assert "not the published ones" in command(second_machine, "status").output
    command(second_machine, "publish")
    drained(queue)
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_no_process_decides_by_rules_that_are_not_the_published_ones(desk, second_machine, clock):
    command(desk.path, "publish")
    edit(second_machine / "policies/refunds.md", "<= 14", "<= 45")
    with Desk.open(second_machine, clock=clock) as stale, pytest.raises(OutOfStep, match="postgres publish"):
        say(stale, CHARGED_TWICE)
    assert desk.ledger.of_ticket("T-1") == []
    desk.tick()
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_prose_and_line_endings_need_no_publishing(desk, second_machine):
    command(desk.path, "publish")
    page = second_machine / "policies/refunds.md"
    page.write_text(page.read_text() + "\nWe are glad to help.\n", newline="\r\n")
    assert command(second_machine, "status").exit_code == 0
