"""The sample handbook and its examples, with the real models."""

import shutil
from datetime import date
from importlib.resources import files
from pathlib import Path

import pytest
from policy_files import write

from tillkeeper.domain.documents import Scope
from tillkeeper.domain.examples import parse_examples
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.kept_vectors import KeptVectors
from tillkeeper.models.reranker import LocalReranker
from tillkeeper.models.tuned_encoder import TunedEncoder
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
    models = {"reranker": LocalReranker(), "examples_encoder": KeptVectors(LocalEncoder())}
    return PolicySearch(shelf, LocalEncoder(), shelf.folder.parent, SAMPLE / "examples", **models)


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("is american express fine", "payment-methods"),
        ("After you issue a refund how long is the wait?", "refund-timing"),
        ("What becomes of our records if we close the account?", "data-retention"),
        ("whats ur refnd policy", "refund-window"),
        (
            "We pay by Visa and never needed a refund. The invoices lack our VAT number. Where is it added?",
            "tax-details",
        ),
        ("We pay by SEPA direct debit. We are a charity. Is there anything you can do on price?", None),
        ("Is there a cheaper rate for NGOs?", None),
        ("Above what amount does a person approve a payout?", None),
    ],
)
def test_a_question_gets_its_section_or_a_person(search, question, section):
    assert next((passage.section for passage in search.answer(question, TODAY)), None) == section


def test_a_question_that_the_examples_settle_is_not_reranked(shelf, search):
    class Unwanted:
        def score(self, question, passages):
            pytest.fail("The reranker was asked.")

    search.refresh()
    quick = PolicySearch(shelf, LocalEncoder(), shelf.folder.parent, SAMPLE / "examples", reranker=Unwanted())
    assert quick.answer("After you issue a refund how long is the wait?", TODAY)[0].section == "refund-timing"


def test_a_thousand_examples_leave_the_reading_of_plain_messages_steady():
    classifier = Classifier(TunedEncoder(), SAMPLE / "examples")
    expected = {
        "What can I use to pay?": ["question"],
        "Once I'm gone, how long can I get at my books?": ["question"],
        "What do you do about accidental double billing in general?": ["question"],
        "I would like my money back for the last charge.": ["refund_request"],
        "Where is the refund that you promised me?": ["refund_status"],
    }
    assert {text: classifier.read(text)["intents"] for text in expected} == expected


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
