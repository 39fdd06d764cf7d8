"""What a customer's message means, whichever model read it."""

from collections.abc import Sequence
from typing import Literal, NotRequired, Protocol, TypedDict

import numpy as np
from numpy.typing import NDArray

Intent = Literal[
    "duplicate_charge",
    "refund_request",
    "charged_after_cancel",
    "credit_request",
    "change_plan",
    "cancel_subscription",
    "refund_status",
    "payment_status",
    "payment_failed",
    "invoice_lookup",
    "explain_charge",
    "subscription_status",
    "order_status",
    "ticket_history",
    "happened_again",
    "question",
    "other_request",
    "human",
    "alarm",
    "off_topic",
    "withdraw",
    "thanks",
    "no_request",
    "unclear",
]

Consent = Literal["yes", "no", "hedge"]
LATEST = "the latest"


class Mentions(TypedDict):
    """What a text names. None of it is trusted until it matches the customer's own records."""

    ids: list[str]  # as written, without a leading "#"
    amounts: list[str]  # decimals in major units
    dates: list[str]  # "2026-03-05", or "2026-03" for a whole month
    plans: list[str]  # names as the catalogue spells them: the wanted one first, those left or refused last
    spared: NotRequired[list[str]]  # those of the ids, amounts and dates that it rules out, or `LATEST`
    interval: NotRequired[str]  # "month" or "year", when one is asked for
    direction: NotRequired[str]  # "up" or "down", when a dearer or a cheaper plan is asked for


class Classification(Mentions):
    intents: list[Intent]  # what is asked, the main request first; ["unclear"] when the reader does not know
    sentiment: Literal["negative", "neutral", "positive"]
    requires_escalation: bool  # a person was asked for, or there is fraud, a chargeback or legal action
    confidence: float
    guesses: dict[str, float]  # the likeliest few intents with their probabilities, sure or not
    language: str  # "en", another ISO 639-1 code, or "other"
    source: str  # "local", or the tier of chat model that read it
    question: NotRequired[str]  # with the intent "question": the sentences that ask it


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the vectors in caches: another name, other vectors."""

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""
