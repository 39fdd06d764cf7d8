"""Take a customer's words out of the taught examples, and out of the caches that were made from those."""

import re
from collections.abc import Iterable
from pathlib import Path

from tillkeeper.models import kept_vectors
from tillkeeper.models.cache import discard
from tillkeeper.models.letter import own_words
from tillkeeper.models.workspace_examples import TAUGHT, WorkspaceExamples

EXCERPT = 6  # words; a shorter example is theirs only if it is a whole message


def unteach(workspace: Path, messages: Iterable[str]) -> int:
    """Returns how many examples were removed."""
    folder = workspace / "examples"
    if not (folder / f".{TAUGHT}.lock").exists() and not (folder / TAUGHT).exists():
        return 0  # nothing was ever taught
    from filelock import FileLock

    whole = {_words(form) for text in messages for form in (text, " ".join(own_words(text)))}
    everything = "\n".join(f" {message} " for message in whole)

    def is_theirs(example: str) -> bool:
        words = _words(example)
        return words in whole or (words.count(" ") + 1 >= EXCERPT and f" {words} " in everything)

    removed = WorkspaceExamples(folder).remove(is_theirs)
    # Whatever was removed just now: an earlier attempt, or an edit by hand, may have left these behind.
    discard("lessons")
    discard(kept_vectors.KIND)
    for index in (workspace / ".cache").glob("examples-*.db"):
        with FileLock(index.with_suffix(".lock")):
            for ending in ("-wal", "-shm", ""):
                Path(f"{index}{ending}").unlink(missing_ok=True)
    return removed


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
