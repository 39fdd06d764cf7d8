import pytest
from click.testing import CliRunner
from company import account, say

from tillkeeper.apps.cli import main
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.examples import Example, parse_examples, write_examples
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.teaching import teach
from tillkeeper.models.tuned_encoder import TunedEncoder

JARGON = ["Please mothball our greenhouse", "time to mothball the greenhouse", "Can you mothball my greenhouse for us"]
UNTAUGHT = "We would like our greenhouse mothballed"


@pytest.fixture
def pupil(tmp_path):
    return Classifier(TunedEncoder(), tmp_path / "examples")


def run(desk, *arguments):
    return CliRunner().invoke(main, ["teach", "--desk", str(desk.path), *map(str, arguments)])


def test_a_few_examples_change_the_reading_of_like_messages_and_of_no_others(pupil):
    assert pupil.read(UNTAUGHT)["intents"] != ["cancel_subscription"]
    report = teach(pupil, [Example(text, ("cancel_subscription",)) for text in JARGON])
    assert pupil.read(UNTAUGHT)["intents"] == ["cancel_subscription"]
    assert pupil.read("How warm should a greenhouse be in winter?")["intents"] != ["cancel_subscription"]
    assert (report.taught.after, report.spoiled) == (3, [])
    assert report.unseen.after > report.unseen.before


def test_labels_that_follow_no_pattern_get_no_credit_for_unseen_wording(pupil):
    texts = ["My kettle is broken", "Name a river in Peru", "Who wrote that opera?", "Is it snowing outside?"]
    labels = ["refund_status", "change_plan", "order_status", "thanks"]
    report = teach(pupil, [Example(text, (label,)) for text, label in zip(texts, labels, strict=True)])
    assert (report.taught.after, report.unseen.after) == (4, 0)


def test_examples_overrule_what_the_words_alone_are_sure_of(pupil):
    texts = ["Cancel my add-on subscription", "please cancel the add-on", "I want to cancel our add-on subscription"]
    teach(pupil, [Example(text, ("other_request",)) for text in texts])
    assert pupil.read("Please cancel our add-on subscription")["intents"] == ["other_request"]
    assert pupil.read("Please cancel my subscription")["intents"] == ["cancel_subscription"]


def test_a_later_correction_replaces_an_earlier_one_that_names_a_plan(pupil):
    for label in ("thanks", "human"):
        teach(pupil, [Example("Gold it is", (label,))], ["Gold"])
    assert pupil.read("gold it is!", ["Gold"])["intents"] == ["human"]


def test_a_yes_in_another_language_counts_once_it_is_taught(pupil):
    assert pupil.consent("Ja, bitte.", ["cancel_subscription"]) == "hedge"
    teach(pupil, [Example("ja bitte", ("yes",)), Example("nein danke", ("no",))])
    answers = [pupil.consent(text, ["cancel_subscription"]) for text in ("Ja, bitte.", "Nein danke", "ja bitte nicht")]
    assert answers == ["yes", "no", "hedge"]


def test_a_broken_file_is_named_and_the_earlier_examples_stay_in_use(pupil, tmp_path, caplog):
    teach(pupil, [Example(JARGON[0], ("human",))])
    pupil.read("hello")
    (tmp_path / "examples" / "more.txt").write_text("## refund_requets\nmoney back")
    assert pupil.read(JARGON[0])["intents"] == ["human"]
    assert 'more.txt:1: unknown label "refund_requets" (did you mean "refund_request"?)' in caplog.text


def test_too_many_examples_are_refused_before_any_is_saved(pupil, tmp_path):
    with pytest.raises(InvalidInput, match="up to 3,000"):
        teach(pupil, [Example(f"message {number}", ("human",)) for number in range(3001)])
    assert not (tmp_path / "examples").exists()


def test_examples_read_back_as_they_were_written():
    examples = [Example("#43113\nwhere?", ("order_status",)), Example("Cards?", ("thanks", "question"), "paying")]
    assert parse_examples(write_examples(examples), "x.txt") == examples


def test_a_running_desk_learns_from_a_spreadsheets_csv(desk, tmp_path):
    desk.import_records(account())
    rows = "".join(f"Cancel subscription;{text}\r\n" for text in JARGON)
    (tmp_path / "new.csv").write_text(f"Label;Message\r\n{rows}", "utf-8-sig")
    assert "Would add 3" in run(desk, tmp_path / "new.csv", "--dry-run").output
    assert (say(desk, UNTAUGHT)["question"] or {}).get("kind") != "confirm"
    assert "each left out" in run(desk, tmp_path / "new.csv").output
    assert say(desk, UNTAUGHT, "T-2")["question"]["kind"] == "confirm"
    assert "Already taught: 3" in run(desk, tmp_path / "new.csv").output


def test_a_ticket_is_corrected_without_keeping_its_signature_or_a_card_number(desk):
    desk.import_records(account())
    say(desk, "Hi,\nMothball the greenhouse on 4242 4242 4242 4242.\nRegards,\nA. Customer")
    assert run(desk, "--ticket", "T-1", "--label", "cancel_subscription").exit_code == 0
    saved = (desk.path / "examples" / "taught.txt").read_text()
    assert saved.endswith("## cancel_subscription\nMothball the greenhouse on [card ending 4242].\n")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--message", "hi"], "need --label"),
        (["--message", "hi", "--label", "refund"], 'unknown label "refund"'),
        (["--message", "hi", "--label", "question: refund-timng"], 'did you mean "refund-timing"'),
        (["--ticket", "T-9", "--label", "human"], 'no ticket "T-9"'),
    ],
)
def test_a_mistake_is_named_and_nothing_is_taught(desk, arguments, error):
    result = run(desk, *arguments)
    assert result.exit_code != 0
    assert error in result.output
    assert not (desk.path / "examples" / "taught.txt").exists()
