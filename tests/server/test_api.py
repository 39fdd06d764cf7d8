import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from company import CHARGED_TWICE, WANTS_TO_CANCEL, account, refunds, subscription
from served import Site, configure

from tillkeeper.domain.errors import StorageError

LOWER = {"type": "edit", "edited_action": {"name": "issue_refund", "args": {"amount": "50.00"}}}


def events(response):
    pairs = [block.split("\n") for block in response.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in pairs]


def test_a_message_is_answered_and_the_ticket_can_be_read(site):
    answer = site.say(CHARGED_TWICE, key="m1").json()
    assert (answer["status"], answer["reply"]["id"]) == ("resolved", "re:m1")
    assert "$49.00" in answer["reply"]["text"]
    assert "duplicate-charges" in [cited["section"] for cited in answer["reply"]["citations"]]
    ticket = site.helpdesk.get("/v1/tickets/T-1").json()
    assert [message["text"] for message in ticket["messages"]] == [CHARGED_TWICE, answer["reply"]["text"]]


def test_a_message_sent_eight_times_at_once_refunds_once_and_gets_one_reply(site):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: site.say(CHARGED_TWICE, key="m1").json(), range(8)))
    assert answers == answers[:1] * 8
    assert refunds(site.desk) == [("PP-C1-2", "49.00")]


def test_an_old_message_sent_again_gets_its_own_reply_without_a_later_quote(site):
    first = site.say(CHARGED_TWICE, key="m1").json()
    assert site.say(WANTS_TO_CANCEL).json()["question"]["kind"] == "confirm"
    again = site.say(CHARGED_TWICE, key="m1").json()
    assert (again["reply"], again["question"]) == (first["reply"], None)


def test_a_key_is_refused_for_another_text_and_a_ticket_for_another_customer(site):
    site.say(CHARGED_TWICE, key="m1")
    assert site.say(WANTS_TO_CANCEL, key="m1").status_code == 409
    assert site.say(WANTS_TO_CANCEL, customer="C2").status_code == 409


@pytest.mark.parametrize(("word", "cancelled"), [("Yes", "true"), ("No", "false")])
def test_a_confirm_button_answers_its_quote(site, word, cancelled):
    quote_id = site.say(WANTS_TO_CANCEL).json()["question"]["quote_id"]
    assert site.say(word, quote_id=quote_id).json()["status"] == "resolved"
    assert subscription(site.desk)["cancel_at_period_end"] == cancelled


@pytest.mark.parametrize("ticket", ["<a/b%2F@mail.example>", "räkning #7?", "50%", "x/messages"])
def test_any_printable_ticket_id_survives_the_path(site, ticket):
    assert site.say(CHARGED_TWICE, ticket).json()["ticket_id"] == ticket
    assert site.desk.tickets.get(ticket).status == "resolved"


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        ({"text": " "}, 422, "empty"),
        ({"text": "x" * 50_001}, 422, "the limit is 50,000"),
        ({"text": "x" * 1_000_001}, 413, "1,000,000 bytes"),
        ({"text": "Hello", "customer": "nobody"}, 404, "unknown customer"),
        ({"text": "Hello", "customer": "C\0"}, 422, "customer_id"),
        ({"text": "Hello", "key": "re:m1"}, 422, "the desk's replies"),
        ({"text": "Hello", "custommer": "C1"}, 422, "custommer"),
    ],
)
@pytest.mark.parametrize("to", ["messages", "messages/stream"])
def test_a_bad_message_is_refused_in_words_and_nothing_is_stored(site, given, status, words, to):
    response = site.say(**given, to=to)
    assert (response.status_code, site.desk.tickets.find("T-1")) == (status, None)
    assert words in response.json()["error"]


def test_a_message_without_a_key_is_refused(site):
    response = site.helpdesk.post("/v1/tickets/T-1/messages", json={"customer_id": "C1", "text": "Hello"})
    assert response.status_code == 422 and "Idempotency-Key" in response.json()["error"]


def test_half_an_emoji_does_not_cost_the_customer_their_answer(site):
    body = json.dumps({"customer_id": "C1", "text": CHARGED_TWICE + " \ud83d"})
    headers = {"Idempotency-Key": "m1", "Content-Type": "application/json"}
    assert site.helpdesk.post("/v1/tickets/T-1/messages", content=body, headers=headers).json()["status"] == "resolved"


def test_steps_are_streamed_by_name_and_hold_nothing_for_staff(site):
    response = site.say(CHARGED_TWICE, customer="BIG", to="messages/stream")
    *steps, (name, result) = events(response)
    assert steps[:2] == [("step", {"node": "classify"}), ("step", {"node": "retrieve_policy"})]
    assert (name, result["status"]) == ("result", "waiting_approval")
    (approval,) = site.desk.approvals.list()
    for text in (response.text, site.helpdesk.get("/v1/tickets/T-1").text):
        assert approval.id not in text and approval.review.reasons[0] not in text


def test_a_shadow_rule_says_nothing_to_the_integration(desk, make_desk):
    configure(desk.path, controls='default_mode = "shadow"')
    site = Site(make_desk())
    site.desk.import_records(account(doubled=True))
    response = site.say(CHARGED_TWICE)
    assert response.json()["reply"] is None and "would" not in response.text
    assert [each["role"] for each in site.helpdesk.get("/v1/tickets/T-1").json()["messages"]] == ["customer"]
    assert "would do" in site.caller().get("/v1/handoffs").json()["items"][0]["summary"]


def test_a_queued_message_is_answered_with_202(desk):
    queued = []
    site = Site(desk, post=lambda ticket_id, given: queued.append((ticket_id, given["messages"][0].id)))
    response = site.say("Hello", key="m1")
    assert (response.status_code, response.json()) == (
        202,
        {"ticket_id": "T-1", "message_id": "m1", "status": "queued"},
    )
    assert events(site.say("Hello", key="m2", to="messages/stream"))[0][1]["status"] == "queued"
    assert queued == [("T-1", "m1"), ("T-1", "m2")]


def test_an_outage_is_a_503_that_names_no_file(desk):
    def post(*_):
        raise StorageError("/srv/secret/tillkeeper.db: disk full")

    response = Site(desk, post=post).say("Hello")
    assert response.status_code == 503 and "/srv" not in response.text


def test_a_reviewer_lowers_a_refund_and_a_second_verdict_is_told_so(site):
    site.say(CHARGED_TWICE, customer="BIG")
    (waiting,) = site.caller().get("/v1/approvals").json()["items"]
    assert waiting["action_requests"][0]["args"]["amount"] == "199.00"
    decided = site.decide("sam", LOWER).json()
    assert decided["approval"]["approved_by"] == ["sam"] and "$50.00" in decided["reply"]["text"]
    late = site.caller("kim").post(
        f"/v1/approvals/{waiting['approval_id']}/decision", json={"decisions": [{"type": "reject"}]}
    )
    assert late.status_code == 409 and "approved by sam" in late.json()["error"]
    assert refunds(site.desk, "BIG") == [("PP-BIG-2", "50.00")]


def test_a_persons_reply_in_the_help_desk_withdraws_the_approval_and_silences_the_desk(site):
    site.say(CHARGED_TWICE, customer="BIG")
    reply = {"json": {"by": "sam", "text": "I will look."}, "headers": {"Idempotency-Key": "s1"}}
    assert site.helpdesk.post("/v1/tickets/T-1/staff-messages", **reply).json()["status"] == "handed_off"
    assert (site.desk.approvals.count(), site.desk.handoffs.get("T-1").staff) == (0, "sam (via helpdesk)")
    assert site.say("Any news?", customer="BIG").json()["reply"] is None
    assert site.helpdesk.post("/v1/tickets/T-1/give-back").json()["status"] == "resolved"
    assert site.helpdesk.post("/v1/tickets/T-1/staff-messages", **reply).json()["status"] == "resolved"


def test_a_take_over_withdraws_a_quote(site):
    quote_id = site.say(WANTS_TO_CANCEL).json()["question"]["quote_id"]
    assert site.helpdesk.post("/v1/tickets/T-1/take-over", json={"by": "sam"}).json()["status"] == "handed_off"
    assert site.helpdesk.post("/v1/tickets/T-1/close").json()["status"] == "resolved"
    site.say("Yes", quote_id=quote_id)
    assert subscription(site.desk)["cancel_at_period_end"] == "false"


def test_a_manual_action_is_listed_and_marked_done(make_desk):
    site = Site(make_desk(billing="manual"))
    site.desk.import_records(account(doubled=True))
    assert site.say(CHARGED_TWICE).json()["status"] == "waiting_staff"
    (action,) = site.caller().get("/v1/manual-actions").json()["items"]
    done = site.caller().post(f"/v1/manual-actions/{action['id']}/outcome", json={"done": True}).json()
    assert done["status"] == "resolved" and "$49.00" in done["reply"]["text"]


def test_a_queue_is_read_page_by_page(make_desk):
    site = Site(make_desk(billing="manual"))
    for name in "ABC":
        site.desk.import_records(account(name, doubled=True))
        site.say(CHARGED_TWICE, name, name)
    pages = [site.caller().get(f"/v1/manual-actions?limit=2&offset={offset}").json() for offset in (0, 2, 4)]
    assert [[each["ticket_id"] for each in page["items"]] for page in pages] == [["A", "B"], ["C"], []]
    assert pages[0]["total"] == 3
