import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, WANTS_TO_CANCEL, account, say
from fastapi.testclient import TestClient
from served import configure
from standardwebhooks import Webhook

from tillkeeper.apps.cli import main
from tillkeeper.apps.server import create_app
from tillkeeper.domain.errors import InvalidInput

SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        event = Webhook(SECRET).verify(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
        status = self.server.answer(event)
        (self.server.taken if status == 200 else self.server.refused).append(event | {"id": self.headers["webhook-id"]})
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.taken, server.refused, server.answer = [], [], lambda event: 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def hooked(site, make_desk, receiver, monkeypatch):
    monkeypatch.setenv("TILLKEEPER_WEBHOOK_SECRET", SECRET)
    configure(site.desk.path, top=f'webhook = "http://127.0.0.1:{receiver.server_port}/events"')
    return make_desk()


def kinds(events):
    return [event["type"] for event in events]


def test_an_approvals_life_arrives_signed_in_order_and_without_staffs_words(hooked, receiver):
    say(hooked, CHARGED_TWICE, customer="BIG")
    hooked.tick()
    (approval,) = hooked.approvals.list()
    hooked.approvals.approve(approval.id, reviewer="sam")
    hooked.tick()
    hooked.tick()
    requested, first, later = (event["data"] for event in receiver.taken)
    assert kinds(receiver.taken) == ["approval_requested", "reply", "reply"]
    assert (requested["approval_id"], requested["expires_at"]) == (approval.id, approval.expires_at)
    assert first["in_reply_to"] and later["in_reply_to"] is None and "$199.00" in later["reply"]["text"]
    assert approval.review.reasons[0] not in json.dumps(receiver.taken)


def test_the_outbox_holds_ids_alone(hooked):
    reply = say(hooked, CHARGED_TWICE)["messages"][-1]
    assert [event.data for event in hooked.parts.gate.outbox.undelivered()] == [{"message_id": reply.id}]


def test_a_lapse_is_announced_once_when_a_quarter_of_the_time_is_left(hooked, receiver, clock):
    say(hooked, CHARGED_TWICE, customer="BIG")
    for minutes, warnings in ((54 * 60 - 1, 0), (1, 1), (60, 1)):
        clock.advance(minutes=minutes)
        hooked.tick()
        assert kinds(receiver.taken).count("approval_lapsing") == warnings
    clock.advance(hours=17)
    hooked.tick()
    assert kinds(receiver.taken)[-2:] == ["handed_off", "reply"]


@pytest.mark.parametrize("status", [500, 404, 307])
def test_a_refused_event_holds_back_its_own_ticket_alone_and_is_sent_again(hooked, receiver, clock, status):
    receiver.answer = lambda event: status if event["data"]["ticket_id"] == "T-1" else 200
    say(hooked, CHARGED_TWICE, customer="BIG")
    say(hooked, CHARGED_TWICE, "T-2")
    hooked.tick()
    receiver.answer = lambda event: 200
    clock.advance(seconds=4)
    hooked.tick()
    assert (kinds(receiver.refused), kinds(receiver.taken)) == (["approval_requested"], ["reply"])
    clock.advance(seconds=1)
    hooked.tick()
    assert kinds(receiver.taken) == ["reply", "approval_requested", "reply"]
    assert receiver.taken[1]["id"] == receiver.refused[0]["id"]


def test_an_event_is_given_up_on_after_three_days_and_can_be_retried(hooked, receiver, clock):
    receiver.answer = lambda event: 503
    say(hooked, CHARGED_TWICE)
    for hours, status in ((72, "waiting"), (8, "failed")):
        for _ in range(hours):
            hooked.webhook.deliver()
            clock.advance(hours=1)
        listed = CliRunner().invoke(main, ["webhook", "list", "--desk", str(hooked.path)]).output
        assert status in listed and "HTTP 503" in listed
    receiver.answer = lambda event: 200
    assert "Delivered 1 of 1" in CliRunner().invoke(main, ["webhook", "retry", "--desk", str(hooked.path)]).output


def test_desks_that_tick_at_once_send_each_event_once(hooked, make_desk, receiver):
    for n in range(12):
        hooked.import_records(account(f"D{n}", doubled=True))
        say(hooked, CHARGED_TWICE, f"T-{n}", f"D{n}")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda desk: desk.tick(), [hooked, make_desk(), make_desk()]))
    assert sorted(event["data"]["ticket_id"] for event in receiver.taken) == sorted(f"T-{n}" for n in range(12))


def test_a_late_event_never_carries_the_button_of_a_newer_quote(hooked, receiver):
    say(hooked, CHARGED_TWICE)
    quote = say(hooked, WANTS_TO_CANCEL)["question"]
    hooked.tick()
    assert [event["data"]["question"] for event in receiver.taken] == [None, quote]


@pytest.mark.parametrize("secret", ["", "hunter2", "whsec_c2hvcnQ="])
def test_without_a_sound_secret_nothing_is_sent_or_lost(hooked, receiver, monkeypatch, secret):
    monkeypatch.setenv("TILLKEEPER_WEBHOOK_SECRET", secret)
    say(hooked, CHARGED_TWICE)
    assert "TILLKEEPER_WEBHOOK_SECRET" in hooked.tick().errors["(webhook)"]
    with pytest.raises(InvalidInput, match="tillkeeper webhook secret"):
        create_app(hooked)
    assert receiver.taken == []
    monkeypatch.setenv("TILLKEEPER_WEBHOOK_SECRET", SECRET)
    assert hooked.webhook.deliver() == 1


def test_an_address_that_is_not_http_is_refused_on_opening(desk, make_desk):
    configure(desk.path, top='webhook = "example.com/events"')
    with pytest.raises(InvalidInput, match="webhook"):
        make_desk()


def test_the_server_lapses_and_delivers_by_itself(hooked, receiver, clock):
    say(hooked, CHARGED_TWICE, customer="BIG")
    clock.advance(hours=72)
    with TestClient(create_app(hooked, tick_seconds=0.02)):
        deadline = time.monotonic() + 20
        while "handed_off" not in kinds(receiver.taken) and time.monotonic() < deadline:
            time.sleep(0.02)
    assert "handed_off" in kinds(receiver.taken)
