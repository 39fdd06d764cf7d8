import json
import shutil
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from company import account
from scripted_model import force_unsure

from tillkeeper import Desk


@pytest.fixture(scope="session")
def search_index(tmp_path_factory):
    """Of the sample handbook, built once."""
    with Desk.create(tmp_path_factory.mktemp("indexed"), database=None) as desk:
        desk.search("refund")
    return desk.path / ".cache"


@pytest.fixture
def desk_with(make_desk, search_index):
    """A desk with a chat model and one customer. Its local tier is unsure of everything, unless told otherwise."""

    def make(model, records=None, *, unsure=True, **options):
        desk = make_desk(chat_model=model, **options)
        shutil.copytree(search_index, desk.path / ".cache", dirs_exist_ok=True)
        desk.import_records(records or account())
        return force_unsure(desk) if unsure else desk

    return make


@pytest.fixture
def workspace(make_desk):
    """Adds to the workspace's files, before the test opens it."""
    folder = make_desk().path

    def add(name, text):
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(text)

    return add


class Server(ThreadingHTTPServer):
    """Speaks OpenAI's protocol on loopback. Each of `replies` is a choice, an HTTP status, or raw bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.replies, self.requests = f"http://127.0.0.1:{self.server_port}/v1", [], []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked | {"path": self.path, "key": self.headers["Authorization"]})
        reply = self.server.replies.pop(0) if self.server.replies else None
        usage = {"prompt_tokens": 70, "completion_tokens": 7, "total_tokens": 77}
        if reply is None and "input" in asked:
            rows = [{"index": n, "embedding": bag_of_words(text)} for n, text in enumerate(asked["input"])]
            reply = json.dumps({"data": rows, "model": asked["model"], "usage": usage}).encode()
        elif isinstance(reply, dict):
            choice = {"index": 0, "finish_reason": "stop"} | reply
            choice["message"] = {"role": "assistant", "content": None} | choice["message"]
            reply = json.dumps({"id": "1", "model": asked["model"], "choices": [choice], "usage": usage}).encode()
        body = reply if isinstance(reply, bytes) else b"{}"
        self.send_response(200 if isinstance(reply, bytes) else reply or 500)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def bag_of_words(text):
    vector = [0.01] * 256
    for word in text.lower().split():
        vector[zlib.crc32(word.strip(".,?").encode()) % 256] += 1
    return vector


@pytest.fixture
def server():
    with Server() as listening:
        threading.Thread(target=listening.serve_forever, args=[0.01], daemon=True).start()
        yield listening
        listening.shutdown()
