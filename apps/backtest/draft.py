"""Reads a draft of the policies folder."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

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
    """The day on which the draft's last new version starts, unless that is past: no decision falls under it yet."""
    known = {document.digest for document in present.handbook.documents}
    starts = [d.effective_from for d in handbook.documents if d.rules and d.effective_from and d.digest not in known]
    return max((start for start in starts if start >= today), default=None)


def as_it_stands(handbook: Handbook, on: date) -> Handbook:
    """The documents in force on that day, as if they always had been."""
    kept = [replace(d, effective_from=None, effective_to=None) for d in handbook.documents if d.in_force(on)]
    return replace(handbook, documents=kept)
