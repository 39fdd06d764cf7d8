"""A desk behind the HTTP server, and callers with their credentials."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote
from uuid import uuid4

from fastapi.testclient import TestClient

from tillkeeper.apps.server import create_app
from tillkeeper.stores.credentials import Credentials


class Site:
    def __init__(self, desk, **options):
        self.desk, self.app = desk, create_app(desk, **{"tick_seconds": None} | options)
        self.credentials, self.secrets = Credentials(desk.db, desk.clock), {}
        self.stranger = TestClient(self.app)
        self.helpdesk = self.caller("helpdesk", "integration")

    def secret(self, name, role="reviewer"):
        if name not in self.secrets:
            self.secrets[name] = self.credentials.add(name, role)
        return self.secrets[name]

    def caller(self, name="sam", role="reviewer"):
        return TestClient(self.app, headers={"Authorization": f"Bearer {self.secret(name, role)}"})

    def browser(self, name="sam"):
        browser = TestClient(self.app)
        assert browser.post("/sign-in", data={"secret": self.secret(name)}).url.path != "/sign-in"
        return browser

    def say(self, text, ticket="T-1", customer="C1", key=None, to="messages", **more):
        return self.helpdesk.post(
            f"/v1/tickets/{quote(ticket, safe='')}/{to}",
            json={"customer_id": customer, "text": text, **more},
            headers={"Idempotency-Key": key or uuid4().hex},
        )

    def decide(self, name, *decisions):
        (approval,) = self.desk.approvals.list()
        body = {"decisions": [{"type": each} if isinstance(each, str) else each for each in decisions]}
        return self.caller(name).post(f"/v1/approvals/{approval.id}/decision", json=body)


def submit(browser, path, **fields):
    """Post a form of the inbox, with the token that its pages carry."""
    token = re.search(r'name="csrf" value="(\w+)"', browser.get("/manual").text)[1]
    return browser.post(path, data={"csrf": token, **fields})


def configure(folder, top="", controls="", more=""):
    path = folder / "tillkeeper.toml"
    path.write_text(top + "\n" + path.read_text().replace("[controls]", f"[controls]\n{controls}") + "\n" + more)


@contextmanager
def showcase():
    """`tillkeeper demo --serve` on a free port, with the address and the credentials that it prints."""
    command = [Path(sys.executable).with_name("tillkeeper"), "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if "/sign-in#" in line).split()[-1]
            address, reviewer = link.split("/sign-in#")
            yield SimpleNamespace(address=address, reviewer=reviewer, integration=next(server.stdout).split()[-1])
        finally:
            server.terminate()
