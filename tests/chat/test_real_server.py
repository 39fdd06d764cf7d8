"""The protocol, against a real OpenAI-compatible server. Its model is tiny, so nothing here judges what it says."""

import os

import pytest
from company import say

from tillkeeper import read_tool
from tillkeeper.models.chat.forms import READ, Reading
from tillkeeper.models.chat.prompts import prompt
from tillkeeper.models.chat.tier import Meter
from tillkeeper.tools.running import run_calls

URL = os.environ.get("TILLKEEPER_TEST_CHAT_URL")
pytestmark = pytest.mark.skipif(not URL, reason="needs a server: .ci/llama starts one")


@read_tool
def weather(city: str):
    """The weather in a city."""
    return "Rain"


@pytest.fixture
def desk(desk_with):
    from langchain_openai import ChatOpenAI

    patient = {"model": "tiny", "base_url": URL, "timeout_seconds": 300}
    desk = desk_with(patient)
    model = desk.parts.chat.tiers[0].model
    assert isinstance(model, ChatOpenAI)
    model.temperature = 0  # the same answers at every run
    return desk


def test_a_message_is_classified_and_the_ticket_counts_the_call(desk):
    text = "Please cancel my subscription."
    meter = Meter()
    reading = desk.parts.chat.tiers[0].structured(Reading, prompt(READ, {"customer's last message": text}), meter)
    assert isinstance(reading, Reading) and meter.tokens > 100
    before = desk.export_records("C1")
    assert say(desk, text)["messages"][-1].type == "ai"
    assert desk.tickets.get("T-1").tokens > 100 and desk.export_records("C1") == before


def test_a_tool_call_makes_a_round_trip(desk):
    tier, messages = desk.parts.chat.tiers[0], prompt("Call the weather tool.", {"question": "Weather in Paris?"})
    first, second = Meter(), Meter()
    call = tier.next_calls(messages, [], [weather.spec], first)[0]
    assert call["name"] == "weather"
    (call["result"],) = run_calls([(weather, call["args"])], None, float("inf"))
    assert call["result"] == {"value": "Rain"}
    tier.next_calls(messages, [[call]], [weather.spec], second)
    assert second.calls == 1 and second.tokens > first.tokens  # the server read the call and its result
