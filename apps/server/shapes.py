"""What the API takes and gives. A response has only the fields named here, so nothing for staff leaks by accident."""

from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import Header, Path, Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.messages import MAX_CHARACTERS, clean_message
from tillkeeper.domain.staff import MAX_PART
from tillkeeper.graphs.door import MAX_ID, check_id
from tillkeeper.nodes.state import Status
from tillkeeper.tools.verdicts import MAX_NOTE


def _message_id(key: str) -> str:
    if key.startswith("re:"):
        raise InvalidInput('ids that start with "re:" belong to the desk\'s replies: choose another')
    return key


Id = Annotated[str, Field(min_length=1, max_length=MAX_ID), AfterValidator(lambda text: check_id(text, "it"))]
Text = Annotated[str, Field(json_schema_extra={"minLength": 1, "maxLength": MAX_CHARACTERS})]
Note = Annotated[str, Field(max_length=MAX_NOTE), AfterValidator(lambda text: text.strip() and clean_message(text))]
InPath = Annotated[Id, BeforeValidator(lambda text: unquote(text)), Path()]  # `Guard` leaves the path escaped
Key = Annotated[
    Id,
    AfterValidator(_message_id),
    Header(alias="Idempotency-Key", description="The message's id. Sending it again does nothing twice."),
]
Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Requester(Given):
    email: str | None = None
    role: str | None = None


class CustomerMessage(Given):
    customer_id: Id | None = Field(description="The customer whom you have authenticated, or null for a stranger.")
    text: Text
    requester: Requester | None = None
    quote_id: Id | None = Field(None, description='From a confirm button: its quote, with the text "Yes" or "No".')


class Staff(Given):
    by: Annotated[Id, Field(max_length=MAX_PART)] | None = Field(
        default=None, description="The person in your help desk. A reviewer's name always comes from the credential."
    )


class StaffMessage(Staff):
    text: Text


class Amount(Given):
    amount: str = Field(pattern=r"^[0-9]{1,15}(\.[0-9]{1,4})?$", description="In major units, such as 49.00.")


class EditedAction(Given):
    name: Id
    args: Amount


class Decision(Given):
    type: Literal["approve", "edit", "reject"]
    edited_action: EditedAction | None = None
    message: Note = Field("", description="For the audit. The customer never sees it.")


class Verdict(Given):
    decisions: list[Decision] = Field(min_length=1, max_length=200, description="One for each action, in order.")


class Outcome(Given):
    done: bool
    note: Note = Field("", description="The billing system's reference, or why it failed.")


class Error(BaseModel):
    error: str


class Health(BaseModel):
    status: Literal["ok"]


class Citation(BaseModel):
    document: str
    version: str
    section: str


class Message(BaseModel):
    id: str
    role: Literal["customer", "desk", "staff"]
    text: str
    at: str
    citations: list[Citation]


class TicketState(BaseModel):
    ticket_id: str
    customer_id: str | None
    status: Literal["new", Status]
    question: dict[str, Any] | None = Field(description="What the desk is asking. A `confirm` has a `quote_id`.")


class Answer(TicketState):
    reply: Message | None = Field(description="Null: send the customer nothing.")


class Queued(BaseModel):
    ticket_id: str
    message_id: str
    status: Literal["queued"] = "queued"


class Ticket(TicketState):
    created_at: str
    updated_at: str
    messages: list[Message]


class Approval(BaseModel):
    approval_id: str
    ticket_id: str
    customer_id: str
    status: str
    action_requests: list[dict[str, Any]]
    review_configs: list[dict[str, Any]]
    reasons: list[str]
    evidence: list[dict[str, Any]]
    expires_at: str | None
    approvers: int
    approved_by: list[str]


class Decided(Answer):
    approval: Approval
    notice: str


class Handoff(BaseModel):
    id: str
    ticket_id: str
    customer_id: str | None
    cause: str
    reason: str
    summary: str
    opened_at: str
    staff: str | None


class ManualAction(BaseModel):
    id: str
    ticket_id: str
    customer_id: str
    name: str
    args: dict[str, Any]
    since: str
    unknown: bool = Field(description="It was sent, and may have happened: look in the billing system first.")


class Approvals(BaseModel):
    total: int
    items: list[Approval]


class Handoffs(BaseModel):
    total: int
    items: list[Handoff]


class ManualActions(BaseModel):
    total: int
    items: list[ManualAction]
