from datetime import date

import pytest

from tillkeeper.models.letter import own_words
from tillkeeper.models.mentions import _CHARGE, Sentence, mentions_in

PLANS = ["Solo", "Family", "Office", "Office Plus"]


def named(text):
    """The sentence that asks is one about a charge, if there is such a one."""
    sentences = [Sentence.scan(sentence, PLANS, date(2026, 2, 10)) for sentence in own_words(text)]
    return mentions_in(sentences, [s for s in sentences if _CHARGE.search(s.text)] or sentences)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("Where is TX-70152?", ["TX-70152"]),
        ("ch_3NxQa and sub_123, or #43113", ["ch_3NxQa", "sub_123", "43113"]),
        ("Order 1042: refund $49", ["1042"]),
        ("invoice INV-2026-0042, please", ["INV-2026-0042"]),
        ("it's tx 70152", ["tx-70152"]),
        ("t x dash seven zero one five two", ["tx-70152"]),
        ("I paid 7400 yen in 2025 and need a W-9", []),
        ("ring me on 020 7946 0123 or write to a1234@example.com", []),
    ],
)
def test_references_are_found_as_typed_or_dictated(text, ids):
    assert named(text)["ids"] == ids


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Order 1042: refund $49", ["49"]),
        ("you took 49,90 €", ["49.90"]),
        ("billed 1.200,50 EUR and then USD 1,200.50", ["1200.50"]),
        ("a charge of ¥7,400", ["7400"]),
        ("you charged me one hundred and twenty dollars", ["120"]),
        ("charged 2 times at 10.30 am", []),
        ("Hello. The van cost $900 to mend. You billed me $12 twice.", ["12"]),
    ],
)
def test_amounts_come_only_from_what_concerns_a_charge(text, amounts):
    assert named(text)["amounts"] == amounts


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("On February 5th, you billed me", ["2026-02-05"]),
        ("the payment of the fifth of March", ["2025-03-05"]),
        ("refund last month", ["2026-01"]),
        ("charged twice yesterday", ["2026-02-09"]),
        ("the charge on 03/01/2026", ["2026-01-03", "2026-03-01"]),
        ("the one from May", ["2025-05"]),
        ("I cancelled in November but was billed on 2 January", ["2026-01-02"]),
        ("I may want a refund", []),
        ("I want my money back today", []),
        ("the charge on 31 February 2026", ["2026-02"]),
    ],
)
def test_a_date_is_the_latest_that_fits_and_is_a_charges_own(text, dates):
    assert named(text)["dates"] == dates


@pytest.mark.parametrize(
    ("text", "plans"),
    [
        ("move us from Office to solo", ["Solo", "Office"]),
        ("to Solo from Office, please", ["Solo", "Office"]),
        ("not Office, Family", ["Family", "Office"]),
        ("Solo is enough for me, Family is too much", ["Solo", "Family"]),
        ("our office has grown, so put my family on the Office Plus plan", ["Office Plus"]),
        ("my family plan", ["Family"]),
        ("switch to famliy", ["Family"]),
        ("I was out of the office with my family", []),
    ],
)
def test_the_wanted_plan_comes_first_and_an_ordinary_word_is_no_plan(text, plans):
    assert named(text)["plans"] == plans


def test_an_interval_or_a_direction_counts_only_when_it_is_asked_for():
    assert named("switch us to annual billing instead of monthly")["interval"] == "year"
    assert "interval" not in named("move me from my monthly plan to Solo")
    assert named("don't upgrade me, I need something cheaper")["direction"] == "down"


def test_a_signature_and_quoted_mail_name_nothing():
    mail = "Hi,\nRefund the $12 charge.\n\nRegards,\nSolo Traders Ltd\nVAT 12345678\n\n> Paid $99, TX-100, 3 May"
    assert named(mail) == {"ids": [], "amounts": ["12"], "dates": [], "plans": []}


def test_a_postscript_and_an_answer_below_a_quote_are_the_customers_own():
    assert own_words("Yes.\n\nThanks,\nA. Customer\n\nP.S. Only the first one.") == ["Yes.", "Only the first one."]
    assert own_words("On Monday, Support wrote:\n> Shall I go ahead?\n\nNo thanks.") == ["No thanks."]
    assert own_words("Stop it.\n\nFrom: Support\nSent: Monday\nReply yes to confirm.") == ["Stop it."]
