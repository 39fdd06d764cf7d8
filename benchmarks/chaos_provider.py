"""The chaos run's billing system: the tests' provider, which never deduplicates, in its own process on loopback."""

import random
import threading
import time
from multiprocessing import get_context
from multiprocessing.managers import BaseManager

from chaos_tickets import records_of
from provider import Provider

SETTLE_SECONDS = 2.0


class Books:
    """A write takes a few milliseconds, and takes effect even if its sender has died meanwhile."""

    def __init__(self, seed):
        self._provider, self._lock, self._random, self._seed = Provider(), threading.Lock(), random.Random(seed), seed

    def write(self, action, sent_at):
        time.sleep(self._random.uniform(0, 0.004))
        with self._lock:
            if time.time() - sent_at > SETTLE_SECONDS / 2 or self._random.random() < 0.02:
                raise TimeoutError("lost on the way there")
            receipt = getattr(self._provider, action.name)(action)
        time.sleep(self._random.uniform(0, 0.004))
        if self._random.random() < 0.02:
            raise TimeoutError("lost on the way back")
        return receipt

    def account(self, customer_id):
        with self._lock:
            if customer_id not in self._provider.accounts:
                self._provider.add(records_of(self._seed, customer_id))
            return self._provider.account(customer_id)

    def find_receipt(self, action):
        return self._provider.find_receipt(action)

    def writes(self):
        return self._provider.writes


class Host(BaseManager):
    pass


def serve(seed):
    """A started server, to be used as a context manager."""
    books = Books(seed)
    Host.register("books", lambda: books)
    host = Host(("127.0.0.1", 0), ctx=get_context("fork"))
    host.start()
    return host


class RemoteBilling:
    """The `Billing` protocol over that server. `on_write` is called as a write leaves, after its intent is stored."""

    settle_seconds = SETTLE_SECONDS

    def __init__(self, books, on_write=lambda: None):
        self._books, self._on_write = books, on_write

    def account(self, customer_id, *, recent=None, include=()):
        return self._books.account(customer_id)

    def find_customers(self, email):
        return []

    def preview_plan_change(self, subscription, plan, at):
        return None

    def find_receipt(self, action):
        return self._books.find_receipt(action)

    def _write(self, action):
        sent_at = time.time()
        self._on_write()
        return self._books.write(action, sent_at)

    issue_refund = credit_account = change_plan = cancel_subscription = _write
