"""A new workspace's files."""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tillkeeper.domain.errors import Conflict, InvalidInput
from tillkeeper.nodes.templates import BUILT_IN
from tillkeeper.settings import FILE

SAMPLE = Path(__file__).with_name("sample")
DATABASE = "tillkeeper.db"
FOLDERS = ("policies", "examples", "scenarios")
ENTRIES = (FILE, DATABASE, *FOLDERS, "replies.toml")
PRIVATE = f"{DATABASE}*\n.cache/\n.locks/\n"


def lay_out(folder: Path, settings: Mapping[str, str], *, blank: bool, tables: str = "") -> None:
    if taken := [name for name in ENTRIES if (folder / name).exists()]:
        raise Conflict(f"{folder} already has {taken[0]}: open it with Desk.open, or choose another folder")
    try:
        (folder / "policies").mkdir(parents=True)  # fails for the slower of two that race
    except OSError as error:
        raise InvalidInput(f"cannot make a workspace at {folder}: {error.strerror}") from None
    for name in FOLDERS:
        (folder / name).mkdir(exist_ok=True)
        if not blank:
            shutil.copytree(SAMPLE / name, folder / name, dirs_exist_ok=True, copy_function=shutil.copyfile)
    wording = re.sub(r"(?m)^(?=\w)", "# ", BUILT_IN.read_text(encoding="utf-8").partition("\n")[2])
    header = (
        '# What the desk says. To change a reply, remove its "#" and edit it, with any of the same {placeholders}.\n'
    )
    (folder / "replies.toml").write_text(header + wording, encoding="utf-8")
    chosen = "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
    (folder / FILE).write_text(chosen + (SAMPLE / FILE).read_text(encoding="utf-8") + tables, encoding="utf-8")
    with suppress(FileExistsError), (folder / ".gitignore").open("x", encoding="utf-8") as ignored:
        ignored.write(PRIVATE)
    (folder / DATABASE).touch(mode=0o600)


def remove(folder: Path) -> None:
    """Take back a workspace that could not be opened, so that it can be created again."""
    for name in FOLDERS:
        shutil.rmtree(folder / name)
    for path in (folder / FILE, folder / "replies.toml", *folder.glob(f"{DATABASE}*")):
        path.unlink()
    if (folder / ".gitignore").read_bytes().split() == PRIVATE.encode().split():
        (folder / ".gitignore").unlink()
