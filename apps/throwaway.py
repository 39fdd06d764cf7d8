"""A copy of a desk that can change nothing real: its own database, no webhook, and no working write tools."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tillkeeper.desk import Desk
from tillkeeper.domain.billing import Billing
from tillkeeper.settings import ControlSettings, Settings

LINKED = ("policies", "examples", "replies.toml")  # only read, and an edit can be tried at once
KEPT_SETTINGS = ("encoder", "embeddings", "chat_model", "investigation")  # any other might reach something real


@contextmanager
def throwaway_desk(
    real: Desk, billing: str | Billing, controls: ControlSettings | None = None, **options: Any
) -> Iterator[Desk]:
    """`options` are those of `Desk`. The clock, the chat model and the controls are the real desk's unless given."""
    kept = {name: getattr(real.settings, name) for name in KEPT_SETTINGS}
    settings = Settings(billing="sandbox").model_copy(update=kept | {"controls": controls or real.settings.controls})
    options = {"clock": real.clock, "chat_model": real.chat_model} | options
    options |= {"settings": settings, "billing": billing, "database": None, "tools": real.parts.tools.harmless()}
    with TemporaryDirectory(prefix="tillkeeper-") as folder:
        _furnish(Path(folder), real.path)
        with Desk(folder, **options) as copy:
            yield copy


def _furnish(folder: Path, workspace: Path) -> None:
    for name in LINKED:
        if (workspace / name).exists():
            (folder / name).symlink_to(workspace / name, target_is_directory=(workspace / name).is_dir())
    with suppress(OSError):  # it only saves embedding the handbook again
        shutil.copytree(workspace / ".cache", folder / ".cache")
