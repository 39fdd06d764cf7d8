"""What the nodes ask of a chat model: each task's instructions, and the form of its answer."""

from typing import Literal

from pydantic import Field

from tillkeeper.domain.understanding import Intent
from tillkeeper.models.chat.prompts import WRITING
from tillkeeper.models.chat.tiers import Form

READ = """Say what the customer's last message asks for, in any language.
Leave out what they only suppose, deny or quote.
duplicate_charge: they were charged twice for one thing
refund_request: they want a payment back
charged_after_cancel: they were charged after cancelling
credit_request: they want credit on their account
change_plan: they want another plan
cancel_subscription: they want to end a subscription
refund_status, payment_status, order_status, subscription_status: they ask where that stands
payment_failed: a payment of theirs failed
invoice_lookup: they want an invoice or receipt
explain_charge: they ask what one charge is for
ticket_history: they ask what came of an earlier ticket
happened_again: an earlier problem is back, and they do not say which
question: they ask about the company's policy, or how to do something
other_request: anything else about their account, or whatever needs several look-ups or a calculation
human: they want a person
alarm: fraud, a stolen card, a chargeback or legal action
off_topic: nothing to do with their account
withdraw: they take back an earlier request
thanks, no_request: they ask for nothing
unclear: you cannot tell"""


class Reading(Form):
    """What a customer's message asks for."""

    intents: list[Intent] = Field(max_length=3, description="One to three, the main request first")
    language: str = Field(description="The message's ISO 639-1 code, such as en")
    sentiment: Literal["negative", "neutral", "positive"]
    question: str | None = Field(description="With the intent question: that question, in English. Otherwise null")
    sure: bool = Field(description="False if you are guessing")

    @property
    def settled(self) -> bool:
        return self.sure and bool(self.intents) and "unclear" not in self.intents


PICK = "Say which of these charges the customer means. If they point to none in particular, it is the latest."


class ChargeMeant(Form):
    """The charge that a customer is writing about."""

    charge_id: str = Field(description="The id of one of the listed charges")
    sure: bool = Field(description="False if several fit, or none")


ANSWER = f"Answer the customer's question from the handbook's passages alone. {WRITING}"


class PolicyAnswer(Form):
    """An answer to a customer's question."""

    citations: list[str] = Field(description="The ids of the passages that the answer rests on")
    answer: str
    needs_tools: bool = Field(description="True if answering takes a calculation, or the customer's own records")
    sure: bool = Field(description="False if the passages do not answer the question")

    @property
    def settled(self) -> bool:
        return self.sure or self.needs_tools


PROPOSE = (
    "No rule decides this request. Say whether one of the handbook's passages allows it, given the facts, in which "
    "money is in minor units. A person will review what you say. Do no arithmetic."
)


class Recommendation(Form):
    """What the handbook's prose says of a request."""

    citation: str = Field(description="The id of the passage that decides it")
    allowed: bool
    percent: int = Field(description="Of the charge, to refund or credit: 100, or a percentage that the passage names")
    amount: str = Field(description="A fixed sum that the passage names instead, such as 10.00. Otherwise empty")
    at_once: bool = Field(description="Whether a subscription changes now, and not at the end of its period")
    sure: bool = Field(description="False if no passage decides it")


PLAN = "Plan how to find out what the customer needs with these tools, in at most four short steps."
REPLAN = "The last result contradicts the plan. Make a new one from what is known now, in at most four short steps."


class Plan(Form):
    """The next steps of an investigation."""

    steps: list[str]


INVESTIGATE = (
    "Find out what the customer needs, following the plan. Always reply by calling tools, and never repeat a call. "
    "When a result contradicts the plan, call revise_plan. Use the calculator for all arithmetic. You cannot change "
    "anything: a change that you propose is put to the rules and to the customer. End with answer, a proposal, "
    f"ask_user or escalate. In what you write to the customer: {WRITING}"
)
