"""docs/rules.md says what the code does."""

import re
from pathlib import Path

from handbooks import rulebook

from tillkeeper.domain.checks.handbook import check
from tillkeeper.domain.expressions import FUNCTIONS
from tillkeeper.domain.facts import FACTS, TYPES
from tillkeeper.domain.requests import KINDS
from tillkeeper.domain.rule_syntax import KEYS
from tillkeeper.domain.rules import MODES, PARAMETERS, TOPICS

PAGE = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")


def names(cell):
    return re.findall(r"`([\w.]+)", cell)


def table(heading):
    """Each name in the first column, with the rest of its row."""
    rows = re.search(rf"(?ms)^\| {heading} \|.*?\n\n", PAGE)[0].strip().splitlines()[2:]
    return {name: cells[1:] for row in rows if (cells := row.split("|")[1:]) for name in names(cells[0])}


def test_every_fact_is_listed_with_its_type():
    assert {name: cells[0].strip() for name, cells in table("fact").items()} == FACTS
    assert set(TYPES) <= set(names(PAGE.partition("### Facts of your own")[2]))


def test_every_key_is_listed_with_the_rules_that_take_it():
    groups = {"": [], "any": list(KEYS), "the first four": list(KEYS)[:4]}
    listed = {key: groups.get(cells[0].strip(), cells[0].strip().split(", ")) for key, cells in table("key").items()}
    every = {*KEYS, *(key for keys in KEYS.values() for key in keys)}
    assert listed == {key: [kind for kind, keys in KEYS.items() if key in keys] for key in every}
    assert tuple(names(table("key")["about"][1])) == TOPICS
    assert set(MODES) <= set(names(table("key")["mode"][1]))


def test_every_request_action_and_function_is_listed():
    assert set(table("request")) == set(KINDS)
    assert {name: tuple(names(cells[0])) for name, cells in table("action").items()} == PARAMETERS
    assert set(table("function")) == set(FUNCTIONS)


def test_the_example_passes_the_check(tmp_path):
    book = rulebook(tmp_path, example=re.search(r"(?s)````markdown\n(.*?)````", PAGE)[1])
    assert (len(book.rules), check(book)) == (3, [])
