"""Connections to PostgreSQL that outlast a restart of the server."""

import selectors
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.adapt import Buffer, Loader
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool, PoolTimeout

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.stores.postgres_url import MALFORMED

Connection = psycopg.Connection[DictRow]

WAIT_SECONDS = 15.0
# Each end notices within half a minute that the other's machine is gone. The server then frees that machine's locks.
CLIENT = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 25_000}
SERVER = """SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_user_timeout = 25000;
            SET lock_timeout = '30s'; SET default_transaction_isolation = 'read committed'; SET jit = off;"""


def connection_string(url: str) -> str:
    ours: dict[str, Any] = CLIENT | {"fallback_application_name": "tillkeeper", "client_encoding": "utf8"}
    try:
        ours.update(conninfo_to_dict(url))
        return make_conninfo(**ours)
    except (psycopg.Error, ValueError):
        raise InvalidInput(MALFORMED) from None  # the driver's own words would repeat the password


class Pool:
    def __init__(self, conninfo: str, size: int, settings: str = "") -> None:
        def configure(connection: Connection) -> None:
            connection.adapters.register_loader("numeric", _Number)
            connection.execute(SERVER + settings)

        self._pool = ConnectionPool[Connection](
            conninfo,
            kwargs={"autocommit": True, "row_factory": dict_row},
            configure=configure,
            min_size=0,
            max_size=size,
            max_idle=30,
            reconnect_timeout=1,  # `take` asks again, so that nobody sits out a long back-off once the server is back
            num_workers=1,
            open=True,
        )

    def take(self) -> Connection:
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            with suppress(PoolTimeout):
                connection = self._pool.getconn(timeout=1)
                if not _hung_up(connection):
                    return connection
                connection.close()
                self.give_back(connection)
        raise PoolTimeout(f"no connection could be had in {WAIT_SECONDS:.0f} seconds")

    def give_back(self, connection: Connection) -> None:
        self._pool.putconn(connection)

    @contextmanager
    def lent(self) -> Iterator[Connection]:
        connection = self.take()
        try:
            yield connection
        finally:
            self.give_back(connection)

    def close(self) -> None:
        self._pool.close()


class _Number(Loader):
    """A sum of integers is an integer, as it is in SQLite."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


def _hung_up(connection: Connection) -> bool:
    """A server speaks to an idle connection only to end it. Looking for that costs no round trip."""
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
