import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("apps", "desk", "domain", "graphs", "models", "nodes", "stores", "tools")


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_code_knows_nothing_of_the_sample_company(folder):
    handbook = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "desk/sample/policies").rglob("*.md"))
    names = re.compile("|".join(["Ledgerly", "Starter", "ACM-", *re.findall(r"\{#(\w+-[\w-]+)\}", handbook)]))
    files = (ROOT / folder).rglob("*.py")
    assert [(file.name, found[0]) for file in files if (found := names.search(file.read_text(encoding="utf-8")))] == []
