"""Time the API, the inbox's pages and the webhook over loopback, on a small and a large workspace.

    python benchmarks/serving.py [--tickets 100000] [--repeats 40]

The small one is the showcase. The large one holds copies of its tickets, ledger and queues, in the same order.
"""

import argparse
import base64
import json
import os
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from statistics import median
from tempfile import TemporaryDirectory
from uuid import uuid4

from tillkeeper import Desk
from tillkeeper.apps.server import serve
from tillkeeper.apps.server.showcase import fill
from tillkeeper.stores.credentials import Credentials
from tillkeeper.webhook import SECRET

COPIED = ("tickets", "messages", "decisions", "proposals", "actions", "audit", "handoffs")
DISTINCT = ("id", "ticket_id", "proposal_id", "customer_id", "subject")
PAGES = ("/approvals", "/handoffs", "/manual", "/tickets", "/overview")


def grow(desk, tickets):
    copies = tickets // desk.db.one("SELECT count(*) AS n FROM tickets")["n"]
    with desk.db.transaction():
        for table in COPIED:
            names = [name for name in desk.db.one(f"SELECT * FROM {table}") if name != "seq"]
            values = [f"n || ':' || {name}" if name in DISTINCT else name for name in names]
            desk.db.execute(f"""WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})
                INSERT INTO {table} ({", ".join(names)}) SELECT {", ".join(values)} FROM {table} CROSS JOIN copy""")


def charged_twice(desk):
    customer = uuid4().hex
    charge = {"customer_id": customer, "invoice_id": customer, "amount": "20.00", "currency": "USD"}
    charge |= {"status": "succeeded", "disputed": "false", "created_at": desk.clock().isoformat()}
    desk.import_records(
        {
            "customers": [{"id": customer, "tier": "standard", "region": "US"}],
            "invoices": [{"id": customer, "customer_id": customer, "amount": "20.00", "currency": "USD"}],
            "charges": [charge | {"id": f"{customer}-{n}"} for n in range(2)],
        }
    )
    return customer


def timed(name, call, inputs):
    """The first input warms up. CPU is the whole process's, the client's small share included."""
    call(inputs[0])
    waits, cpu = [], time.process_time()
    for given in inputs[1:]:
        started = time.perf_counter()
        call(given)
        waits.append(time.perf_counter() - started)
    cpu = (time.process_time() - cpu) / len(waits)
    print(f"  {name:34}{cpu * 1000:9.1f}{median(waits) * 1000:11.1f}{max(waits) * 1000:10.1f}", flush=True)


def measure(desk, connection, secrets, repeats):
    def send(method, path, headers, body=None):
        connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"} | headers)
        response = connection.getresponse()
        text = response.read()
        assert response.status == 200, text
        return text

    def post(customer):
        headers = secrets["integration"] | {"Idempotency-Key": "1"}
        body = {"customer_id": customer, "text": "I was charged twice."}
        assert b"$20.00" in send("POST", f"/v1/tickets/{customer}/messages", headers, body)

    def invoke(customer):
        desk.graph.carry_on(customer, {"customer_id": customer, "messages": [("user", "I was charged twice.")]})

    tickets = desk.db.one("SELECT count(*) AS n FROM tickets")["n"]
    print(f"{tickets:,} tickets, {desk.approvals.count():,} approvals, {desk.manual.count():,} manual actions")
    print(f"  {'':34}{'CPU ms':>9}{'median ms':>11}{'worst ms':>10}")
    timed("a refund, without HTTP", invoke, [charged_twice(desk) for _ in range(repeats)])
    timed("a refund, POST /messages", post, [charged_twice(desk) for _ in range(repeats)])
    for path in ("/health", "/v1/tickets/T-2001", "/v1/approvals", *PAGES):
        timed(f"GET {path}", lambda path: send("GET", path, secrets["reviewer"]), [path] * (repeats // 2))
    timed("an idle tick", lambda _: desk.tick(), [None] * repeats)


class Receiver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def measure_webhook(folder, settings, events):
    os.environ[SECRET] = base64.b64encode(os.urandom(32)).decode()
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        hooked = settings.model_copy(update={"webhook": f"http://127.0.0.1:{receiver.server_port}"})
        with Desk.open(folder, settings=hooked) as desk:
            for row in desk.db.query("SELECT ticket_id, id FROM messages WHERE role = 'desk' LIMIT ?", [events]):
                desk.parts.gate.outbox.add("reply", row["ticket_id"], message_id=row["id"])
            started, cpu, sent = time.perf_counter(), time.process_time(), 0
            while delivered := desk.webhook.deliver():
                sent += delivered
            rate, cpu = sent / (time.perf_counter() - started), (time.process_time() - cpu) / sent
            print(f"webhook: a backlog of {sent:,} at {rate:,.0f} a second, {cpu * 1000:.1f} ms CPU each")
        receiver.shutdown()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=40)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        cpu = time.process_time()
        fill(Path(folder))
        print(f"filling the showcase: {time.process_time() - cpu:.1f} s CPU")
        with Desk.open(folder) as desk:
            credentials, address = Credentials(desk.db, desk.clock), Queue()
            made = {role: credentials.add(role, role) for role in ("integration", "reviewer")}
            secrets = {role: {"Authorization": f"Bearer {secret}"} for role, secret in made.items()}
            secrets["reviewer"]["Cookie"] = f"tillkeeper={credentials.sign_in(made['reviewer'])}"
            served = {"port": 0, "ready": address.put, "tick_seconds": None}
            threading.Thread(target=serve, args=[desk], kwargs=served, daemon=True).start()
            host = address.get().removeprefix("http://")
            measure(desk, HTTPConnection(host), secrets, options.repeats)
            grow(desk, options.tickets)
            measure(desk, HTTPConnection(host), secrets, options.repeats)
            measure_webhook(folder, desk.settings, 2000)


if __name__ == "__main__":
    main()
