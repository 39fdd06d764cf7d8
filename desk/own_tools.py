"""The user's own tools, from the Python file that the `tools` setting names."""

import runpy
from pathlib import Path

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.settings import FILE, Settings
from tillkeeper.tools.definitions import Tool


def own_tools(folder: Path, settings: Settings) -> list[Tool]:
    if settings.tools is None:
        return []
    path = folder / settings.tools
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:
        raise InvalidInput(f'{folder / FILE}: tools: "{path}" cannot be run: {error!r}') from error
    if tools := {value.name: value for value in defined.values() if isinstance(value, Tool)}:
        return list(tools.values())
    raise InvalidInput(f"{path} has no function decorated with @read_tool or @write_tool")
