import re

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
        ("exp 12/2028 4242 4242 4242 4242, thanks", "exp [hidden] [card ending 4242], thanks"),
        ("ref 40417 4111 1111 1111 1111", "ref 40417 [card ending 1111]"),
        ("4111 1111 1111 1111 40417", "[card ending 1111] 40417"),
        ("HSBC-4242424242424242", "HSBC-[card ending 4242]"),
        ("Visa-4242424242424242", "Visa-[card ending 4242]"),
        ("VISA4242424242424242", "VISA[card ending 4242]"),
        ("it is4242424242424242", "it is[card ending 4242]"),
        ("4242 4242 4242 4242 12/28 123", "[card ending 4242]"),
        ("4242424242424242, exp. 12/2028, CVV: 123. Thanks", "[card ending 4242]. Thanks"),
        ("42424242424242421228123", "[card ending 4242]"),
        ("424242424242424212/28", "[card ending 4242]"),
        ("4242424242424242 (exp 12/27, CVV - 123)", "[card ending 4242] (exp [hidden], CVV - [hidden])"),
        ("4242424242424242\nName: A\nExpiry: 12/27", "[card ending 4242]\nName: A\nExpiry: [hidden]"),
        ("4242424242424242 valid thru 12/27", "[card ending 4242] valid thru [hidden]"),
        ("4242424242424242, the code on the back is 123", "[card ending 4242], the code on the back is [hidden]"),
        ("4242424242424242. My plan expires 12/27/2026", "[card ending 4242]. My plan expires 12/27/2026"),
        ("My CVC is 123 for 4242424242424242", "My CVC is [hidden] for [card ending 4242]"),
        ("4242 4242 4242 4242 199.00 was taken", "[card ending 4242] 199.00 was taken"),
        ("4242 4242 4242 4242 12/10/2026", "[card ending 4242] 12/10/2026"),
        ("4111111111111111 5555555555554444", "[card ending 1111] [card ending 4444]"),
        ("4111 - 1111 \u2013 1111\n1111", "[card ending 1111]"),
        ("3782 822463 10005 1234", "[card ending 0005]"),
        ("41111111 11111111", "[card ending 1111]"),
        (" ".join("4111111111111111"), "[card ending 1111]"),
    ],
)
def test_card_numbers_are_masked_and_other_numbers_are_not(written, kept):
    assert clean_message(written) == kept


@pytest.mark.parametrize(
    "written",
    [
        "order 4242424242424241",
        "INV-4242424242424242",
        "ch_4242424242424242",
        "550e8400-4242-4242-4242-424242424242",
        "tracking 9400111899223197428490",
        " ".join(map(str, range(40400, 40500))),
        "49.00 " * 50,
    ],
    ids=lambda written: written[:20],
)
def test_references_stay_readable(written):
    assert clean_message(written) == written


def test_no_neighbouring_number_hides_a_card_from_the_mask():
    for number in range(2000, 7000, 7):
        for text in (f"{number} 4000 0566 5566 5556", f"4000 0566 5566 5556 {number}", f"{number}1 4000056655665556"):
            assert "0566" not in clean_message(text) and "4000 0" not in clean_message(text)


@pytest.mark.parametrize("card", ["5555555555554444", "exp 12/2028 5555 5555 5555 4444", "MC-5555555555554444 12/28"])
def test_a_card_number_reaches_no_checkpoint_and_no_transcript(desk, card):
    desk.import_records(account())
    say(desk, f"{CHARGED_TWICE} My card is {card}.")
    stored = repr([*desk.graph.checkpointer.list(ticket()), desk.tickets.messages("T-1")])
    assert "55555555" not in stored and "5555 5555" not in stored and "[card ending 4444]" in stored


@pytest.mark.parametrize("beside", ["desk", "elsewhere"])
def test_a_relative_encoder_folder_is_found_in_the_workspace_or_the_working_directory(
    make_desk, tmp_path, monkeypatch, beside
):
    settings = make_desk().path / "tillkeeper.toml"
    settings.write_text(f'encoder = "models/small"\n{settings.read_text()}')
    folder = tmp_path / beside / "models" / "small"
    folder.mkdir(parents=True)
    for name in ("tokenizer.json", "model.onnx"):
        (folder / name).write_text("damaged")
    (tmp_path / "elsewhere").mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / "elsewhere")
    with pytest.raises(TillkeeperError, match=f"Replace or delete the files in {re.escape(str(folder))}"):
        say(make_desk(), CHARGED_TWICE, customer=None)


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
