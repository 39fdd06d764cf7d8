import pytest
from policy_files import RULE, docx, line, pdf

HTML = """<html><head><title>Site</title><script>secret()</script></head><body><nav>Home</nav>
<h2>Refunds</h2><p>Ask within 21 days.</p><!-- secret --><p hidden>secret</p><h2>Fees</h2>
<table><tr><td>Plan</td><td>Price</td></tr><tr><td>Small</td><td>$5</td></tr><tr><td>Large</td><td>$9</td></tr></table>"""
ROWS = [["Plan", "Price"], ["Small", "$5"], ["Large", "$9"]]
TABLE = "| Plan | Price |\n| --- | --- |\n| Small | $5 |\n| Large | $9 |"
GRID = "".join(
    f"{72 + 100 * column} {600 - 20 * row} 100 20 re S\n" + line(606 - 20 * row, cell, x=78 + 100 * column)
    for row, cells in enumerate(ROWS)
    for column, cell in enumerate(cells)
)
TERMS = {
    "terms.html": HTML,
    "terms.DOCX": docx(("Heading1", "Refunds"), ("", "Ask within 21 days."), ("bold", "Fees"), ROWS),
    "terms.pdf": pdf(line(740, "Refunds", 16) + line(720, "Ask within 21 days.") + line(640, "Fees", 16) + GRID),
    "terms.txt": f"REFUNDS\n\nAsk within 21 days.\n\nFees\n\n{TABLE}\n",
}


def sections(handbook):
    return [(section.id, section.text) for section in handbook.documents[0].sections]


@pytest.mark.parametrize("name", TERMS)
def test_every_format_gives_the_same_sections_with_the_table_whole(read, name):
    assert sections(read({name: TERMS[name]})) == [("refunds", "Ask within 21 days."), ("fees", TABLE)]


def test_the_tail_of_a_long_line_on_a_sparse_pdf_page_stays_in_its_section(read):
    tail = line(682, "of", 11, 159) + line(682, "the", 10, 171) + line(682, "charge.", 11, 188)
    page = (
        line(716, "Refunds", 16) + line(682, "Ask within 21 days") + tail + line(649, "Fees", 16) + line(615, "None.")
    )
    assert sections(read({"a.pdf": pdf(page)})) == [("refunds", "Ask within 21 days of the charge."), ("fees", "None.")]


def test_a_pdf_paragraph_runs_over_the_page_without_its_header_and_number(read):
    header = line(815, "Acme terms", 8)
    first = header + line(130, "Refunds", 16) + line(110, "You may ask for a refund") + line(30, "Page 1", 8)
    second = header + line(750, "within 21 days.") + line(30, "Page 2", 8)
    assert sections(read({"a.pdf": pdf(first, second)})) == [("refunds", "You may ask for a refund within 21 days.")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf("10 10 99 99 re S"), "has no readable text"),
        ("empty.md", "", "has no readable text"),
        ("cut.pdf", "junk", "cannot be opened"),
        ("cut.docx", "junk", "cannot be opened"),
        ("old.doc", "junk", "is not a kind of file that can be read"),
    ],
)
def test_a_file_that_gives_no_text_is_named_and_stops_nothing(read, name, content, cause):
    handbook = read({name: content})
    assert handbook.unreadable[0].startswith(f"policies/{name}: {cause}")
    assert not handbook.problems


@pytest.mark.parametrize("name", TERMS)
def test_a_rules_file_gives_any_document_its_rules_and_front_matter(read, name):
    rules = f"---\nversion: 7\nregions: EU\n---\n## Refunds\nA note to self.\n{RULE}"
    handbook = read({name: TERMS[name], f"{name}.rules.md": rules})
    (document,) = handbook.documents
    assert (document.name, document.version, document.regions) == ("terms", "7", ["EU"])
    assert (document.path, document.rules[0].line) == (f"policies/{name}.rules.md", 8)
    assert (document.rules[0].section, sections(handbook)[0][1]) == ("refunds", "Ask within 21 days.")


@pytest.mark.parametrize("heading", ["## fees", "# FEES", "## What it costs {#fees}"])
def test_a_rules_file_names_a_section_by_title_or_id(read, heading):
    assert read({"terms.html": HTML, "terms.rules.md": f"{heading}\n{RULE}"}).documents[0].rules[0].section == "fees"


@pytest.mark.parametrize("heading", ["## Returns", "## Refunds {#refunds-old}", ""])
def test_a_rule_for_an_unknown_section_is_a_problem_that_lists_the_real_ids(read, heading):
    (problem,) = read({"terms.html": HTML, "terms.html.rules.md": f"{heading}\n{RULE}"}).problems
    assert problem.startswith("policies/terms.html.rules.md:1: ")
    assert problem.endswith("refunds, fees")


def test_rules_whose_document_is_missing_or_damaged_are_a_problem(read):
    assert "needs exactly one document" in read({"terms.pdf.rules.md": f"## Refunds\n{RULE}"}).problems[0]
    assert read({"terms.pdf": "junk"}).problems[0].startswith("policies/terms.pdf:1: cannot be opened")


def test_a_rules_file_that_fits_two_documents_shows_neither(read):
    handbook = read({**TERMS, "terms.rules.md": "---\naudience: staff\n---\n"})
    assert (handbook.documents, len(handbook.problems)) == ([], 1)


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "Refunds\n\nNone after 30 days\n\nFees\n\nNone."},
        {"a.docx": docx(("bold", "Refunds"), ("bold", "None after 30 days"), ("bold", "Fees"), ("", "None."))},
    ],
)
def test_a_statement_that_only_looks_like_a_heading_stays_in_the_prose(read, files):
    assert sections(read(files)) == [("refunds", "None after 30 days"), ("fees", "None.")]
