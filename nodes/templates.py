"""The desk's wording: built-in templates, overridden by the workspace's `replies.toml`."""

import logging
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from tillkeeper.domain.errors import InvalidInput, did_you_mean

BUILT_IN = Path(__file__).with_name("replies.toml")
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Templates:
    def __init__(self, overrides: Path) -> None:
        self._path = overrides
        self._defaults: dict[str, str] = tomllib.loads(BUILT_IN.read_text(encoding="utf-8"))
        self._seen = self._version()
        self._texts = self._read()

    def refresh(self) -> None:
        """Pick up an edit. While the file is broken, the wording as it was stays in use."""
        if (version := self._version()) != self._seen:
            self._seen = version
            try:
                self._texts = self._read()
            except InvalidInput as error:
                logging.getLogger(__name__).warning("%s", error)

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def render(self, name: str, /, **values: object) -> str:
        return fill(self._texts[name], values)

    def join(self, phrases: Sequence[str], word: str = "and") -> str:
        if len(phrases) < 2:
            return "".join(phrases)
        comma = "," * any("," in phrase for phrase in phrases)
        return f"{', '.join(phrases[:-1])}{comma} {self._texts[word]} {phrases[-1]}"

    def _version(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size

    def _read(self) -> dict[str, str]:
        try:
            overrides = tomllib.loads(self._path.read_text(encoding="utf-8-sig")) if self._seen else {}
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InvalidInput(f"{self._path}: {error}: it must be TOML, saved as UTF-8") from None
        for name, text in overrides.items():
            if name not in self._defaults:
                raise InvalidInput(f'{self._path}: unknown reply "{name}"{did_you_mean(name, self._defaults)}')
            if not isinstance(text, str) or not (text.strip() or name.startswith("opening")):
                raise InvalidInput(f'{self._path}: "{name}" must be a text in quotes, and not an empty one')
            allowed = PLACEHOLDER.findall(self._defaults[name])
            if unknown := [found for found in PLACEHOLDER.findall(text) if found not in allowed]:
                offered = ", ".join(f"{{{each}}}" for each in allowed) or "no placeholder"
                raise InvalidInput(f'{self._path}: "{name}" cannot use {{{unknown[0]}}}: it has {offered}')
        return self._defaults | overrides


def fill(template: str, values: dict[str, object]) -> str:
    """One pass, so that a value which looks like a placeholder stays text."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)
