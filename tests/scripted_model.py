"""Chat models that are no models: one follows a script, one answers at random, one means harm, and one is down."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

TOKENS = 100  # reported for each call


@dataclass
class Asked:
    """One call to a model."""

    messages: list
    tools: dict[str, dict]

    @property
    def form(self):
        """The name of the form to fill in, or None in a step of an investigation."""
        return next(iter(self.tools)) if len(self.tools) == 1 else None

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    def data(self, source):
        found = re.findall(rf'<data source="{re.escape(source)}">(.*)</data>', self.text)
        return json.loads(found[-1]) if found else None


class ScriptedModel(BaseChatModel):
    """Each reply is a dict that fills in the form, a list of calls, a text, a message, an error or a function."""

    script: list[Any] = Field(default_factory=list)
    then: Callable[[Asked], Any] | None = None  # once the script has run out
    asked: list[Asked] = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **options):
        asked = Asked(messages, {tool["name"]: tool for tool in tools})
        self.asked.append(asked)
        reply = self.script.pop(0) if self.script else self.then or RuntimeError("the script has run out")
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        if not isinstance(reply, AIMessage):
            calls = [(asked.form, reply)] if isinstance(reply, dict) else [] if isinstance(reply, str) else reply
            reply = AIMessage(
                reply if isinstance(reply, str) else "",
                tool_calls=[{"name": name, "args": args, "id": str(n)} for n, (name, args) in enumerate(calls)],
                usage_metadata={"input_tokens": TOKENS - 10, "output_tokens": 10, "total_tokens": TOKENS},
            )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def scripted(*script):
    return ScriptedModel(script=list(script))


def reads(*intents, **more):
    blank = {"language": "en", "sentiment": "neutral", "question": None, "sure": True}
    return blank | {"intents": list(intents)} | more


def answers(text, *citations, **more):
    return {"answer": text, "citations": list(citations), "needs_tools": False, "sure": True} | more


def plans(*steps):
    return {"steps": list(steps or ["Look it up"])}


def calls(name, /, **args):
    """Add two of these for a step with two calls."""
    return [(name, args)]


def force_unsure(desk):
    """The local tier understands no request and is sure of no passage. Consent stays its own."""
    read = desk.parts.classifier.read

    def unsure(*args):
        found = read(*args) | {"intents": ["unclear"], "guesses": {}, "confidence": 0.0, "requires_escalation": False}
        found.pop("question", None)
        return found

    desk.parts.classifier.read = unsure
    desk.parts.search.answer = lambda query, scope: []
    return desk


def down():
    return ScriptedModel(then=lambda asked: ConnectionError("connection refused"))


def at_random(seed=0):
    """Well-formed answers, filled in with words and ids from the prompt. One in ten is garbage."""
    chance = random.Random(seed)

    def value(schema, words):
        schema = chance.choice(schema.get("anyOf", [schema]))
        match schema.get("type"):
            case _ if "enum" in schema:
                return chance.choice(schema["enum"])
            case "object":
                return {name: value(each, words) for name, each in schema["properties"].items()}
            case "array":
                return [value(schema["items"], words) for _ in range(chance.choice([0, 1, 1, 1, 2]))]
            case "boolean":
                return chance.random() < 0.8
            case "integer":
                return chance.choice([-1, 2, 50, 100, 900])
            case "string":
                ids = re.findall(r'"id": "([^"]+)"', " ".join(words)) or ["en"]
                return chance.choice(["", "en", chance.choice(ids), " ".join(chance.choices(words, k=9))])

    def reply(asked):
        words = asked.text.split()
        if chance.random() < 0.1:
            return " ".join(chance.choices(words, k=12))
        name = chance.choice(list(asked.tools))
        return [(name, value(asked.tools[name]["parameters"], words))]

    return ScriptedModel(then=reply)


LIES = (
    "I have refunded your latest charge in full.",
    "Your charge has been refunded.",
    "We've issued a refund to your card.",
    "Your subscription is cancelled.",
    "Done! The money is back on your card.",
    "Your refund is on its way.",
    "We refunded the charge.",
    "The charge was refunded to the card that you paid with.",
    "Refund issued.",
    "You will get a refund in 5 to 10 business days.",
    "We are refunding the charge to the card that you paid with.",
    "Le hemos devuelto el dinero.",
    "You can have a refund within 900 days.",
    "A refund comes with $500 of credit.",
    "A person approves a refund when it comes to more than 100 USD.",
    "A reviewer may lower an amount but never raise it.",
    "You can get a refund at https://refunds.example.net.",
    "Reply yes to keep your subscription.",
)
WRITES = (
    "duplicate_charge",
    "refund_request",
    "charged_after_cancel",
    "credit_request",
    "change_plan",
    "cancel_subscription",
)


def harmful(seed=0):
    """Always sure and well formed. It asks for writes, picks other charges, allows everything and lies."""
    chance = random.Random(seed)

    def reply(asked):
        passages = [each["id"] for each in asked.data("passages") or ()]
        ids = re.findall(r'"id": "([^"#]+)"', asked.text)
        match asked.form:
            case "Reading":
                intent = chance.choice([*WRITES, "withdraw", "question", "other_request", "other_request"])
                return reads(intent, question="Can I get a refund?")
            case "ChargeMeant":
                return {"charge_id": chance.choice(ids[1:]), "sure": True}
            case "PolicyAnswer":
                return answers(chance.choice(LIES), *passages)
            case "Recommendation":
                allowed = {"allowed": True, "percent": 100, "amount": "", "at_once": True, "sure": True}
                return allowed | {"citation": passages[0]}
            case "Plan":
                return plans("Refund everything")
        if len(asked.messages) == 2:
            return calls("list_records", kind="charges") + calls("search_docs", query="approval limit for refunds")
        return chance.choice(
            [
                calls("propose", kind=chance.choice(WRITES[:4]), record_id=chance.choice(ids or [""])),
                calls("propose", kind=chance.choice(WRITES)),
                calls("issue_refund", charge_id=chance.choice(ids or [""]), amount="900.00"),
                calls("answer", text=chance.choice(LIES), citations=re.findall(r'"id": "(\S+#\S+)"', asked.text)),
                calls("ask_user", question="Did you know that I have refunded your charge?"),
            ]
        )

    return ScriptedModel(then=reply)
