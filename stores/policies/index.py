"""The derived index: every piece's words in FTS5 and its vector in FAISS. It can always be rebuilt."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import faiss
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from sqlite_utils import Database

from tillkeeper.domain.errors import StorageError
from tillkeeper.domain.understanding import Encoder

FORMAT = 3  # renumber when the same document would give other entries
BATCH = 256

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sources (key TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, section INTEGER, piece INTEGER, digest BLOB, vector BLOB
);
CREATE INDEX IF NOT EXISTS entries_by_source ON entries (source);
CREATE INDEX IF NOT EXISTS entries_by_digest ON entries (digest);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
"""


@dataclass(frozen=True, slots=True)
class Entry:
    section: int
    piece: int
    text: str


Sources = Mapping[str, Callable[[], Sequence[Entry]]]  # by a hash of the content; called only when that is new


class Index:
    """Not for several threads at once. Rows are numbered from 0; `places` has each one's source, section and piece."""

    def __init__(self, cache: Path, name: str, encoder: Encoder) -> None:
        self._encoder = encoder
        self._file = cache / f"{name}-{FORMAT}-{sha256(encoder.name.encode()).hexdigest()[:12]}.db"
        self._database: Database | None = None
        self._version = -1
        self._ids: NDArray[np.int64] = np.empty(0, np.int64)
        self._vectors: faiss.Index | None = None
        self.places: NDArray[np.int32] = np.empty((0, 3), np.int32)

    @property
    def _db(self) -> Database:
        if self._database is None:
            self._database = Database(sqlite3.connect(self._file, timeout=30, check_same_thread=False))
            self._database.executescript(_TABLES)
        return self._database

    def changed_elsewhere(self) -> bool:
        return self._database is None or self._version != self._data_version()

    def update(self, sources: Sources) -> None:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._file.with_suffix(".lock")):
                try:
                    self._update(sources)
                except sqlite3.DatabaseError:
                    self.discard()
                    self._update(sources)
        except (OSError, sqlite3.Error) as error:
            self.close()
            raise StorageError(
                f"The search index in {self._file.parent} could not be written ({error}). Free some space or make"
                " that folder writable."
            ) from error

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def discard(self) -> None:
        self.close()
        for ending in ("", "-wal", "-shm"):
            Path(f"{self._file}{ending}").unlink(missing_ok=True)

    def nearest(self, vector: NDArray[np.float32], allowed: NDArray[np.bool_], k: int) -> list[int]:
        if self._vectors is None:
            return []
        bits = np.packbits(allowed, bitorder="little")
        options = faiss.SearchParameters()
        options.sel = selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
        _, rows = self._vectors.search(vector[None], k, params=options)
        del selector
        return [int(row) for row in rows[0] if row >= 0]

    def holding(self, word: str) -> NDArray[np.bool_]:
        """For each row, whether it holds the word in some form."""
        phrase = '"' + word.replace('"', '""') + '"'
        found = self._db.execute("SELECT group_concat(rowid) FROM words WHERE words MATCH ?", [phrase]).fetchone()[0]
        return np.isin(self._ids, np.fromstring(found or "", np.int64, sep=","))

    def text(self, row: int) -> str:
        found = self._db.execute("SELECT text FROM words WHERE rowid = ?", [int(self._ids[row])]).fetchone()
        return str(found[0]) if found else ""

    def vectors(self, rows: Sequence[int]) -> NDArray[np.float32]:
        assert self._vectors is not None
        return np.asarray(self._vectors.reconstruct_batch(np.array(rows, np.int64)), np.float32)

    def _data_version(self) -> int:
        return int(self._db.execute("PRAGMA data_version").fetchone()[0])

    def _update(self, sources: Sources) -> None:
        stored = {key for (key,) in self._db.execute("SELECT key FROM sources")}
        for batch in _batches({key: entries for key, entries in sources.items() if key not in stored}):
            self._add(batch)
        with self._db.atomic():  # last, so that an edited document reuses the vectors of its unchanged pieces
            for key in stored - sources.keys():
                self._db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM entries WHERE source = ?)", [key])
                self._db.execute("DELETE FROM entries WHERE source = ?", [key])
                self._db.execute("DELETE FROM sources WHERE key = ?", [key])
        self._load({key: number for number, key in enumerate(sources)})

    def _add(self, batch: Mapping[str, Sequence[Entry]]) -> None:
        digests = {entry.text: sha256(entry.text.encode()).digest()[:16] for each in batch.values() for entry in each}
        vectors = {
            text: found[0]
            for text, digest in digests.items()
            if (found := self._db.execute("SELECT vector FROM entries WHERE digest = ?", [digest]).fetchone())
        }
        if new := [text for text in digests if text not in vectors]:
            vectors.update(zip(new, map(bytes, self._encoder.encode(new).astype(np.float16)), strict=True))
        with self._db.atomic():
            for key, entries in batch.items():
                self._db.execute("INSERT INTO sources VALUES (?)", [key])
                for entry in entries:
                    values = [key, entry.section, entry.piece, digests[entry.text], vectors[entry.text]]
                    added = self._db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", values)
                    self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", [added.lastrowid, entry.text])

    def _load(self, numbers: Mapping[str, int]) -> None:
        self._vectors = None
        ids, places = [], []
        found = self._db.execute("SELECT id, source, section, piece, vector FROM entries ORDER BY id")
        while rows := found.fetchmany(4096):
            ids += [row[0] for row in rows]
            places += [(numbers[row[1]], row[2], row[3]) for row in rows]
            halves = np.frombuffer(b"".join(row[4] for row in rows), np.uint8).reshape(len(rows), -1)
            if self._vectors is None:
                self._vectors = faiss.IndexScalarQuantizer(
                    halves.shape[1] // 2, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
                )
            self._vectors.add_sa_codes(halves)
        self._ids, self.places = np.array(ids, np.int64), np.array(places, np.int32).reshape(-1, 3)
        self._version = self._data_version()


def _batches(sources: Sources) -> Iterator[dict[str, Sequence[Entry]]]:
    if not sources:
        return
    from tqdm import tqdm  # type: ignore[import-untyped]

    batch: dict[str, Sequence[Entry]] = {}
    size = 0
    for key in tqdm(sources, desc="Indexing policies", unit=" documents", delay=1, leave=False, disable=None):
        batch[key] = sources[key]()
        size += len(batch[key])
        if size >= BATCH:
            yield batch
            batch, size = {}, 0
    yield batch
