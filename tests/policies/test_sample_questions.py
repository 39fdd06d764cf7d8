"""The sample handbook and its examples, with the real models."""

import shutil
from datetime import date
from importlib.resources import files
from pathlib import Path

import pytest
from policy_files import write

from tillkeeper.domain.documents import Scope
from tillkeeper.domain.examples import parse_examples
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.reranker import LocalReranker
from tillkeeper.stores.policies.search import PolicySearch
from tillkeeper.stores.policies.shelf import Shelf

SAMPLE = Path(str(files("tillkeeper") / "sample"))
TODAY = Scope(date(2027, 1, 1))


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    root = tmp_path_factory.mktemp("sample")
    return Shelf(shutil.copytree(SAMPLE / "policies", root / "policies"), root)


@pytest.fixture(scope="module")
def search(shelf):
    return PolicySearch(shelf, LocalEncoder(), shelf.folder.parent, SAMPLE / "examples", reranker=LocalReranker())


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("is american express fine", "payment-methods"),
        ("After you issue a refund how long is the wait?", "refund-timing"),
        ("What becomes of our records if we close the account?", "data-retention"),
        ("Is there a cheaper rate for NGOs?", None),
        ("Above what amount does a person approve a payout?", None),
    ],
)
def test_a_question_gets_its_section_or_a_person(search, question, section):
    assert next((passage.section for passage in search.answer(question, TODAY)), None) == section


def test_the_refund_policy_is_the_version_in_force(search):
    days = date(2026, 6, 30), date(2026, 7, 1)
    assert [search.answer("What's your refund policy?", Scope(day))[0].version for day in days] == ["2025", "2026"]


def test_a_new_document_answers_what_the_examples_still_call_unanswered(search, shelf):
    assert search.answer("Is there a student discount?", TODAY) == []
    write(shelf.folder, {"students.txt": "Students get 40% off any plan with a valid student card."})
    assert search.answer("Is there a student discount?", TODAY)[0].document == "students"


def test_every_example_names_a_real_section(shelf):
    examples = parse_examples((SAMPLE / "examples/questions.txt").read_text("utf-8"), "questions.txt")
    ids = {section.id for document in shelf.current().documents for section in document.sections}
    assert {example.section for example in examples} - ids == {"none"}


def test_the_reranker_tells_an_answer_from_another_topic():
    answer, other = LocalReranker().score("How long is delivery?", ["Delivery takes two days.", "We take Visa. " * 300])
    assert answer > 0 > other
