"""With TILLKEEPER_TEST_DATABASE set to a server's URL, each workspace that a test creates gets a schema there."""

import os
import re
from uuid import uuid4

import pytest

SERVER = os.environ.get("TILLKEEPER_TEST_DATABASE")
sqlite_only = pytest.mark.skipif(bool(SERVER), reason="it is about the embedded file")


def on_server(sql, params=None, url=SERVER):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


def fresh_url():
    schema = f"test_{uuid4().hex}"
    on_server(f"CREATE SCHEMA {schema}")
    return f"{SERVER}{'&' if '?' in SERVER else '?'}application_name={schema}&options=-csearch_path%3D{schema}"


def fresh_database(file):
    """An empty database of whichever kind the tests are running on."""
    if SERVER:
        from tillkeeper.stores.postgres import PostgresDatabase

        return PostgresDatabase(fresh_url())
    from tillkeeper.stores.sqlite import SqliteDatabase

    return SqliteDatabase(file)


def cut_connections(desk):
    """What a restart of the server does, to this workspace's connections alone."""
    name = re.search(r"application_name=(\w+)", desk.settings.database)[1]
    sql = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = %s"
    assert on_server(sql, [name])
