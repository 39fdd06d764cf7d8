from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from policy_files import RULE

from tillkeeper.domain.errors import PolicyError
from tillkeeper.stores.policies.front_matter import split_front_matter
from tillkeeper.stores.policies.pieces import excerpt, pieces_of
from tillkeeper.stores.policies.sections import split_sections

FRONT = """---
title: Refunds
version: 1.10
effective_from: 2030-01-01
effective_to: "2030-12-31"
tiers: gold, silver
regions: [NO, SE]
audience: Staff
facts: {subscription.last_used: date}
description: a setting of the help centre's own
---
"""


def test_front_matter_is_read_as_written_without_yamls_guesses(read):
    (document,) = read({"refunds.md": f"{FRONT}Text."}).documents
    assert (document.name, document.title, document.version) == ("refunds", "Refunds", "1.10")
    assert (document.effective_from, document.effective_to) == (date(2030, 1, 1), date(2030, 12, 31))
    assert (document.tiers, document.regions, document.staff_only) == (["gold", "silver"], ["NO", "SE"], True)
    assert document.facts == {"subscription.last_used": "date"}


def test_a_document_without_a_version_gets_one_that_follows_its_content(read):
    first = read({"a.md": "One."}).documents[0].version
    assert len(first) == 8
    assert read({"a.md": "Two."}).documents[0].version != first


def test_a_section_has_its_own_id_or_a_slug_that_is_unique(read):
    text = "Above.\n\n# Café & tea\n\nA.\n\n## Fees {#costs}\n\nB.\n\n## Costs\n\nC.\n\nCosts\n-----\nD."
    sections = read({"my-page.md": text}).documents[0].sections
    assert [section.id for section in sections] == ["my-page", "café-tea", "costs", "costs-2", "costs-3"]
    assert (sections[2].title, sections[2].parents, sections[2].line) == ("Fees", ["Café & tea"], 7)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_rule_keeps_its_section_and_line_and_leaves_the_prose(read, ending):
    text = f"\ufeff---\ntitle: A\n---\n<!-- one\ntwo -->\n## Refunds\nBefore.\n{RULE}After.\n".replace("\n", ending)
    (document,) = read({"a.md": text}).documents
    (rule,) = document.rules
    assert (rule.section, rule.line, rule.source) == (
        "refunds",
        9,
        "request: refund_request\nwhen: charge.age_days <= 14\n",
    )
    assert document.sections[0].text == "Before.\n\nAfter."


def test_a_rule_inside_a_list_is_a_rule(read):
    (document,) = read({"a.md": "- Monthly\n\n  ```Rule\n  request: x\n  when: y\n  ```\n- Yearly"}).documents
    assert document.rules[0].source == "request: x\nwhen: y\n"
    assert document.sections[0].text == "- Monthly\n- Yearly"


def test_a_commented_out_rule_is_neither_obeyed_nor_shown(read):
    (document,) = read({"a.md": f"Shown. <!-- secret -->\n\n<!--\n## Old\n{RULE}-->\n"}).documents
    assert (document.rules, [section.text for section in document.sections]) == ([], ["Shown."])


def test_ordinary_code_and_prose_are_not_mistaken_for_rules_or_settings(read):
    text = "We sell in these\nregions: north and south.\n\n```ruby\n# pay\nputs 1\n```"
    assert [section.text for section in read({"a.md": text}).documents[0].sections] == [text]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("A.\n\n" + RULE.replace("rule", "rules", 1), ':3: unknown kind of block "rules"'),
        ("A.\n\n" + RULE.replace("rule", "rlue", 1), ':3: unknown kind of block "rlue"'),
        ("A.\n\n" + RULE.replace("rule", "yaml", 1), ":3: this looks like a rule"),
        ("A.\n\n" + RULE.replace("```", "'''"), ":3: this looks like a rule"),
        ("A.\n\n" + RULE.replace("```", "``"), ":3: this looks like a rule"),
        ("A.\n\nrequest: x\nwhen: y\n", ":3: this looks like a rule"),
        ("A.\n\n```rule\nrequest: x\n", ":3: this rule is never closed"),
        (f"A.\n\n```rule\nrequest: x\n\n## Next\n{RULE}", ":3: this rule is never closed"),
        ("A.\n<!-- secret\n", ":2: the comment"),
        ("# A {#x}\nA.\n# B {#x}\nB.", ':3: two sections have the id "x"'),
        ("---\naudiance: staff\n---\nA.", ':2: "audiance" is not a setting (did you mean "audience"?)'),
        ("---\nregion: EU\n---\nA.", ':2: "region" is not a setting (did you mean "regions"?)'),
        ("---\naudience: staf\n---\nA.", ':2: "audience" must be one of staff'),
        ("---\naudience: staff\naudience: all\n---\nA.", ':3: "audience" is set twice'),
        ("---\naudience: staff\n\nA.", ':2: "audience" belongs at the very top'),
        ("# Title\n---\naudience: staff\n---\nA.", ':3: "audience" belongs at the very top'),
        ("---\ntitle: A\neffective_from: 01/02/2030\n---\nA.", ':3: "effective_from" must be a date'),
        ("---\neffective_from: 2030-02-01\neffective_to: 2030-01-31\n---\nA.", ':2: "effective_to" is before'),
        ("---\nversion: 1\ntitle: A: B\n---\nA.", ":3: the front matter is not valid YAML"),
        ("A.\ncafé".encode("cp1252"), ":2: is not UTF-8"),
        ("A.".encode("utf-16-le"), ":1: is not UTF-8"),
    ],
)
def test_a_broken_file_is_a_problem_with_its_line_and_none_of_it_is_shown(read, text, problem):
    handbook = read({"a.md": text, "b.md": "Fine."})
    assert [document.name for document in handbook.documents] == ["b"]
    assert len(handbook.problems) == 1
    assert handbook.problems[0].startswith(f"policies/a.md{problem}")


def test_mdx_keeps_its_words_and_loses_its_code(read):
    text = (
        "import x from './x.js'\n\n<Note>\n\n  Pay <b>now</b> &amp; [save][s].{/* secret */}\n\n</Note>\n\n"
        '<Image alt="A -> B"\nwidth={12} />\n\n<Collapse title="Is it free?">\nYes.\n</Collapse>\n\n'
        "You have {x.days} to pay.\n\n[s]: https://example.com/save\n"
    )
    assert read({"a.mdx": text}).documents[0].sections[0].text == (
        "Pay now & [save](https://example.com/save).\n\nIs it free?\nYes.\n\nYou have […] to pay."
    )


SCRAPS = [
    "\n",
    "\n\n",
    "---",
    "# ",
    "```",
    "rule",
    "<!--",
    "-->",
    "| a ",
    "|---",
    "- ",
    "1. ",
    "> ",
    "  ",
    "a: ",
    "[",
    "]",
]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=30).map("".join))
def test_any_text_is_read_or_refused_with_a_policy_error(text):
    with suppress(PolicyError):
        sections, _ = split_sections(split_front_matter(text, "a.md")[1], "a.md", "a", mdx=True)
        assert len({section.id for section in sections}) == len(sections)
        for pieces in (pieces_of(section.text) for section in sections):
            assert all(piece.markdown in excerpt(pieces, number) for number, piece in enumerate(pieces))


def test_pasted_spaces_and_accents_read_like_typed_ones(read):
    (document,) = read(
        {"a.md": f"##\xa0Cafe\u0301\n{RULE}## Fees {{#costs}} (new)\nA.".replace(": ", ":\xa0")}
    ).documents
    assert [section.id for section in document.sections] == ["café", "costs"]
    assert document.rules[0].source.startswith("request: refund_request")
