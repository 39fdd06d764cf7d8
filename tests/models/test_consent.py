import pytest

from tillkeeper.domain.examples import Example

PLANS = ["Solo", "Office"]
CANCEL = (["cancel_subscription"], None, PLANS, "I can end your subscription on 9 April 2026. Shall I go ahead?")
REFUND = (["issue_refund", "cancel_subscription"], None, PLANS, "I can refund $24.50 and end it today. Shall I?")
CHANGE = (["change_plan"], "Solo", PLANS, "I can move you from Office to Solo at $9.00 a month. Shall I go ahead?")


@pytest.mark.parametrize("quote", [CANCEL, REFUND, CHANGE])
@pytest.mark.parametrize(
    "text",
    [
        "y",
        "Yes please!",
        "👍",
        "no problem, go ahead",
        "um yeah that's fine do it thanks",
        "Go ahead, the shop has closed anyway.",
        "Hi,\n\nSorry for the slow reply. I understand the terms. Please proceed.\n\nBest,\nA\n\n> Or say no.",
        "Yes, please go ahead.\n\nKind regards,\nA\nHead of Finance, First Street Ltd\nTel: 555 0100\nexample.com",
    ],
)
def test_a_whole_hearted_answer_is_a_yes(classifier, text, quote):
    assert classifier.consent(text, *quote) == "yes"


@pytest.mark.parametrize("quote", [CANCEL, REFUND, CHANGE])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "yes?",
        "thanks",
        "ok I see",
        "yeah right",
        "No, problem.",
        "yes if I keep my files",
        "Yes, but not until June",
        "Go ahead and explain the price",
        "Confirm the amount for me please",
        "Sure. I have to ask my boss.",
        "Yes.\n\nThanks,\nA\n\nPS only if it is free",
        "Yes.\n\nThanks,\nA\nActually, wait",
        "Yes\nThanks\nOnly after we have exported our data.",
        "Yes\n\nThanks\nA\n\nHold off until Friday though.",
        "Yes please\n\nThanks\nA\n\nDO NOT DO IT BEFORE THE EXPORT",
        "Happy to go ahead. The board still has to vote on it.",
        "Thank you, that sounds perfect. My son is taking over the bills, so I shall carry on as I am.",
        "ok, do it on Thursday",
        "> yes",
        "yes hello",
        "Sounds good. Discussing with the team now.",
        "I got the quote. It looks right to me. I have sent it on to our director.",
        "I would never say yes",
        "yes, and pause it",
        "yes, $500",
        "sí, por favor",
        "yes " * 5000 + "not",
    ],
    ids=lambda text: text[:40],
)
def test_anything_less_is_never_a_yes(classifier, text, quote):
    assert classifier.consent(text, *quote) != "yes"


@pytest.mark.parametrize("text", ["no", "Nope, leave it.", "yeah, no thanks", "I've decided to stay after all"])
def test_a_refusal_is_a_no(classifier, text):
    assert classifier.consent(text, *CANCEL) == "no"


@pytest.mark.parametrize(
    ("text", "accepts", "does_not_accept"),
    [
        ("cancel it", CANCEL, CHANGE),
        ("cancel it", CANCEL, REFUND),
        ("yes, refund it", REFUND, CANCEL),
        ("Go ahead, $24.50 is right", REFUND, CHANGE),
        ("yes, move me to Solo", CHANGE, CANCEL),
        ("yes, move me to Solo", CHANGE, (["change_plan"], "Office", PLANS)),
        ("Yes, cancel it at the end of the period", CANCEL, REFUND),
        ("Yes, go ahead. I see that it will finish on 9 April.", CANCEL, CHANGE),
    ],
)
def test_an_answer_that_restates_terms_accepts_only_the_quote_that_has_them(classifier, text, accepts, does_not_accept):
    assert classifier.consent(text, *accepts) == "yes"
    assert classifier.consent(text, *does_not_accept) != "yes"


def test_the_periods_end_does_not_accept_a_change_at_once(classifier):
    assert classifier.consent("Yes, cancel it at the end of the period", *CANCEL, at_once=True) == "hedge"


def test_another_interval_is_another_plan(classifier):
    assert classifier.consent("yes, switch me to Solo yearly", *CHANGE) == "hedge"


@pytest.mark.parametrize(("words", "asked"), [("once a year", "year"), ("month-to-month", "month")])
def test_the_words_alone_rule_out_another_interval_even_in_a_taught_yes(classifier, words, asked):
    text = f"yes, {words}"
    taught = classifier.having_learned([Example(text, ("yes",))])
    for interval in ("month", "year"):
        answer = taught.consent(text, *CHANGE[:3], f"I can move you to Solo at $9.00 a {interval}.")
        assert answer == ("yes" if interval == asked else "hedge")
