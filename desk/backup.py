"""A copy of a workspace as it stood at one moment, made while the desk runs."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound, StorageError
from tillkeeper.settings import FILE
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.workspace import DATABASE, ENTRIES


def back_up(folder: Path, destination: Path, *, on_server: bool) -> Path:
    """It needs no sound policy and no billing key, and migrates nothing. The copy appears whole or not at all."""
    if on_server:
        raise InvalidInput(
            f"the data of {folder} is in PostgreSQL: back it up with `pg_dump --format=custom --file=FILE URL`, "
            "and copy the workspace folder beside it"
        )
    if not (folder / DATABASE).is_file():
        raise NotFound(f"{folder} has no {DATABASE}, so there is nothing to back up")
    target = destination.resolve()
    if any(target.is_relative_to((folder / name).resolve()) for name in ENTRIES):
        raise InvalidInput(f"{destination} is among the files to be copied: choose a folder outside the workspace")
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise Conflict(f"{destination} exists, and a backup never overwrites: choose a new or empty folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".backup-", dir=target if target.exists() else target.parent) as scratch:
            draft = Path(scratch, "workspace")
            _copy(folder, draft)
            _publish(draft, target)
    except OSError as error:
        raise StorageError(
            f"{destination}: {error.strerror or error}: free some space, or choose another folder"
        ) from error
    return target


def _copy(folder: Path, draft: Path) -> None:
    draft.mkdir(mode=0o700)
    tools = [file.name for file in folder.glob("*.py")]  # the settings may name one
    for name in (*ENTRIES, ".gitignore", *tools):
        if (folder / name).is_dir():
            shutil.copytree(folder / name, draft / name, symlinks=True)
        elif name != DATABASE and (folder / name).exists():
            shutil.copy2(folder / name, draft / name)
    (draft / DATABASE).touch(mode=0o600)
    with closing(SqliteDatabase(folder / DATABASE)) as db, db.connection() as source:
        try:
            with closing(sqlite3.connect(draft / DATABASE)) as copy:
                source.backup(copy)  # in one step, so that it reads one snapshot and no writer waits
        except sqlite3.Error as error:
            raise OSError(str(error)) from error


def _publish(draft: Path, target: Path) -> None:
    """A folder that is there already may be a mount point, so it is filled, with the settings file last."""
    if not target.exists():
        draft.rename(target)
        return
    for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == FILE):
        entry.rename(target / entry.name)
