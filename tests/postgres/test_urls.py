import socket
import traceback

import pytest
from mishaps import edit

from tillkeeper import Desk
from tillkeeper.domain.errors import InvalidInput, StorageError, TillkeeperError
from tillkeeper.stores.postgres_url import without_password

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://sam:hunter2@db:5433/support", "postgresql://sam@db:5433/support"),
        ("postgres://sam:a?b#c:d%40e@db/x?sslmode=require", "postgres://sam@db/x?sslmode=require"),
        ("postgresql://db/x?password=hunter2&user=sam&sslpassword=y", "postgresql://db/x?user=sam"),
        ("postgresql://db/x?pass%77ord=hunter2", "postgresql://db/x"),
        ("postgresql:///x?host=/run/postgresql", "postgresql:///x?host=/run/postgresql"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown):
    assert without_password(url) == shown


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("postgresql://sam:{0}@127.0.0.1:{1}/x", StorageError),
        ("postgresql://sam:a@{0}@127.0.0.1:{1}/x", InvalidInput),
        ("postgresql://sam:{0}/a@127.0.0.1:{1}/x", InvalidInput),
        ("postgresql://sam:{0}%zz@127.0.0.1:{1}/x", InvalidInput),
        ("mysql://sam:{0}@127.0.0.1:{1}/x", InvalidInput),
        ("host=127.0.0.1 port={1} password={0}", InvalidInput),
    ],
)
def test_a_bad_url_is_refused_without_its_password_and_leaves_no_workspace(tmp_path, closed_port, url, kind):
    with pytest.raises(TillkeeperError) as refused:
        Desk.create(tmp_path / "desk", database=url.format(SECRET, closed_port))
    assert refused.type is kind
    assert SECRET not in "".join(traceback.format_exception(refused.value))
    assert not (tmp_path / "desk" / "tillkeeper.toml").exists()


def test_a_password_in_the_settings_is_refused(tmp_path, closed_port):
    Desk.create(tmp_path, database=None).close()
    edit(
        tmp_path / "tillkeeper.toml",
        "billing =",
        f'database = "postgres://a:{SECRET}@127.0.0.1:{closed_port}"\nbilling =',
    )
    with pytest.raises(InvalidInput, match="PGPASSWORD") as refused:
        Desk.open(tmp_path)
    assert SECRET not in "".join(traceback.format_exception(refused.value))
