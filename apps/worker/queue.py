"""Messages that wait for a worker. Each is stored with its ticket, and its job holds ids alone."""

from collections.abc import Mapping
from typing import Any

from procrastinate import App, SyncPsycopgConnector
from procrastinate.schema import SchemaManager

from tillkeeper.desk import Desk
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.graphs.door import accept, check_id, read_letter
from tillkeeper.stores.postgres import PostgresDatabase

ANSWER = "answer"  # the name of the job, and of its queue


class Queue:
    def __init__(self, desk: Desk) -> None:
        if not isinstance(desk.db, PostgresDatabase):
            raise InvalidInput(f"workers need PostgreSQL: move {desk.path} there with `tillkeeper postgres move URL`")
        self._desk, self.db = desk, desk.db
        self._app = App(connector=SyncPsycopgConnector())  # never opened: a job is added in our own transaction
        with self.db.transaction(lock="migrate"), self.db.connection() as connection:
            if not self.db.query("SELECT to_regclass('procrastinate_jobs') AS made")[0]["made"]:
                connection.execute(SchemaManager.get_schema())

    def post(self, ticket_id: str, given: Mapping[str, Any]) -> None:
        """Takes the graph's input, and refuses what the graph would. Once it returns, the message cannot be lost."""
        parts, ticket_id = self._desk.parts, check_id(ticket_id, "a ticket's id")
        letter = read_letter(parts, ticket_id, given)  # now, so that a yes is for the quote that was open when it came
        if letter.rest:
            raise InvalidInput(f'a queued message cannot carry "{next(iter(letter.rest))}": call desk.graph for that')
        line = f"customer {letter.customer_id}" if letter.customer_id else f"ticket {ticket_id}"

        def add_job() -> None:
            # The lock makes one customer's jobs commit in the order of their ids, which is the order they run in.
            with self.db.transaction(lock=line), self.db.connection() as connection:
                job = self._app.configure_task(ANSWER, queue=ANSWER, lock=line, connection=connection)
                job.defer(ticket_id=ticket_id, message_id=letter.id)

        try:
            accept(parts, ticket_id, letter, queue=add_job)
        finally:
            parts.records.drop(ticket_id)  # the turn is another process's

    def counts(self) -> dict[str, int]:
        """Messages that wait, are being answered or were given up on, and the workers heard from in the last minute."""
        sql = "SELECT status::text, count(*) AS n FROM procrastinate_jobs WHERE task_name = ? GROUP BY status"
        jobs = {row["status"]: row["n"] for row in self.db.query(sql, [ANSWER])}
        sql = "SELECT count(*) AS n FROM procrastinate_workers WHERE last_heartbeat > now() - interval '1 minute'"
        names = {"waiting": "todo", "running": "doing", "failed": "failed"}
        return {name: jobs.get(status, 0) for name, status in names.items()} | {"workers": self.db.query(sql)[0]["n"]}
