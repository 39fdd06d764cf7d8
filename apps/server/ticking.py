"""Work that the server repeats by the clock."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from threading import Event, Thread

Job = tuple[Callable[[], object], float]  # what to call, and the seconds between calls


@asynccontextmanager
async def repeating(jobs: Iterable[Job]) -> AsyncIterator[None]:
    """Each job runs in a thread of its own. Leaving waits for the calls that are under way."""
    stop = Event()
    threads = [Thread(target=_repeat, args=(*job, stop), daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            await asyncio.to_thread(thread.join)


def _repeat(call: Callable[[], object], seconds: float, stop: Event) -> None:
    while not stop.is_set():
        try:
            call()
        except Exception as error:  # such as a database that is restarting
            logging.getLogger(__name__).error("%s failed, and will be tried again: %r", call.__name__, error)
            stop.wait(seconds)
        stop.wait(seconds)
