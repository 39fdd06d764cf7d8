import subprocess
import sys

import pytest

SMALL_TALK = "We repainted the shop over the weekend. The new sign arrives on Thursday. It has rained all week. "


@pytest.mark.parametrize(
    ("text", "intents"),
    [
        ("u billed me 2x this mnth", ["duplicate_charge"]),
        ("Could I have the last payment back? We never used it.", ["refund_request"]),
        ("I closed my account in spring and you've just billed me", ["charged_after_cancel"]),
        ("pleese cancle my subscripton", ["cancel_subscription"]),
        ("Don't cancel, just move me to Solo", ["change_plan"]),
        ("If I cancelled, would I lose my files?", ["question"]),
        ("I don't want a refund, everything is fine", ["no_request"]),
        ("What is the tallest mountain in Africa?", ["off_topic"]),
        ("hello", ["unclear"]),
        ("...", ["unclear"]),
        ("You billed me twice. Also, please move us to Solo.", ["duplicate_charge", "change_plan"]),
        ("cancel my plan and give back the double payment", ["duplicate_charge", "cancel_subscription"]),
        ("I was billed twice. Could you have a look? Why would that happen?", ["duplicate_charge"]),
    ],
)
def test_a_message_is_read_for_what_it_asks(classifier, text, intents):
    assert classifier.read(text, ["Solo"])["intents"] == intents


def test_a_request_is_found_deep_in_a_long_mail_and_not_in_what_it_quotes(classifier):
    mail = f"Hi,\n\n{SMALL_TALK * 100}You billed me $12 twice. {SMALL_TALK * 100}\n\nBest,\nA\n\n> Cancel my plan."
    found = classifier.read(mail)
    assert (found["intents"], found["amounts"]) == (["duplicate_charge"], ["12"])


def test_a_stolen_card_is_heard_beside_another_request(classifier):
    found = classifier.read("Please cancel my plan. My card was stolen and these payments are not mine.")
    assert "alarm" in found["intents"]
    assert found["requires_escalation"]
    assert not classifier.read("Please cancel my plan.")["requires_escalation"]


def test_a_question_is_given_without_the_words_around_it(classifier):
    found = classifier.read(f"Hello,\n{SMALL_TALK}Which cards do you accept?\nThanks,\nA")
    assert found["question"] == "Which cards do you accept?"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Quiero cancelar mi suscripción", "es"),
        ("Ich wurde zweimal belastet, bitte um Rückerstattung", "de"),
        ("Je voudrais un remboursement", "fr"),
        ("解約したいです", "ja"),
        ("Верните деньги", "other"),
        ("Haluaisin peruuttaa tilaukseni heti", "other"),
    ],
)
def test_another_language_is_named_and_never_guessed_at(classifier, text, language):
    found = classifier.read(text)
    assert (found["intents"], found["language"]) == (["unclear"], language)


def test_tone_is_read_apart_from_the_request(classifier):
    tones = [classifier.read(f"{start} Refund me.")["sentiment"] for start in ("Not happy.", "Hi.", "Great app.")]
    assert tones == ["negative", "neutral", "positive"]


def test_a_plain_message_loads_neither_the_encoder_nor_a_training_library(classifier):
    classifier.read("train it")
    script = """
import sys
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.tuned_encoder import TunedEncoder
print(Classifier(TunedEncoder()).read("I was charged twice")["intents"], {"onnxruntime", "sklearn"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("['duplicate_charge'] set()", "")


@pytest.mark.parametrize("text", ["No", "Nope", "yes", "Go ahead.", "hmm"])
def test_a_bare_answer_is_read_as_no_request_for_anything(classifier, text):
    assert classifier.read(text)["intents"] in (["unclear"], ["no_request"], ["withdraw"])
