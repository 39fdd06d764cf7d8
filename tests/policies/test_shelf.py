import os
import shutil
import time

import pytest
from policy_files import RULE, write

from tillkeeper.stores.policies import shelf as shelf_module
from tillkeeper.stores.policies.shelf import Shelf

MANY = {f"pages/{number}.md": f"Page {number}." for number in range(60)}


def settled(shelf):
    time.sleep(0.03)
    return shelf.current()


def test_the_handbook_is_the_same_object_until_its_content_changes(read, shelf):
    first = read({"a.md": RULE})
    assert settled(shelf) is first
    assert read({"a.md": RULE, ".a.md.swp": "x"}) is first
    assert read({"a.md": f"New.\n{RULE}"}) is not first


def test_every_quick_edit_of_the_same_size_is_obeyed_at_once_in_a_large_handbook(read):
    read(MANY)
    for days in map(str, range(10, 30)):
        assert days in read({"a.md": RULE.replace("14", days)}).documents[0].rules[0].source


def test_an_edit_that_keeps_the_files_date_is_obeyed(read, shelf, folder):
    read({**MANY, "a.md": RULE})
    settled(shelf)
    before = (folder / "a.md").stat()
    write(folder, {"a.md": RULE.replace("14", "30")})
    os.utime(folder / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "30" in shelf.current().documents[0].rules[0].source


def test_added_removed_and_mended_files_count_at_once(read, shelf, folder):
    assert read({**MANY, "a.md": "```rule"}).problems
    settled(shelf)
    assert not read({"a.md": RULE}).problems
    settled(shelf)
    assert len(read({"pages/deep/new.md": "New."}).documents) == 62
    settled(shelf)
    (folder / "pages/7.md").unlink()
    assert len(shelf.current().documents) == 61


def test_a_first_rule_in_a_large_handbooks_plain_page_is_found_by_the_sweep(read, shelf, monkeypatch):
    read(MANY)
    settled(shelf)
    monkeypatch.setattr(shelf_module, "SWEEP_SECONDS", 0)
    assert read({"pages/0.md": RULE}).documents[0].rules


def test_a_rules_file_caught_empty_is_a_problem_and_not_a_lack_of_rules(read):
    read({"a.md": RULE})
    assert read({"a.md": ""}).problems[0].startswith("policies/a.md:1: has no readable text")


def test_a_missing_folder_is_a_problem_until_it_is_back(read, shelf, folder):
    read({"a.md": RULE})
    shutil.rmtree(folder)
    assert "cannot be read" in shelf.current().problems[0]
    assert not read({"a.md": RULE}).problems


@pytest.mark.parametrize("name", [".a.md", "~$a.docx", "a.md~", "#a.md#", "a.md.bak", "Thumbs.db", ".git/a.md"])
def test_hidden_and_temporary_files_are_ignored(read, name):
    handbook = read({name: RULE})
    assert (handbook.documents, handbook.problems, handbook.unreadable) == ([], [], [])


@pytest.mark.parametrize(
    ("name", "staff_only"),
    [
        ("staff/a.md", True),
        ("STAFF/x/a.md", True),
        ("eu/Staff/a.md", True),
        ("staffing/a.md", False),
        ("staff.md", False),
    ],
)
def test_the_staff_folder_outranks_front_matter(read, name, staff_only):
    assert read({name: "---\naudience: customers\n---\nText."}).documents[0].staff_only is staff_only


def test_a_link_into_the_staff_folder_is_staff_only_and_a_loop_is_harmless(shelf, folder):
    write(folder, {"staff/a.md": "Secret."})
    (folder / "b.md").symlink_to("staff/a.md")
    (folder / "loop").symlink_to(".")
    assert [document.staff_only for document in shelf.current().documents] == [True, True]


def test_reopening_reads_only_what_changed(read, shelf, folder, tmp_path, monkeypatch):
    read({"a.md": f"---\neffective_to: 2030-01-01\n---\n{RULE}", "b.md": "Old."})
    first = settled(shelf)
    write(folder, {"b.md": "New."})
    opened, real = [], shelf_module.read_document
    monkeypatch.setattr(shelf_module, "read_document", lambda *given: opened.append(given[1]) or real(*given))
    again = Shelf(folder, tmp_path / "cache").current()
    assert (opened, again.documents[0], again.documents[1].sections[0].text) == (["b.md"], first.documents[0], "New.")


def test_a_damaged_or_unwritable_cache_costs_only_time(folder, tmp_path):
    write(tmp_path, {"policies/a.md": "Text.", f"damaged/{shelf_module.SAVED_AS}": '{"a', "blocked": "a file"})
    assert [len(Shelf(folder, tmp_path / cache).current().documents) for cache in ("damaged", "blocked")] == [1, 1]


def test_a_file_name_that_is_not_unicode_is_still_read(read):
    assert read({os.fsdecode(b"caf\xe9.md"): "Text."}).documents[0].name == "caf?"
