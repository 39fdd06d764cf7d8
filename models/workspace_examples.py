"""The examples in a workspace's `examples/` folder."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.examples import Example, parse_examples, write_examples

MOST_EXAMPLES = 3000
TAUGHT = "taught.txt"


class Snapshot:
    """The examples at one moment. It is compared by identity, so that it can key a cache cheaply."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = list(examples)
        self._text = "\n".join(example.text for example in examples).casefold()

    def naming(self, plan_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted({name for name in plan_names if name.casefold() in self._text}))


class WorkspaceExamples:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder and Path(folder).absolute()
        self.snapshot = Snapshot([])
        self._stamp: list[tuple[str, int, int]] = []
        self._lock = threading.Lock()

    def current(self) -> Snapshot:
        """A broken file must not stop tickets, so the examples stay as they last were and a warning is logged."""
        with self._lock:
            if (stamp := self._files()) != self._stamp:
                self._stamp = stamp
                try:
                    self.snapshot = Snapshot(self.read())
                except InvalidInput as error:
                    logging.getLogger("tillkeeper").warning("%s The change to the examples is not in use.", error)
            return self.snapshot

    def read(self) -> list[Example]:
        examples = [example for path, *_ in self._files() for example in read_examples(Path(path))]
        check_count(len(examples))
        return examples

    def add(self, examples: Sequence[Example]) -> Path:
        """Appends to the file of taught examples, all or nothing."""
        return self._rewrite(lambda before: f"{before}\n{write_examples(list(examples))}")

    def remove(self, unwanted: Callable[[str], bool]) -> int:
        """Drops the taught examples whose text is unwanted, and returns how many. Every other line stays as it is."""
        dropped: list[str] = []

        def without(before: str) -> str:
            lines = before.splitlines()
            messages = (line for line in lines if line.strip() and not line.strip().startswith(("##", "# ")))
            dropped.extend(line for line in messages if unwanted(line.replace("\\n", "\n")))
            return "".join(f"{line}\n" for line in lines if line not in dropped)

        self._rewrite(without)
        return len(dropped)

    def _rewrite(self, change: Callable[[str], str]) -> Path:
        from filelock import FileLock

        if self.folder is None:
            raise InvalidInput("This classifier has no folder of examples to add to: give it one.")
        path, draft = self.folder / TAUGHT, self.folder / f".{TAUGHT}.part"
        try:
            self.folder.mkdir(exist_ok=True)
            with FileLock(self.folder / f".{TAUGHT}.lock"):
                before = _text(path).rstrip("\n") if path.exists() else "# Added by tillkeeper teach."
                draft.write_text(change(before), "utf-8")
                draft.replace(path)
        except OSError as error:
            raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from None
        return path

    def _files(self) -> list[tuple[str, int, int]]:
        """What `teach` wrote comes last, so that a correction has the last word."""
        try:
            with os.scandir(self.folder or "") as entries:
                found = [e for e in entries if e.name.lower().endswith(".txt") and e.name[0] not in ".~"]
            found.sort(key=lambda entry: (entry.name == TAUGHT, entry.name))
            return [(entry.path, entry.stat().st_mtime_ns, entry.stat().st_size) for entry in found]
        except (FileNotFoundError, NotADirectoryError):
            return []


def read_examples(path: Path) -> list[Example]:
    return parse_examples(_text(path), path)


def check_count(count: int) -> None:
    if count > MOST_EXAMPLES:
        raise InvalidInput(
            f"A workspace holds up to {MOST_EXAMPLES:,} examples, not {count:,}: keep those that the desk misreads."
        )


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
