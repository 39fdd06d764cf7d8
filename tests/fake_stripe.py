"""A stateful Stripe on loopback, for the real SDK to talk to. It fails on request, and forgets keys after 24 hours."""

import json
import re
import threading
from dataclasses import dataclass
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from fake_stripe_api import ROUTES, Api
from fake_stripe_books import Books, StripeFault
from fake_stripe_wire import check_params, expanded, nested

from tillkeeper.stores.stripe.billing import StripeBilling

KEY = "sk_test_fake"
KEYS_LAST = timedelta(hours=24)


@dataclass
class Fault:
    request: str
    how: int | str
    after_commit: bool
    times: int
    after: int  # it starts once this many matching requests have come


class FakeStripe(Books):
    def __init__(self, clock):
        super().__init__(clock)
        self.requests = []  # ("POST /v1/refunds", params)
        self.headers = []
        self.faults = []
        self._replies = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.stripe = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def billing(self, **options):
        return StripeBilling(KEY, self.clock, api_base=self.url, **options)

    def fail(self, request, how, *, after_commit=False, times=1, skip=0):
        """Make requests that match a pattern fail: with an HTTP status, "timeout", or "drop" (the connection)."""
        self.faults.append(Fault(request, how, after_commit, times, len(self.sent(request)) + skip))

    def sent(self, request):
        return [params for line, params in self.requests if re.fullmatch(request, line)]

    def answer(self, line, params, headers):
        """The status and the body, or `None` for no answer."""
        with self._lock:
            self.requests.append((line, params))
            self.headers.append(headers)
            fault = next((fault for fault in self.faults if fault.times and re.fullmatch(fault.request, line)), None)
            if fault is None or len(self.sent(fault.request)) <= fault.after:
                return self._once(line, params, headers)
            fault.times -= 1
            if fault.after_commit:
                self._once(line, params, headers)
            reply = StripeFault(fault.how, "Something went wrong").reply if isinstance(fault.how, int) else None
            if fault.how == 500:  # Stripe replays a 500 for as long as it remembers the key
                self._replies[headers.get("Idempotency-Key")] = (self.clock(), (line, params), reply)
        if fault.how == "timeout":
            self._closing.wait(60)
        return reply

    def _once(self, line, params, headers):
        if headers.get("Authorization") != f"Bearer {KEY}":
            return StripeFault(401, f"Invalid API Key provided: {headers.get('Authorization')}").reply
        key = headers.get("Idempotency-Key")
        if key and key in self._replies and self.clock() - self._replies[key][0] < KEYS_LAST:
            _, request, reply = self._replies[key]
            clash = StripeFault(400, "That key was used with other parameters", "idempotency_error")
            return reply if request == (line, params) else clash.reply
        try:
            reply = 200, json.dumps(self._route(line, params))
        except StripeFault as fault:
            reply = fault.reply
        self._replies[key] = (self.clock(), (line, params), reply)
        return reply

    def _route(self, line, params):
        for pattern, handler, declared in ROUTES:
            if match := re.fullmatch(pattern.replace("*", "([^/]+)"), line):
                check_params(declared, params)
                result = handler(Api(self), params, *map(unquote, match.groups()))
                return expanded(self, result, params.get("expand", []))
        raise StripeFault(404, f"Unrecognized request URL ({line})")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        form = url.query or self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        params = nested(parse_qsl(form, keep_blank_values=True))
        reply = self.server.stripe.answer(f"{self.command} {url.path}", params, self.headers)
        if reply is None:
            self.close_connection = True
            return
        status, body = reply[0], reply[1].encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *args):
        pass
