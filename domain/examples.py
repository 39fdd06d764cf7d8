"""The format of labelled messages: a heading `## label`, then one message a line."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import get_args

from tillkeeper.domain.errors import InvalidInput, did_you_mean
from tillkeeper.domain.understanding import Consent, Intent

FILLER = "filler"  # a sentence of a longer message that asks for nothing
INTENT_LABELS: tuple[str, ...] = (*get_args(Intent), FILLER)
CONSENT_LABELS: tuple[str, ...] = get_args(Consent)


@dataclass(frozen=True)
class Example:
    text: str
    labels: tuple[str, ...]
    section: str | None = None  # with the label "question": the id of the section that answers it

    @property
    def heading(self) -> str:
        return " + ".join(
            f"{label}: {self.section}" if label == "question" and self.section else label for label in self.labels
        )


def parse_examples(text: str, path: PurePath | str) -> list[Example]:
    """`path` is only named in errors."""
    examples = []
    heading = None
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        line = line.strip()
        if line.startswith("##"):
            heading = parse_heading(line.lstrip("#"), f"{path}:{number}")
        elif line and line != "#" and not line.startswith("# "):
            if heading is None:
                raise InvalidInput(f'{path}:{number}: a message needs a heading above it, such as "## refund_request".')
            examples.append(Example(line.replace("\\n", "\n"), *heading))
    return examples


def parse_heading(heading: str, where: str) -> tuple[tuple[str, ...], str | None]:
    """The labels and the section in `label`, `label + label` or `question: section-id`."""
    known = INTENT_LABELS + CONSENT_LABELS
    labels = []
    section = None
    for part in heading.split("+"):
        written, _, answer = part.partition(":")
        label = "_".join(written.lower().replace("-", " ").split())
        if label not in known:
            hint = did_you_mean(label, known) or f" (the labels are {', '.join(known)})"
            raise InvalidInput(f'{where}: unknown label "{written.strip()}"{hint}.')
        if answer.strip() and label != "question":
            raise InvalidInput(f'{where}: only "question" can name a section; remove ":{answer.rstrip()}".')
        labels.append(label)
        section = answer.strip() or section
    if len(labels) > 1 and set(labels) & set(CONSENT_LABELS):
        raise InvalidInput(f'{where}: "yes", "no" and "hedge" stand alone; give one label.')
    return tuple(dict.fromkeys(labels)), section


def write_examples(examples: list[Example]) -> str:
    """The text that `parse_examples` reads back."""
    lines = []
    heading = None
    for example in examples:
        if example.heading != heading:
            heading = example.heading
            lines.append(f"## {heading}")
        line = "\\n".join(example.text.strip().splitlines())
        lines.append(line.lstrip("# ") if line.startswith(("##", "# ")) else line)
    return "".join(f"{line}\n" for line in lines)
