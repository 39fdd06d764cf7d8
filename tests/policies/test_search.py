import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
from policy_files import RULE, WordEncoder, write

from tillkeeper.domain.documents import Scope
from tillkeeper.domain.errors import InvalidInput, ModelUnavailable, StorageError
from tillkeeper.stores.policies.search import PolicySearch
from tillkeeper.stores.policies.shelf import FEW_FILES, Shelf

TODAY = Scope(date(2030, 6, 15))
GIFTS = "## Gift cards\n\nGift cards never expire."
ASKED = "Do gift cards expire?"


@pytest.fixture
def encoder():
    return WordEncoder()


@pytest.fixture
def searching(folder, tmp_path, encoder):
    def searching(files=(), encoder=encoder, **options):
        write(folder, dict(files))
        cache = tmp_path / "cache"
        return PolicySearch(Shelf(folder, cache), encoder, cache, tmp_path / "examples", **options)

    return searching


def sections(passages):
    return [passage.section for passage in passages]


def test_an_answer_is_plain_prose_with_its_citation(searching):
    text = f"---\nversion: 3\n---\n## Gift cards\n\n**Gift cards** never\n[expire](https://example.com/a).\n\n{RULE}"
    (passage,) = searching({"gifts.md": text}).answer(ASKED, TODAY)
    assert passage.citation == {"document": "gifts", "version": "3", "section": "gift-cards"}
    assert passage.text == "Gift cards never expire (https://example.com/a)."


def test_an_unanswered_question_has_matches_but_no_answer(searching):
    search = searching({"a.md": GIFTS})
    assert search.answer("Which partner discounts exist?", TODAY) == []
    assert search.search("Which partner discounts exist?", TODAY)[0].score < 0


@pytest.mark.parametrize(
    ("front", "scope", "found"),
    [
        ("effective_from: 2030-06-15", {}, True),
        ("effective_from: 2030-06-16", {}, False),
        ("effective_to: 2030-06-15", {}, True),
        ("effective_to: 2030-06-14", {}, False),
        ("tiers: Gold", {"tier": "gold"}, True),
        ("tiers: Gold", {"tier": "tin"}, False),
        ("tiers: Gold", {}, False),
        ("regions: [EU, UK]", {"region": "UK"}, True),
        ("regions: [EU, UK]", {}, False),
        ("audience: staff", {}, False),
        ("audience: staff", {"staff": True}, True),
    ],
)
def test_only_documents_for_this_reader_today_are_found(searching, front, scope, found):
    search = searching({"a.md": f"---\n{front}\n---\n{GIFTS}", "b.md": "Other."})
    assert ("gift-cards" in sections(search.search(ASKED, Scope(TODAY.on, **scope)))) is found


def test_many_hidden_matches_do_not_crowd_out_the_visible_one(searching):
    hidden = {f"staff/{number}.md": GIFTS for number in range(80)}
    assert searching({**hidden, "z.md": f"{GIFTS} Ever."}).answer(ASKED, TODAY)[0].document == "z"


def test_a_regions_own_answer_comes_before_the_general_one(searching):
    search = searching({"a.md": GIFTS, "b.md": f"---\nregions: EU\n---\n{GIFTS}"})
    assert [search.answer(ASKED, Scope(TODAY.on, region=region))[0].document for region in ("EU", "US")] == ["b", "a"]


@pytest.mark.parametrize(
    ("pointer", "brought"),
    [
        ("There is [a fee](#2-dormancy).", ["2-dormancy"]),
        ("See Dormancy.", ["2-dormancy"]),
        ("But section 2 applies.", ["2-dormancy"]),
        ("Mind [this](/help/postage#abroad).", ["abroad"]),
        ("See [this](postage.md).", ["home"]),
        ("See [Postage abroad](postage.md#abroad).", ["abroad"]),
        ("See our postage policy.", ["home"]),
        ("Mind [this](staff/limits.md#limits).", []),
        ("Mind [this](old.md#old).", []),
        ("Mind [this](https://example.com/postage#abroad).", []),
    ],
)
def test_a_section_that_is_referred_to_comes_along_unless_hidden(searching, pointer, brought):
    search = searching(
        {
            "a.md": f"{GIFTS} {pointer}\n\n## 2. Dormancy\n\nOne euro monthly.",
            "postage.md": "---\ntitle: Postage\n---\n## Home\n\nFree.\n\n## Abroad\n\nThree euros.",
            "staff/limits.md": "## Limits\n\nSecret.",
            "old.md": "---\neffective_to: 2020-01-01\n---\n## Old\n\nGone.",
        }
    )
    assert sections(search.answer(ASKED, Scope(TODAY.on, staff=True))) == ["gift-cards", *brought]
    assert sections(search.search(ASKED, TODAY))[: 1 + len(brought)] == ["gift-cards", *brought]


def test_a_long_section_is_cut_to_the_part_that_answers(searching):
    padding = "Nothing matters here at all. " * 80
    (passage,) = searching({"a.md": f"{padding}\n\nGift cards never expire.\n\n{padding}"}).answer(ASKED, TODAY)
    assert "Gift cards never expire." in passage.text
    assert len(passage.text) <= 1000


@pytest.mark.parametrize(("rows", "sent"), [(100, True), (400, False)])
def test_a_table_is_never_cut_and_one_too_long_to_send_goes_to_a_person(searching, rows, sent):
    table = "| Item | Life |\n|---|---|\n" + "| tea | a day |\n" * rows + "| gift cards | never expire |"
    search = searching({"a.md": table})
    assert search.search(ASKED, TODAY)[0].text == table
    assert bool(search.answer(ASKED, TODAY)) is sent


def test_a_sentence_whose_words_the_page_computes_is_not_sent(searching):
    search = searching({"a.mdx": "Gift cards expire after {shared.days}."})
    assert search.search(ASKED, TODAY)[0].score > 0
    assert search.answer(ASKED, TODAY) == []


@pytest.mark.parametrize("noise", ['"', "NEAR(", "* AND OR NOT", "text:", "\x00", "\ud800", "'; --", "x" * 10**6])
def test_a_query_is_only_text(searching, noise):
    assert sections(searching({"a.md": GIFTS}).search(f"gift cards {noise}", TODAY)) == ["gift-cards"]


def test_an_empty_query_or_handbook_finds_nothing(searching):
    assert searching().search(ASKED, TODAY) == []
    assert searching({"a.md": GIFTS}).search(" ?! ", TODAY) == []
    with pytest.raises(InvalidInput, match="k must be 1 or more"):
        searching().search(ASKED, TODAY, k=0)


def test_only_the_edited_section_is_embedded_again(searching, encoder, folder):
    search = searching({"a.md": f"{GIFTS}\n\n## Postage\n\nFree.", "b.md": "Other."})
    assert encoder.seen == []
    search.refresh()
    encoder.seen.clear()
    searching().refresh()
    write(folder, {"a.md": f"{GIFTS}\n\n## Postage\n\nThree euros."})
    search.refresh()
    assert encoder.seen == ["Gift cards - Postage. Three euros."]


def test_another_encoder_never_reads_these_vectors(searching):
    searching({"a.md": GIFTS}).refresh()
    searching(encoder=(other := WordEncoder("other"))).refresh()
    assert other.seen == ["Gift cards. Gift cards never expire."]


def test_every_open_search_follows_an_edit_a_move_and_a_removal(searching, folder):
    both = searching({"a.md": GIFTS}), searching()
    for text in "Gift cards never expire.", "Gift cards expire yearly.", "Gift cards never expire.":
        write(folder, {"a.md": text})
        assert [search.answer(ASKED, TODAY)[0].text for search in both] == [text, text]
    (folder / "staff").mkdir()
    (folder / "a.md").rename(folder / "staff/a.md")
    assert [search.search(ASKED, TODAY) for search in both] == [[], []]


def test_among_many_files_an_edit_is_never_answered_from_the_old_text_or_handed_off(searching, folder):
    search = searching({"a.md": GIFTS, **{f"{n}.md": f"Report {n}." for n in range(2 * FEW_FILES)}})
    settle(search)
    (folder / "a.md").write_text("Gift cards expire yearly.")
    assert search.answer(ASKED, TODAY)[0].text == "Gift cards expire yearly."
    (folder / "a.md").write_text("Nothing.")
    settle(search)
    assert search.answer(ASKED, TODAY) == []
    (folder / "7.md").write_text(GIFTS)
    assert search.answer(ASKED, TODAY)[0].document == "7"


def settle(search):
    """A file that has only just been written is always checked."""
    time.sleep(0.05)
    search.refresh()


def test_a_damaged_index_is_rebuilt(searching, tmp_path):
    first = searching({"a.md": GIFTS})
    first.refresh()
    first.close()
    next(tmp_path.glob("cache/policies-*.db")).write_bytes(b"junk" * 999)
    assert searching().answer(ASKED, TODAY)


def test_an_unwritable_cache_is_named(searching, tmp_path):
    write(tmp_path, {"cache": "a file"})
    with pytest.raises(StorageError, match="cache could not be written"):
        searching({"a.md": GIFTS}).refresh()


def test_threads_and_processes_can_build_one_index_at_once(searching, tmp_path):
    search = searching({"a.md": GIFTS, **{f"{number}.md": f"Page {number}." for number in range(300)}})
    script = f"""
import sys
import time
from datetime import date
from policy_files import WordEncoder
from tillkeeper.stores.policies.search import PolicySearch, Scope, Shelf
search = PolicySearch(Shelf(sys.argv[1] + "/policies", sys.argv[1]), WordEncoder(), sys.argv[1] + "/cache")
assert "faiss" not in sys.modules
print(search.answer({ASKED!r}, Scope(date.max))[0].section)
"""

    def ask(number):
        if number >= 2:
            return search.answer(ASKED, TODAY)[0].section
        return subprocess.check_output(
            [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[1], text=True
        )

    with ThreadPoolExecutor(6) as pool:
        assert {section.strip() for section in pool.map(ask, range(6))} == {"gift-cards"}


def test_an_example_teaches_a_new_wording_at_once(searching, tmp_path):
    search = searching({"a.md": GIFTS})
    assert search.answer("Will presents lapse?", TODAY) == []
    write(tmp_path, {"examples/q.txt": "## question: gift-cards\nWill presents lapse?\n"})
    assert sections(search.answer("Will presents lapse?", TODAY)) == ["gift-cards"]
    assert search.answer("Will prices rise?", TODAY) == []


def test_an_example_never_reveals_a_staff_section(searching, tmp_path):
    write(tmp_path, {"examples/q.txt": f"## question: gift-cards\n{ASKED}\n"})
    assert sections(searching({"staff/a.md": GIFTS, "b.md": "Other."}).search(ASKED, TODAY)) == ["b"]


def test_an_unanswered_example_stops_a_near_miss(searching, tmp_path):
    search, near_miss = searching({"a.md": GIFTS}), "Do credit cards expire?"
    assert search.answer(near_miss, TODAY)
    write(tmp_path, {"examples/q.txt": f"## question: gift-cards\n{ASKED}\n## question: none\n{near_miss}\n"})
    assert search.answer(near_miss, TODAY) == []
    assert search.answer(ASKED, TODAY)


def test_without_its_reranker_search_warns_once_and_carries_on(searching, caplog):
    class Offline:
        def score(self, question, passages):
            raise ModelUnavailable("No network.")

    search = searching({"a.md": GIFTS, "b.md": GIFTS}, reranker=Offline())
    assert search.answer(ASKED, TODAY) == search.answer(ASKED, TODAY) != []
    assert caplog.text.count("No network.") == 1
