"""Ways to make things go wrong around a desk, and to see what its customer has heard."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Barrier

import pytest
from langchain_core.messages import HumanMessage
from langgraph.types import Command

from tillkeeper.domain.errors import TillkeeperError
from tillkeeper.stores.checkpoints import Checkpoints


class Killed(BaseException):
    """Like a kill, nothing catches it."""


class Life:
    def __init__(self, writes):
        self.left, self.killed = writes, False

    def end(self, *_):
        self.killed = True
        raise Killed


@contextmanager
def dying(desk, after_writes=float("inf")):
    """The desk dies after that many statements, or at `life.end()`. Nothing that it writes from then on is kept."""
    life, saver = Life(after_writes), desk.graph.checkpointer
    # The embedded checkpointer writes through `execute`; any other has its own way to the database.
    own_way = [] if isinstance(saver, Checkpoints) else [(saver, "put"), (saver, "put_writes")]

    def mortal(write):
        def last_or_not(*arguments, **options):
            life.left -= 1
            return life.end() if life.killed or life.left < 0 else write(*arguments, **options)

        return last_or_not

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for owner, name in [(desk.db, "execute"), *own_way]:
            patch.setitem(vars(owner), name, mortal(getattr(owner, name)))
        yield life


def at_once(*calls):
    """What each call returned, or the error of ours that it raised."""
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        except TillkeeperError as error:
            return error

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def letter(text, message_id=None, customer="C1"):
    return {"customer_id": customer, "messages": [HumanMessage(text, id=message_id)]}


def heard(desk, ticket_id="T-1"):
    return [m.text for m in desk.tickets.messages(ticket_id) if m.role == "desk" and not m.detail.get("silent")]


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def lowered_to(amount, *others, reviewer="sam"):
    first = {"type": "edit", "edited_action": {"name": "issue_refund", "args": {"amount": amount}}}
    return Command(resume={"decisions": [first, *({"type": each} for each in others)], "reviewer": reviewer})
