import re
from pathlib import Path

import click
import pytest

from tillkeeper.apps.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def commands():
    for name, command in main.commands.items():
        yield f"tillkeeper {name}"
        yield from (f"{name} {inner}" for inner in (command.commands if isinstance(command, click.Group) else ()))


@pytest.mark.parametrize("command", list(commands()))
def test_every_command_is_documented(command):
    assert command in re.sub(r"--desk \S+ ", "", MANUAL)


@pytest.mark.parametrize("page", ["README.md", "docs/tickets.md"])
def test_the_documented_python_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {"__name__": "example"})
    assert (tmp_path / "acme" / "tillkeeper.db").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")] == []
