import pytest
from policy_files import write

from tillkeeper.stores.policies.shelf import Shelf


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "policies").mkdir()
    return tmp_path / "policies"


@pytest.fixture
def shelf(folder, tmp_path):
    return Shelf(folder, tmp_path / "cache")


@pytest.fixture
def read(folder, shelf):
    def read(files):
        write(folder, files)
        return shelf.current()

    return read
