"""Move an embedded workspace to PostgreSQL. At no moment can both databases pay, and a move cut short resumes."""

import json
import re
from contextlib import closing
from os import PathLike
from pathlib import Path
from shutil import copymode
from typing import cast

from tqdm import tqdm  # type: ignore[import-untyped]

from tillkeeper.databases import open_checkpoints, open_postgres
from tillkeeper.domain.errors import Conflict, NotFound
from tillkeeper.settings import FILE, read_settings
from tillkeeper.stores.postgres_url import without_password
from tillkeeper.stores.schema import migrate
from tillkeeper.stores.seal import put_seal, seal_of
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.workspace import DATABASE


def move_to_postgres(path: str | PathLike[str], url: str) -> dict[str, int]:
    """Returns how many rows each table had: nothing if an earlier move had copied them already."""
    folder, destination = Path(path), without_password(url)
    read_settings(folder)
    file = folder / DATABASE
    if not file.exists() or not file.stat().st_size:
        raise NotFound(f"{folder} has no embedded database to move: set database in its {FILE}, if it is not set")
    with closing(SqliteDatabase(file)) as old:
        counts = _copy(old, url, destination)
    _set_database(folder / FILE, destination)
    return counts


def _copy(old: SqliteDatabase, url: str, destination: str) -> dict[str, int]:
    with closing(open_postgres(url)) as opened:
        from tillkeeper.stores.postgres import PostgresDatabase
        from tillkeeper.stores.postgres_copy import copy_checkpoints, copy_tables

        new = cast(PostgresDatabase, opened)
        migrate(old)
        migrate(new)
        saver = open_checkpoints(new)
        # The seal commits first, and the copy a moment later. A failure before that undoes both.
        with new.transaction(lock="move", durable=True), old.transaction(durable=True):
            seal = seal_of(old) or put_seal(old, destination)
            if new.one("SELECT 1 FROM moved_in WHERE id = ?", [seal.id]):
                return {}
            if seal.destination != destination:
                raise Conflict(f"{old.path} was moved to {seal.destination}: a second copy could pay a refund twice")
            counts = copy_tables(old, new)
            tickets = tqdm(copy_checkpoints(old, saver), unit=" tickets", delay=1, leave=False, disable=None)
            counts["checkpointed tickets"] = sum(1 for _ in tickets)
            new.insert("moved_in", {"id": seal.id})
        return counts


def _set_database(settings: Path, url: str) -> None:
    rest = re.sub(r"(?m)^[ \t]*database[ \t]*=.*\n?", "", settings.read_text(encoding="utf-8-sig"))
    draft = settings.with_suffix(".tmp")
    draft.write_text(f"database = {json.dumps(url, ensure_ascii=False)}\n{rest}", encoding="utf-8")
    copymode(settings, draft)
    draft.replace(settings)
