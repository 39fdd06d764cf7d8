"""Teaching a desk from files and from its own tickets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tillkeeper.domain.errors import InvalidInput, NotFound, did_you_mean
from tillkeeper.domain.examples import Example, parse_heading
from tillkeeper.domain.messages import clean_message
from tillkeeper.models import teaching
from tillkeeper.models.workspace_examples import check_count, read_examples
from tillkeeper.stores.policies.ranking import UNANSWERED
from tillkeeper.stores.table_files import read_tables
from tillkeeper.stores.tables import fold

if TYPE_CHECKING:
    from tillkeeper import Desk

_MESSAGE_COLUMNS = ("message", "text", "body")
_LABEL_COLUMNS = ("label", "intent", "labels")


def teach(desk: "Desk", examples: Sequence[Example], save: bool = True) -> teaching.Report:
    """Adds the examples to the workspace, where every running desk finds them at its next message."""
    sections = {section.id for document in desk.policy.shelf.current().documents for section in document.sections}
    for example in examples:
        if example.section and example.section not in sections and example.section.casefold() != UNANSWERED:
            hint = did_you_mean(example.section, sections)
            raise InvalidInput(f'No document in policies/ has a section "{example.section}"{hint}: nothing was taught.')
    plans = [row["name"] for row in desk.db.query("SELECT DISTINCT name FROM plans")]
    masked = [replace(example, text=clean_message(example.text)) for example in examples]
    return teaching.teach(desk.parts.classifier, masked, plans, save)


def labelled(text: str, label: str, where: str) -> Example:
    if not text.strip() or not label.strip():
        raise InvalidInput(f"{where}: the {'label' if text.strip() else 'message'} is blank: fill it in.")
    return Example(text.strip(), *parse_heading(label, where))


def customer_message(desk: "Desk", ticket_id: str, turn: int = 1) -> str:
    desk.tickets.get(ticket_id)
    said = [message.text for message in desk.tickets.messages(ticket_id) if message.role == "customer"]
    if not 1 <= turn <= len(said):
        raise NotFound(f'The customer wrote {len(said)} time(s) on ticket "{ticket_id}": there is no turn {turn}.')
    return said[turn - 1]


def read_labelled(path: Path, encoding: str = "utf-8") -> list[Example]:
    """An examples file (.txt), or a table with a column of messages, one of labels and perhaps one of sections."""
    if path.suffix.lower() == ".txt":
        return read_examples(path)
    examples = []
    tables = read_tables(path, [*_MESSAGE_COLUMNS, *_LABEL_COLUMNS], encoding=encoding)
    for table in tables:
        columns = {fold(column): column for column in table.columns}
        message = next((columns[name] for name in _MESSAGE_COLUMNS if name in columns), None)
        label = next((columns[name] for name in _LABEL_COLUMNS if name in columns), None)
        if message is None or label is None:
            found = ", ".join(table.columns)
            raise InvalidInput(f'{table.label} needs the columns "message" and "label"; it has {found}.')
        for number, row in table.rows():
            section = row.get(columns.get("section", ""), "")
            heading = f"{row.get(label) or 'question'}: {section}" if section else row.get(label, "")
            examples.append(labelled(row.get(message, ""), heading, f"{table.label}, row {number}"))
            check_count(len(examples))
    if not examples:
        raise InvalidInput(f'{path} has no messages: it needs a header "message,label" and a row for each.')
    return examples
