"""With TILLKEEPER_TEST_DATABASE set to a server's URL, each workspace that a test creates gets a schema there."""

import os
from uuid import uuid4

import pytest

SERVER = os.environ.get("TILLKEEPER_TEST_DATABASE")
sqlite_only = pytest.mark.skipif(bool(SERVER), reason="it is about the embedded file")
needs_postgres = pytest.mark.skipif(not SERVER, reason="TILLKEEPER_TEST_DATABASE is not set")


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
