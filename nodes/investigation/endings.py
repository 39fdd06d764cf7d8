"""The tools with which a model ends an investigation. Each only states a wish, which is then checked."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tillkeeper.tools.definitions import Tool

Change = Literal[
    "duplicate_charge", "charged_after_cancel", "refund_request", "credit_request", "change_plan", "cancel_subscription"
]


@Tool
def answer(
    text: Annotated[str, "For the customer. May be empty if the records say it all"],
    citations: Annotated[tuple[str, ...], "The ids of the passages that it rests on"] = (),
    record_ids: Annotated[tuple[str, ...], Field(max_length=5), "Records whose state the desk should add"] = (),
) -> dict[str, Any]:
    """End by answering the customer. Do not say what was paid, refunded or cancelled: name those records."""
    return {"outcome": "answered", "text": text, "citations": citations, "record_ids": record_ids}


@Tool
def propose(
    kind: Change,
    record_id: Annotated[str, "The charge or subscription that it is about"] = "",
    plan_id: Annotated[str, "With change_plan: the new plan"] = "",
) -> dict[str, Any]:
    """End by proposing the change that the customer asks for. The rules decide it, and set any amount."""
    return {"outcome": "proposed", "proposal": {"kind": kind, "record_id": record_id, "plan_id": plan_id}}


@Tool
def ask_user(question: Annotated[str, "One short question"]) -> dict[str, Any]:
    """End by asking the customer for something that no tool can tell you."""
    return {"outcome": "asked", "text": question}


@Tool
def escalate(reason: Annotated[str, "For staff, in a sentence"]) -> dict[str, Any]:
    """End by handing the ticket to a person, with what you have found."""
    return {"outcome": "escalated", "text": f'The chat model gave it up: "{" ".join(reason.split())[:300]}"'}


@Tool
def revise_plan(steps: Annotated[list[str], "At most four short steps"]) -> list[str]:
    """Replace the plan, when a result contradicts it."""
    return short(steps)


def short(plan: list[str]) -> list[str]:
    return [step[:200].encode(errors="replace").decode() for step in plan[:4]]
