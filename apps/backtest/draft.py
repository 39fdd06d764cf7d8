"""Reads a draft of the policies folder."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from tillkeeper.domain.checks.versions import DAY
from tillkeeper.domain.documents import Handbook
from tillkeeper.domain.errors import NotFound
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.settings import FILE
from tillkeeper.stores.policies.shelf import Shelf


def read_handbook(folder: Path) -> Handbook:
    """A policies folder, or that of a workspace. Nothing is written beside it."""
    folder = folder / "policies" if (folder / FILE).exists() else folder
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder: copy the workspace's policies folder, and edit the copy")
    with TemporaryDirectory() as cache:
        return Shelf(folder.resolve(), Path(cache)).current()


def coming_start(handbook: Handbook, present: Rulebook, today: date) -> date | None:
    """The day on which the draft's last dated change begins, unless that is past: no decision falls under it yet."""
    digests = {document.digest for document in present.handbook.documents}
    ends = {(document.name, document.effective_to) for document in present.handbook.documents}
    edited = [document for document in handbook.documents if document.rules and document.digest not in digests]
    starts = [d.effective_from for d in edited if d.effective_from and d.effective_from >= today]
    closed = [d.effective_to for d in edited if d.effective_to and (d.name, d.effective_to) not in ends]
    return max(starts or [end + DAY for end in closed if today <= end < date.max], default=None)


def as_it_stands(handbook: Handbook, on: date) -> Handbook:
    """The documents in force on that day, as if they always had been."""
    kept = [replace(d, effective_from=None, effective_to=None) for d in handbook.documents if d.in_force(on)]
    return replace(handbook, documents=kept)
