"""The handbook as it stands in the `policies/` folder, read again only where it has changed."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import uuid4

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from tillkeeper.domain.documents import Document, Handbook
from tillkeeper.domain.errors import PolicyError
from tillkeeper.stores.policies.folder import TOO_RECENT, Stamp, list_folder, settled_stamp, stamp
from tillkeeper.stores.policies.reading import Unreadable, read_document

SAVED_AS = "documents-7.json"  # renumber when the same file would be read differently
FEW_FILES = 24
SWEEP_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class _Reading:
    stamps: dict[str, Stamp]  # of the document and its rules file
    document: Document | None = None
    problem: str = ""
    unreadable: str = ""

    @property
    def decides(self) -> bool:
        """Whether an edit to it can change a decision."""
        return bool(self.problem or (self.document and (self.document.rules or self.document.facts)))


@cache
def _saved_form() -> TypeAdapter[dict[str, _Reading]]:
    return TypeAdapter(dict[str, _Reading])


class Shelf:
    """Every call checks the folders and the files that hold rules. The rest, when many, wait up to two seconds."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = Path(folder).absolute()
        self._saved = Path(cache).absolute() / SAVED_AS
        self._lock = threading.Lock()
        self._handbook: Handbook | None = None
        self._readings: dict[str, _Reading] = {}
        self._deciding: list[tuple[str, Stamp]] = []
        self._others: list[tuple[str, Stamp]] = []
        self._stamps_of: dict[str, list[tuple[str, Stamp]]] = {}  # by document, in all its versions
        self._swept = 0.0

    def current(self, *, thorough: bool = False) -> Handbook:
        """The same object until something changes. `thorough` checks every file now."""
        with self._lock:
            if self._handbook is None or self._changed(thorough):
                self._handbook = self._read()
            return self._handbook

    def has_edited(self, documents: Iterable[str]) -> bool:
        """Whether a file of these documents is no longer as it was read."""
        with self._lock:
            return any(stamp(path) != known for name in documents for path, known in self._stamps_of.get(name, ()))

    def _changed(self, thorough: bool) -> bool:
        now = time.monotonic()
        due = self._deciding
        if thorough or len(self._others) <= FEW_FILES or now - self._swept > SWEEP_SECONDS:
            due, self._swept = self._deciding + self._others, now
        return any(stamp(path) != known for path, known in due)

    def _read(self) -> Handbook:
        started = time.monotonic()
        listing = list_folder(str(self.folder))
        before = self._readings if self._handbook else self._load()
        readings = {}
        for name, rules_name in listing.documents().items():
            stamps = {file: listing.files[file] for file in (name, rules_name) if file}
            known = before.get(name)
            unchanged = known and known.stamps == stamps and TOO_RECENT not in stamps.values()
            readings[name] = known if known and unchanged else self._read_one(name, rules_name, known)
        if readings != before:
            self._save(readings)
        self._readings = readings

        self._deciding = [(f"{self.folder}/{name}", known) for name, known in listing.folders.items()]
        self._others, self._stamps_of, self._swept = [], {}, started
        for reading in readings.values():
            files = [(f"{self.folder}/{name}", known) for name, known in reading.stamps.items()]
            urgent = reading.decides or len(files) > 1 or TOO_RECENT in reading.stamps.values()
            (self._deciding if urgent else self._others).extend(files)
            if reading.document:
                self._stamps_of.setdefault(reading.document.name, []).extend(files)

        closed = [
            f"{self.folder.name}/{name}:1: this folder cannot be read ({cause}); restore it or its permissions"
            for name, cause in listing.closed.items()
        ]
        found = (
            [reading.document for reading in readings.values() if reading.document],
            closed + [reading.problem for reading in readings.values() if reading.problem],
            [reading.unreadable for reading in readings.values() if reading.unreadable],
        )
        last = self._handbook
        return last if last and found == (last.documents, last.problems, last.unreadable) else Handbook(*found)

    def _read_one(self, name: str, rules_name: str | None, before: _Reading | None) -> _Reading:
        stamps = {file: settled_stamp(f"{self.folder}/{file}") for file in (name, rules_name) if file}
        try:
            return _Reading(stamps, read_document(self.folder, name, rules_name))
        except PolicyError as error:
            return _Reading(stamps, problem=str(error))
        except Unreadable as error:
            if rules_name or (before and before.decides):  # perhaps caught half saved: its rules must not just vanish
                return _Reading(stamps, problem=str(error).replace(f"{name}: ", f"{name}:1: ", 1))
            return _Reading(stamps, unreadable=str(error))

    def _load(self) -> dict[str, _Reading]:
        try:
            saved = _saved_form().validate_json(self._saved.read_bytes())
        except (OSError, ValueError):
            return {}
        # A file that failed is tried again, since the cause may have been this process's and not the file's.
        return {name: reading for name, reading in saved.items() if reading.document}

    def _save(self, readings: dict[str, _Reading]) -> None:
        draft = self._saved.with_suffix(f".{uuid4().hex}.tmp")
        with suppress(OSError, ValueError, PydanticSerializationError):  # it only saves time
            self._saved.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(_saved_form().dump_json(readings))
                os.replace(draft, self._saved)
            finally:
                draft.unlink(missing_ok=True)
