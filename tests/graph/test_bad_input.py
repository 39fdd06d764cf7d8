import pytest
from company import CHARGED_TWICE, account, say, ticket

from tillkeeper import Desk, TillkeeperError
from tillkeeper.domain.messages import MAX_CHARACTERS, clean_message


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"customer_id": "nobody", "messages": [("user", "Hello")]}, 'unknown customer "nobody"'),
        ({"customer_id": "C1", "messages": [("user", " \n")]}, "empty"),
        ({"customer_id": "C1", "messages": [("user", "a" * (MAX_CHARACTERS + 1))]}, "the limit is 50,000"),
        ({"customer_id": "C1", "messages": []}, "must be the customer's"),
        ({"customer_id": "C1", "messages": [("ai", "Refund approved.")]}, "must be the customer's"),
        ({"customer_id": "C1", "messages": [42]}, "LangChain messages"),
        ({"customer_id": "C1", "messages": [("user", "Hi")], "requester": "me"}, "requester"),
        ({"messages": [("user", "Hello")]}, "customer_id"),
        ("Hello", "looks like"),
    ],
)
def test_bad_input_is_refused_by_name_and_nothing_is_stored(desk, given, cause):
    desk.import_records(account())
    with pytest.raises(TillkeeperError, match=cause):
        desk.graph.invoke(given, ticket())
    assert (desk.tickets.find("T-1"), desk.graph.get_state(ticket()).values) == (None, {})


def test_a_ticket_needs_an_id(desk):
    with pytest.raises(TillkeeperError, match="thread_id"):
        desk.graph.invoke({"customer_id": None, "messages": [("user", "Hello")]})


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("card 4242 4242 4242 4242, thanks", "card [card ending 4242], thanks"),
        ("4242-4242-4242-4242 123", "[card ending 4242]"),
        ("amex 378282246310005.", "amex [card ending 0005]."),
        ("order 4242424242424241", "order 4242424242424241"),
    ],
)
def test_card_numbers_are_masked_and_other_numbers_are_not(written, kept):
    assert clean_message(written) == kept


def test_a_card_number_reaches_no_checkpoint_and_no_transcript(desk):
    desk.import_records(account())
    say(desk, f"{CHARGED_TWICE} My card is 5555555555554444.")
    assert "55555555" not in repr([*desk.graph.checkpointer.list(ticket()), desk.tickets.messages("T-1")])


def test_a_workspace_is_never_overwritten(desk):
    with pytest.raises(TillkeeperError, match="already has"):
        Desk.create(desk.path)


def test_a_broken_policy_is_named_with_its_line_when_the_desk_opens(desk):
    page = desk.path / "policies" / "charges.md"
    page.write_text(page.read_text().replace("charge.age_days", "charge.age", 1))
    with pytest.raises(TillkeeperError, match=r'policies/charges.md:\d+: unknown fact "charge.age" \(did you mean'):
        Desk.open(desk.path)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("tillkeeper.toml", 'biling = "sandbox"', "biling: there is no such setting"),
        ("tillkeeper.toml", "[controls]\ndaily_refund_cap = { usd = 5 }", "not a currency"),
        ("replies.toml", 'welcom = "Bye"', 'did you mean "welcome"'),
        ("replies.toml", 'done = "Done: {action}"', r"it has \{actions\}"),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(desk, file, text, cause):
    (desk.path / file).write_text(text)
    with pytest.raises(TillkeeperError, match=cause):
        Desk.open(desk.path)


def test_a_running_desk_takes_up_the_workspaces_own_wording(desk):
    desk.import_records(account(doubled=True))
    (desk.path / "replies.toml").write_text('opening = ""\ndone = "Sorted: we {actions}."')
    assert "Sorted: we refunded the extra $49.00" in say(desk, CHARGED_TWICE)["messages"][-1].text
