"""The examples in a workspace's `examples/` folder."""

from pathlib import Path

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.examples import Example, parse_examples

MOST_EXAMPLES = 3000
TAUGHT = "taught.txt"


def example_files(folder: Path | None) -> list[Path]:
    """What `teach` wrote comes last, so that a correction has the last word."""
    if folder is None or not folder.is_dir():
        return []
    found = (path for path in folder.rglob("*.txt") if not path.name.startswith((".", "~")))
    return sorted(found, key=lambda path: (path.name == TAUGHT, path))


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text: save it again as UTF-8.") from None
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None


def read_examples(folder: Path | None) -> list[Example]:
    examples = [example for path in example_files(folder) for example in parse_examples(read_text(path), path)]
    check_count(len(examples), folder)
    return examples


def check_count(count: int, folder: Path | None) -> None:
    if count > MOST_EXAMPLES:
        raise InvalidInput(
            f"{folder} can hold {MOST_EXAMPLES:,} examples, not {count:,}: keep those that the desk misreads."
        )
