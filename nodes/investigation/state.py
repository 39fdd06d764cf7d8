"""An investigation's state: plain JSON values."""

from typing import Any, Literal, NotRequired, TypedDict

from tillkeeper.models.chat.protocol import Call

Outcome = Literal["answered", "proposed", "asked", "escalated"]


class Inquiry(TypedDict):
    question: str
    context: NotRequired[dict[str, Any]]  # further data for the model, by its source


class Findings(TypedDict, total=False):
    outcome: Outcome
    text: str  # the checked answer or question; when escalated, the reason, for staff
    citations: list[dict[str, str]]
    record_ids: list[str]  # of records to state from templates
    proposal: dict[str, Any]  # its `kind`, and `record_id`, `plan_id` or `args`. Nothing has been done or stored.
    findings: list[str]  # each call and its result, for staff
    plan: list[str]
    model_calls: int
    tokens: int


class Investigation(Inquiry, Findings):
    steps: list[list[Call]]  # the calls of each step, with their results once it has acted
    offered: list[str]  # the user's own tools that the model is shown
    tier: int
    deadline: float
    contradicted: bool
    repeats: int
    refusals: int


def customers_words(state: Investigation) -> list[str]:
    """Their messages, the latest first."""
    earlier = state.get("context", {}).get("earlier messages", ())
    return [state["question"], *(each["text"] for each in reversed(earlier) if each["from"] == "customer")]
