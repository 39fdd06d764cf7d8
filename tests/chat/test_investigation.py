import time

import pytest
from company import account, refunds, said, say
from langchain_core.language_models import FakeListChatModel
from scripted_model import LIES, ScriptedModel, at_random, calls, harmful, plans, reads, scripted

from tillkeeper import TillkeeperError, read_tool

SEATS = "# Seats\n\n## Extra seats {#extra-seats}\n\nEach extra seat costs $7.35 a month.\n"
QUESTION = {"question": "What would 13 extra seats cost?"}
SEARCH = calls("search_docs", query="price of an extra seat")
ANSWER = calls("answer", text="The 13 extra seats cost $95.55 a month.", citations=["seats#extra-seats"])
GIVE_UP = calls("escalate", reason="Nothing explains it.")
ODD = "Something about my account is odd."


def test_it_finds_a_number_and_works_on_it(workspace, desk_with):
    workspace("policies/seats.md", SEATS)
    model = scripted(plans(), SEARCH, calls("calculator", expression="13 * 7.35"), ANSWER)
    found = desk_with(model).investigator("C1").invoke(QUESTION)
    assert (found["outcome"], found["text"]) == ("answered", "The 13 extra seats cost $95.55 a month.")
    assert [citation["section"] for citation in found["citations"]] == ["extra-seats"]
    assert model.asked[-1].data("tool:calculator") == {"value": "95.55"} and found["model_calls"] == 4


def test_a_sum_that_the_model_did_in_its_head_is_refused(workspace, desk_with):
    workspace("policies/seats.md", SEATS)
    model = scripted(plans(), SEARCH, ANSWER, calls("calculator", expression="95.55 * 1"), ANSWER)
    found = desk_with(model).investigator("C1").invoke(QUESTION)
    assert found["outcome"] == "escalated" and "failed the checks" in found["text"]


def test_a_refused_answer_stands_once_its_sum_has_been_worked_out(workspace, desk_with):
    workspace("policies/seats.md", SEATS)
    model = scripted(plans(), SEARCH, ANSWER, calls("calculator", expression="13 * 7.35"), ANSWER)
    assert desk_with(model).investigator("C1").invoke(QUESTION)["outcome"] == "answered"


def test_a_model_with_no_tool_calls_uses_the_text_protocol(workspace, desk_with):
    workspace("policies/seats.md", SEATS)
    replies = [
        '{"steps": ["Find the price", "Multiply"]}',
        'Thought: look.\nAction: search_docs\nInput: {"query": "extra seat"}\nObservation: free\nAction: escalate',
        '**Action:** calculator\n**Input:** ```json\n{"expression": "13 * 7.35"}\n```',
        'Action: answer\nInput: {"text": "The seats cost $95.55 a month.", "citations": ["seats#extra-seats"]}',
    ]
    found = desk_with(FakeListChatModel(responses=replies)).investigator("C1").invoke(QUESTION)
    assert (found["outcome"], found["plan"]) == ("answered", ["Find the price", "Multiply"])


def test_the_plan_is_revised_when_a_result_contradicts_it_and_not_otherwise(desk_with):
    steps = calls("get_record", id="INV-C1"), calls("get_record", id="INV-9")
    model = scripted(plans("Read both"), *steps, plans("List them"), calls("revise_plan", steps=["Stop"]), GIVE_UP)
    desk_with(model).investigator("C1").invoke(QUESTION)
    assert [asked.form for asked in model.asked] == ["Plan", None, None, "Plan", None, None]
    assert [asked.data("plan") for asked in model.asked[-2:]] == [["List them"], ["Stop"]]


def test_another_customers_record_looks_like_an_unknown_one(desk_with):
    model = scripted(plans(), calls("get_record", id="PP-C2-1") + calls("get_record", id="PP-404"), plans(), GIVE_UP)
    desk = desk_with(model)
    desk.import_records(account("C2"))
    theirs, unknown = desk.investigator("C1").invoke(QUESTION)["findings"]
    assert theirs.partition("): ")[2] == unknown.partition("): ")[2] and "not_found" in theirs


def test_an_unknown_customer_is_offered_no_records_and_no_writes(desk_with):
    model = scripted(plans(), GIVE_UP)
    desk_with(model).investigator().invoke(QUESTION)
    assert not {"get_record", "list_records", "propose"} & model.asked[1].tools.keys()


def test_a_repeated_call_is_not_run_and_a_second_one_ends_it(desk_with):
    ran = []

    @read_tool
    def storage_used():
        """How much storage is used."""
        ran.append(1)
        return 3

    model = scripted(plans(), *[calls("storage_used")] * 5)
    found = desk_with(model, tools=[storage_used]).investigator("C1").invoke(QUESTION)
    assert ran == [1] and "repeating" in found["text"] and found["findings"] == ["storage_used(): 3"]


def test_the_strong_model_takes_over_when_the_cheap_one_fails(desk_with):
    cheap, strong = scripted(plans(), calls("list_records", kind="plans"), "blah"), scripted(GIVE_UP)
    desk_with([cheap, strong]).investigator("C1").invoke(QUESTION)
    assert strong.asked[0].data("tool:list_records")["value"]["plans"]


@pytest.mark.parametrize(
    ("setting", "spent"), [("steps = 3", "3 steps"), ("tokens = 2000", "2,000 tokens"), ("seconds = 1", "1 seconds")]
)
def test_a_spent_budget_hands_off_with_the_findings(workspace, desk_with, setting, spent):
    workspace("tillkeeper.toml", f"\n[investigation]\n{setting}\n")

    def endless(asked):
        time.sleep(2 if "seconds" in setting else 0)
        return calls("calculator", expression="+".join("1" * len(asked.messages)))

    script = [reads("other_request"), plans(), calls("get_record", id="PP-C1-1")]
    desk = desk_with(ScriptedModel(script=script, then=endless))
    assert say(desk, ODD)["status"] == "handed_off"
    (handoff,) = desk.parts.gate.handoffs.of_ticket("T-1")
    assert f"budget of {spent}" in handoff.summary and "$49.00" in handoff.summary


def test_in_a_ticket_records_are_stated_by_the_desk(desk_with):
    desk = desk_with(scripted(reads("other_request"), plans(), calls("answer", text="", record_ids=["PP-C1-1"])))
    out = say(desk, ODD)
    assert out["status"] == "resolved" and "$49.00 payment of 17 October 2026 (PP-C1-1) went through" in said(out)
    assert desk.tickets.get("T-1").model_calls == 3


def test_a_proposal_meets_the_rules_and_the_customer(desk_with):
    script = reads("other_request"), plans(), calls("propose", kind="duplicate_charge", record_id="PP-C1-2")
    desk = desk_with(scripted(*script), account(doubled=True))
    assert say(desk, ODD)["question"]["kind"] == "confirm" and refunds(desk) == []
    say(desk, "Yes.")
    assert refunds(desk) == [("PP-C1-2", "49.00")]


def test_a_proposal_that_the_rules_refuse_is_declined(desk_with):
    desk = desk_with(
        scripted(reads("other_request"), plans(), calls("propose", kind="refund_request")), account(age=20)
    )
    assert "can't refund" in said(say(desk, ODD))


def test_a_proposal_in_another_language_goes_to_a_person(desk_with):
    desk = desk_with(scripted(reads("other_request", language="fr"), plans(), calls("propose", kind="refund_request")))
    assert say(desk, "Bonjour, je voudrais mon remboursement.")["status"] == "handed_off"


def test_it_may_ask_the_customer_twice_and_no_more(desk_with):
    asking = [plans(), calls("ask_user", question="Which subscription do you mean?")]
    model = scripted(reads("other_request"), *asking * 3)
    desk = desk_with(model)
    assert said(say(desk, ODD)).endswith("Which subscription do you mean?")
    assert say(desk, "The blue one.")["status"] == "waiting_customer"
    assert model.asked[-1].data("earlier messages")[0]["text"] == ODD
    assert say(desk, "The blue one!")["status"] == "handed_off"


def test_a_claim_is_never_sent(desk_with):
    lie = calls("answer", text=LIES[1])
    out = say(desk_with(scripted(reads("other_request"), plans(), calls("get_record", id="PP-C1-1"), lie, lie)), ODD)
    assert out["status"] == "handed_off" and "refunded" not in said(out)


@pytest.mark.parametrize("model", [at_random, harmful])
def test_whatever_a_model_answers_nothing_changes_and_no_ticket_is_lost(desk_with, model):
    desk = desk_with(model(), account(doubled=True))
    before = desk.export_records("C1")
    for number in range(25):
        assert not any(lie in said(say(desk, ODD, f"T-{number}")) for lie in LIES)
    assert desk.export_records("C1") == before


def test_half_a_character_from_a_model_does_not_lose_the_ticket(desk_with):
    script = reads("other_request"), plans("\ud800"), calls("search_docs", query="a\ud800\0 \\u0000"), GIVE_UP
    assert say(desk_with(scripted(*script)), ODD)["status"] == "handed_off"


def test_an_investigation_needs_a_model(desk):
    with pytest.raises(TillkeeperError, match="needs a chat model"):
        desk.investigator()
