"""What a worker does. A job may run twice, or in two workers at once: the ticket's lock and the ledger allow for it."""

import asyncio
import logging

from langgraph.graph import END
from procrastinate import App, BaseRetryStrategy, JobContext, RetryDecision
from procrastinate.jobs import Job

from tillkeeper.apps.worker.queue import ANSWER
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import OutOfStep, StorageError
from tillkeeper.graphs.door import Letter
from tillkeeper.tools.handoff import hand_off

PASSING = (StorageError, OutOfStep)  # no fault of the message, which waits for as long as they last
ATTEMPTS = 5
TICK = "* * * * * */10"  # every ten seconds, in one worker

log = logging.getLogger(__name__)


class Patiently(BaseRetryStrategy):
    """A job that waits for another try keeps its place, so its customer's later messages wait too."""

    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision | None:
        if job.attempts >= ATTEMPTS and not isinstance(exception, PASSING):
            return None
        log.warning("ticket %s will be tried again: %r", job.task_kwargs["ticket_id"], exception)
        return RetryDecision(retry_in={"seconds": 2 ** min(job.attempts, 4)})


def add_jobs(app: App, desk: Desk) -> None:
    @app.task(name=ANSWER, queue=ANSWER, retry=Patiently(), pass_context=True)
    async def answer_message(context: JobContext, ticket_id: str, message_id: str) -> None:
        await asyncio.to_thread(answer, desk, ticket_id, message_id, last_try=context.job.attempts >= ATTEMPTS)

    @app.periodic(cron=TICK)
    @app.task(name="tick", queue="tick", lock="tick", queueing_lock="tick", priority=1)
    async def tick(timestamp: int) -> None:
        try:
            await asyncio.to_thread(desk.tick)
        except StorageError as error:
            log.warning("the next tick will do this one's work: %s", error)


def answer(desk: Desk, ticket_id: str, message_id: str, *, last_try: bool = False) -> None:
    message = desk.tickets.message(ticket_id, message_id)
    if message is None:  # its customer has been forgotten since
        return
    desk.policy.agreed()
    letter = Letter(message.id, desk.tickets.get(ticket_id).customer_id, message.text, message.detail, {})
    try:
        desk.graph.carry_on(ticket_id, letter)
    except Exception as error:
        if isinstance(error, PASSING) or not last_try:
            raise
        log.exception("ticket %s goes to a person", ticket_id)
        with desk.db.hold("ticket", ticket_id):
            reason = f"The desk could not answer this message ({type(error).__name__}): see the worker's log."
            hand_off(desk.parts.gate, ticket_id, f"failed {message_id}", "fault", reason)
            desk.graph.update_state({"configurable": {"thread_id": ticket_id}}, None, END)  # drops the failing step
        desk.graph.carry_on(ticket_id, letter)
