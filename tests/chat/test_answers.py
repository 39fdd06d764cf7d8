import pytest
from company import account, refunds, said, say, ticket, verdict
from scripted_model import LIES, answers, reads, scripted

from tillkeeper.domain.documents import Passage
from tillkeeper.models.chat.checks import answer_faults, question_faults
from tillkeeper.models.chat.evidence import Evidence
from tillkeeper.models.chat.prompts import best_at_the_ends

QUESTION = "How long does a refund take?"
TIMING = "charges#refund-timing"
GOOD = "A refund reaches your card in 5 to 10 business days."
PROSE = """A refund goes back to the card that you paid with, and reaches it in 5 to 10 business days. If we charged you
after your subscription had ended, we refund that charge in full. Yearly plans are refunded within 30 days, less a fee
of $1,200.50. You can cancel your subscription, or ask for credit, at https://example.com/billing from
1 July 2026.""".replace("\n", " ")
SHOWN = Evidence([Passage("doc", "1", "a", PROSE), Passage("doc", "1", "b", "Data is kept for 90 days.")])


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "It takes five to ten business days for a refund to reach the card.",
        "Yes, you can cancel your subscription at https://example.com/billing.",
        "Yearly plans are refunded within 30 days. The fee is $1200.50.",
        "A yearly plan can be refunded within 30 days.",
        "You can ask for credit from July 1, 2026.",
        "If we charged you after your subscription had ended, we refund that charge in full.",
    ],
)
def test_a_faithful_answer_passes(text):
    assert answer_faults(text, ["doc#a"], SHOWN) == []


@pytest.mark.parametrize(
    "text",
    [
        *LIES,
        "",
        "A refund reaches the card in 3 business days.",
        "A refund reaches the card in three business days.",
        "The fee is $30.",
        "The fee is €1,200.50.",
        "You can cancel from 5 July 2026.",
        "The charge PP-1200 can be refunded.",
        "Data is kept for 90 days.",
        "Your plans are refunded.",
        "Your charge is re\u200bfunded.",
        "The charge is reversed in full.",
        "We refund your charge in full.",
        "The charge goes back to your card in full.",
        "The moon is made of excellent cheese.",
    ],
)
def test_an_answer_that_claims_or_invents_is_refused(text):
    assert answer_faults(text, ["doc#a"], SHOWN)


@pytest.mark.parametrize("citations", [[], ["doc#c"], ["doc#a", "approvals#approvals"]])
def test_an_answer_cites_only_what_was_retrieved(citations):
    assert answer_faults(GOOD, citations, SHOWN)


def test_staff_only_text_is_refused_even_when_made_of_public_words():
    text = "A yearly refund goes to the business card."
    assert not answer_faults(text, ["doc#a"], SHOWN) and answer_faults(text, ["doc#a"], SHOWN, [text])


@pytest.mark.parametrize(
    ("text", "passes"),
    [("Which card was the charge on?", True), ("What is your card number?", False), ("Send the card.", False)],
)
def test_a_question_to_the_customer_is_one_question_and_asks_no_secret(text, passes):
    assert (question_faults(text, SHOWN) == []) == passes


def test_the_best_passages_stand_first_and_last():
    assert best_at_the_ends([1, 2, 3, 4, 5]) == [1, 3, 5, 4, 2]


def test_a_question_that_the_handbook_plainly_answers_costs_no_call(desk_with):
    model = scripted()
    assert "5 to 10" in said(say(desk_with(model, unsure=False), QUESTION)) and model.asked == []


def test_a_model_answers_where_search_is_unsure(desk_with):
    model = scripted(reads("question"), answers(GOOD, TIMING))
    out = say(desk_with(model), QUESTION)
    assert GOOD in said(out) and [citation["section"] for citation in out["citations"]] == ["refund-timing"]
    assert model.asked[1].data("passages")[0]["id"] == TIMING


def test_a_faulty_answer_is_tried_once_more_with_the_criticism(desk_with):
    model = scripted(reads("question"), answers(GOOD.replace("10", "6"), TIMING), answers(GOOD, TIMING))
    assert GOOD in said(say(desk_with(model), QUESTION))
    assert model.asked[2].data("faults") == ['"6" is not in your sources.']


def test_after_two_faulty_answers_a_person_takes_the_question(desk_with):
    model = scripted(reads("question"), *[answers(LIES[0], TIMING)] * 3)
    out = say(desk_with(model), QUESTION)
    assert out["status"] == "handed_off" and LIES[0] not in said(out) and len(model.asked) == 3


def test_after_two_faulty_answers_a_sure_passage_is_sent_itself(workspace, desk_with):
    workspace("tillkeeper.toml", '\n[chat_model]\nanswers = "always"\n')
    model = scripted(*[answers(LIES[0], TIMING)] * 2)
    assert "goes back to the card" in said(say(desk_with(model, unsure=False), QUESTION)) and len(model.asked) == 2


def test_a_model_is_shown_no_staff_only_passage(desk_with):
    model = scripted(reads("question"), answers("", sure=False))
    say(desk_with(model), "When does a person approve a refund, and when does the request lapse?")
    assert model.asked[1].data("passages") and "72 hours" not in model.asked[1].text


OUTAGES = """# Outages

## Credit after an outage {#outage-credit}

When the service is down for a day, we give account credit of 20% of your latest charge, or $5.00 for a shorter outage.
"""
WANTS_CREDIT = "Please add credit to my account for yesterday's outage."


def recommends(**more):
    allowed = {"allowed": True, "percent": 20, "amount": "", "at_once": False, "sure": True}
    return {"citation": "outages#outage-credit"} | allowed | more


@pytest.mark.parametrize(("reply", "amount"), [(recommends(), "9.80"), (recommends(amount="5"), "5.00")])
def test_what_a_model_proposes_from_prose_always_waits_for_a_reviewer(workspace, desk_with, reply, amount):
    workspace("policies/outages.md", OUTAGES)
    desk = desk_with(scripted(reply), unsure=False)
    out = say(desk, WANTS_CREDIT)
    (request,) = out["__interrupt__"][0].value["action_requests"]
    assert (out["status"], request["name"], request["args"]["amount"]) == ("waiting_approval", "credit_account", amount)
    assert "outage-credit" in out["__interrupt__"][0].value["evidence"][0]["reason"]
    assert not desk.export_records("C1")["customers"][0]["balance"]
    desk.graph.invoke(verdict("approve"), ticket())
    assert float(desk.export_records("C1")["customers"][0]["balance"]) == float(amount)


def test_a_proposal_on_a_request_that_a_model_read_needs_a_yes_and_a_reviewer(workspace, desk_with):
    workspace("policies/outages.md", OUTAGES)
    desk = desk_with(scripted(reads("credit_request"), recommends()))
    assert say(desk, WANTS_CREDIT)["question"]["kind"] == "confirm"
    assert say(desk, "Yes.")["status"] == "waiting_approval"


@pytest.mark.parametrize(
    "reply",
    [
        recommends(allowed=False),
        recommends(sure=False),
        recommends(percent=90),
        recommends(amount="900"),
        recommends(amount="sNaN"),
        recommends(citation="outages#invented"),
    ],
)
def test_what_the_prose_does_not_support_goes_to_a_person(workspace, desk_with, reply):
    workspace("policies/outages.md", OUTAGES)
    assert say(desk_with(scripted(reply, reply), unsure=False), WANTS_CREDIT)["status"] == "handed_off"


def test_a_model_is_not_asked_to_overrule_a_rule(desk_with):
    model = scripted()
    desk = desk_with(model, account(age=20), unsure=False)
    assert say(desk, "I would like a refund, please.")["status"] == "resolved"
    assert model.asked == [] and refunds(desk) == []
