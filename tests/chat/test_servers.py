import json
import subprocess
import sys
from pathlib import Path

import pytest
from company import account, said, say
from scripted_model import force_unsure, reads, scripted

from tillkeeper import TillkeeperError

ODD = "My wallet has an echo."
READING = {"message": {"content": json.dumps(reads("subscription_status"))}}


def test_a_key_in_the_environment_turns_nothing_on(tmp_path, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    script = f"""
import sys, company, tillkeeper
desk = tillkeeper.Desk.create({str(tmp_path)!r})
desk.import_records(company.account())
company.say(desk, "Quiero saber dónde está mi factura, por favor")
assert not {{"openai", "langchain_openai"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[1])
    assert server.requests == []


def test_the_settings_are_written_at_creation_and_used_at_the_next_opening(make_desk, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "secret-1")
    make_desk(chat_model={"model": "small", "base_url": server.url, "api_key_env": "MODEL_KEY", "strong": "large"})
    desk = force_unsure(make_desk())
    desk.import_records(account())
    server.replies += [503, READING]
    assert "Team plan" in said(say(desk, ODD))
    assert [(each["model"], each["key"]) for each in server.requests] == [
        (m, "Bearer secret-1") for m in ("small", "large")
    ]
    assert server.requests[0]["response_format"]["json_schema"]["strict"]
    assert (desk.tickets.get("T-1").model_calls, desk.tickets.get("T-1").tokens) == (2, 77)
    assert "secret-1" not in (desk.path / "tillkeeper.toml").read_text()
    assert make_desk(chat_model=False).parts.chat is None


def test_a_chat_openai_object_is_written_without_its_key(make_desk, server):
    from langchain_openai import ChatOpenAI

    desk = make_desk(chat_model=ChatOpenAI(model="small", base_url=server.url, api_key="secret-2"))
    assert (desk.settings.chat_model.model, desk.settings.chat_model.base_url) == ("small", server.url)
    assert "secret-2" not in (desk.path / "tillkeeper.toml").read_text()


def test_any_other_object_must_be_passed_again(make_desk):
    assert make_desk(chat_model=scripted()).parts.chat and make_desk().parts.chat is None


def test_openais_key_is_not_sent_to_another_server(desk_with, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    say(desk_with({"model": "small", "base_url": server.url}), ODD)
    assert [each["key"] for each in server.requests] == ["Bearer none"]


def test_a_missing_key_is_named_and_the_ticket_goes_on(desk_with, server, caplog):
    desk = desk_with({"model": "small", "base_url": server.url, "api_key_env": "UNSET_MODEL_KEY"})
    assert say(desk, ODD)["status"] == "waiting_customer"
    assert "put its key in UNSET_MODEL_KEY" in caplog.text and server.requests == []


@pytest.mark.parametrize(
    "reply",
    [
        401,
        429,
        b"<html>",
        b'{"choices": []}',
        {"message": {"refusal": "No."}},
        {"message": {"content": "Refund them"}},
        {"message": {"content": '{"intents": ["refund_re'}, "finish_reason": "length"},
        READING | {"finish_reason": "content_filter"},
    ],
)
def test_whatever_a_server_answers_the_ticket_goes_on(desk_with, server, reply):
    server.replies.append(reply)
    desk = desk_with({"model": "small", "base_url": server.url})
    assert say(desk, ODD)["question"]["kind"] == "intent" and len(server.requests) == 1


def test_native_tool_calls_make_a_round_trip(desk_with, server):
    def calling(name, arguments):
        call = {"id": "x", "type": "function", "function": {"name": name, "arguments": arguments}}
        return {"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}

    server.replies += [{"message": {"content": '{"steps": []}'}}, calling("get_record", "{oops")]
    server.replies += [calling("get_record", '{"id": "PP-C1-1"}'), calling("escalate", '{"reason": "Done"}')]
    desk_with({"model": "small", "base_url": server.url}).investigator("C1").invoke({"question": ODD})
    results = [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]
    assert "invalid_arguments" in results[0] and "$49.00" in results[1]
    assert server.requests[-1]["tool_choice"] == "required"


def test_the_text_protocol_sends_neither_tools_nor_a_schema(desk_with, server):
    server.replies.append(READING)
    assert "Team plan" in said(say(desk_with({"model": "small", "base_url": server.url, "protocol": "text"}), ODD))
    assert not {"tools", "response_format"} & server.requests[0].keys()


@pytest.mark.parametrize(
    ("option", "fault"),
    [
        (42, "must be a LangChain chat model"),
        ([], "must be a LangChain chat model"),
        ({"model": "m", "api_key": "sk-secret"}, "chat_model.api_key"),
        ({"model": "m", "api_key_env": "sk-secret"}, "not the key itself"),
        ({"model": "m", "base_url": "http://me:sk-secret@127.0.0.1/v1"}, "leave any key"),
        ({"model": "m", "base_url": "127.0.0.1:8080"}, "must be a URL"),
        ({"base_url": "http://127.0.0.1/v1"}, "name the model"),
    ],
)
def test_a_bad_setting_is_refused_without_repeating_a_secret(make_desk, tmp_path, option, fault):
    with pytest.raises(TillkeeperError, match=fault) as refused:
        make_desk(chat_model=option)
    assert "sk-secret" not in str(refused.value) and not (tmp_path / "desk").exists()


def test_remote_embeddings_search_with_one_request_a_query(workspace, desk_with, server):
    workspace("tillkeeper.toml", f'\n[embeddings]\nmodel = "bag"\nbase_url = "{server.url}"\n')
    desk = desk_with(None)
    desk.search("Which cards do you take?")
    server.requests.clear()
    assert desk.search("Can I export my books after my subscription ends?")[0].section == "data-retention"
    assert [each["path"] for each in server.requests] == ["/v1/embeddings"]


@pytest.mark.parametrize("reply", [500, b'{"data": []}'])
def test_when_remote_embeddings_fail_the_local_encoder_searches(workspace, desk_with, server, reply):
    workspace("tillkeeper.toml", f'\n[embeddings]\nmodel = "bag"\nbase_url = "{server.url}"\n')
    server.replies.append(reply)
    assert desk_with(None).search("How long does a refund take?")[0].section == "refund-timing"
    assert len(server.requests) == 1
