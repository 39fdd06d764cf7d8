"""A handbook read by itself, with no desk open."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tillkeeper.domain.documents import Handbook
from tillkeeper.domain.errors import NotFound
from tillkeeper.settings import FILE
from tillkeeper.stores.policies.shelf import Shelf


def read_handbook(folder: Path) -> Handbook:
    """A policies folder, or that of a workspace. Nothing is written beside it."""
    folder = folder / "policies" if (folder / FILE).exists() else folder
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder: copy the workspace's policies folder, and edit the copy")
    with TemporaryDirectory() as cache:
        return Shelf(folder.resolve(), Path(cache)).current()
