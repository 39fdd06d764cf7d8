"""A worker's life: it takes jobs while the database answers and its policy is the published one."""

import asyncio
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, LiteralString

import psycopg
from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status
from procrastinate.signals import on_stop

from tillkeeper.apps.worker.jobs import PASSING, add_jobs
from tillkeeper.apps.worker.queue import ANSWER, Queue
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.postgres import HOLDERS

BEAT_SECONDS = 2.0
DEAD_AFTER_SECONDS = 10.0  # taking over from a worker that is only slow does no harm
POLL_SECONDS = 0.2  # a new job is announced; one whose turn has come is not

log = logging.getLogger(__name__)


def work(desk: Desk, concurrency: int = 2) -> None:
    """Answer queued messages until SIGINT or SIGTERM, and then finish those in hand. Call it in the main thread."""
    if not 1 <= concurrency <= HOLDERS:
        raise InvalidInput(f"a worker answers 1 to {HOLDERS} messages at once: start more workers instead")
    conninfo = Queue(desk).db.conninfo
    publications, handbook = desk.policy.publications, desk.policy.rulebook.handbook
    if publications and publications.publish(handbook, socket.gethostname(), unless_any=True):
        log.info("published this workspace's policy, as the first worker")
    asyncio.run(_until_stopped(desk, conninfo, concurrency))


class _Connector(PsycopgConnector):
    """A job whose end could not be recorded would stay this worker's for good, unless the worker starts afresh."""

    failed = False

    async def execute_query_async(self, query: LiteralString, **arguments: Any) -> None:
        try:
            await super().execute_query_async(query, **arguments)
        except ConnectorException as error:
            self.failed |= isinstance(error.__cause__, psycopg.OperationalError)
            raise


async def _until_stopped(desk: Desk, conninfo: str, concurrency: int) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(concurrency + 2))
    stop, trouble = asyncio.Event(), ""
    with on_stop(stop.set):
        while not stop.is_set():
            try:
                await asyncio.to_thread(desk.policy.agreed)
                trouble = ""
                await _shift(desk, conninfo, concurrency, stop)
            except (*PASSING, ConnectorException, psycopg.OperationalError) as error:
                if trouble != (trouble := str(error)):
                    log.warning("taking no jobs: %s", trouble)
                await asyncio.sleep(0.5)


async def _shift(desk: Desk, conninfo: str, concurrency: int, stop: asyncio.Event) -> None:
    connector = _Connector(conninfo=conninfo, min_size=1, max_size=3, timeout=3)
    app = App(connector=connector, periodic_defaults={"max_delay": 10})
    add_jobs(app, desk)
    async with app.open_async():
        log.info("taking jobs")
        worker = asyncio.create_task(
            app.run_worker_async(
                concurrency=concurrency,
                delete_jobs="successful",
                fetch_job_polling_interval=POLL_SECONDS,
                update_heartbeat_interval=BEAT_SECONDS,
                install_signal_handlers=False,
            )
        )
        try:
            while not (worker.done() or stop.is_set() or connector.failed):
                await _take_over_from_the_dead(app)
                await asyncio.to_thread(desk.policy.agreed)
                await asyncio.wait([worker], timeout=1)
        finally:
            worker.cancel()  # it finishes the jobs in hand
            with suppress(asyncio.CancelledError):
                await worker


async def _take_over_from_the_dead(app: App) -> None:
    for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=DEAD_AFTER_SECONDS):
        with suppress(ConnectorException):  # another worker was quicker
            if job.task_name == ANSWER:
                await app.job_manager.retry_job(job)
                log.warning("ticket %s is taken over from a worker that stopped", job.task_kwargs["ticket_id"])
            else:
                await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)  # the next tick will do
