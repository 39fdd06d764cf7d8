"""A ticket's state: JSON values and messages only. Money is never read from here, only from the ledger."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

from tillkeeper.domain.understanding import Classification, Mentions

WINDOW = 12  # messages kept in the state; `desk.tickets` has the whole transcript

Status = Literal["resolved", "waiting_customer", "waiting_approval", "waiting_staff", "handed_off"]


def latest_messages(old: list[AnyMessage], new: Any) -> list[AnyMessage]:
    return cast(list[AnyMessage], add_messages(cast(Any, old), new))[-WINDOW:]


class Turn(TypedDict):
    """One pass from `classify` or `wake` to `reply`."""

    id: str  # the id of the customer's message, if there is one
    ticket_id: str
    customer_id: str | None
    at: str
    reading: bool  # a customer's message is to be read; False when only the ledger has news, or a person has the ticket
    first: bool


class Ask(Mentions):
    """One request of a message, on its way through the graph."""

    kind: str  # an intent
    asked_at: str
    text: NotRequired[str]  # of a policy question
    tries: NotRequired[int]  # questions that the customer has been asked about it
    pointer: NotRequired[str]  # how its words point back at a pinned record
    charge_id: NotRequired[str]  # the one that the customer picked from a list
    charge_ids: NotRequired[list[str]]
    subscription_id: NotRequired[str]
    plan_id: NotRequired[str]
    plan_asked_for: NotRequired[str]  # the one of `plans` that its words plainly ask to move to
    earlier: NotRequired[bool]  # its words may mean a charge before the latest
    order: NotRequired[str]  # the one of `ids` that its words call an order
    args: NotRequired[dict[str, Any]]  # of a user's own write tool, whose name is the `kind`
    inferred: NotRequired[bool]  # a chat model read it, or its charge is a guess
    cause: NotRequired[str]  # of a hand-off that waits for a review to end; `text` is its reason


def blank_ask(kind: str, asked_at: str) -> Ask:
    return Ask(kind=kind, asked_at=asked_at, ids=[], amounts=[], dates=[], plans=[])


class Outgoing(TypedDict, total=False):
    """The reply so far. Build it with `Draft`."""

    lines: list[str]
    stated: list[str]  # each line about one record or proposal, after that one's id
    citations: list[dict[str, str]]
    question: dict[str, Any]
    handoff: dict[str, str]  # cause, reason
    consent: dict[str, Any]  # quote_id, agreed
    withdraw: bool
    told: dict[str, int]  # the version of each proposal that the lines report
    topics: list[str]
    pins: dict[str, list[str]]  # the records that the lines speak of, by kind
    silent: bool


class TicketInput(TypedDict):
    customer_id: str | None
    messages: Annotated[list[AnyMessage], latest_messages]
    requester: NotRequired[dict[str, str]]


class TicketOutput(TicketInput):
    status: Status
    question: dict[str, Any] | None
    citations: list[dict[str, str]]
    classification: Classification
    silent: bool  # send the customer nothing: a person is talking to them, or the rule runs in shadow
    notice: str | None  # for staff only: what came of a reviewer's answer, or a shadow rule's private note


class TicketState(TicketOutput):
    turn: Turn
    asks: list[Ask]  # being handled now
    agenda: list[Ask]  # waiting their turn; the first is the one that an open question is about
    outgoing: Outgoing
    evidence: dict[str, Any]  # what the last step looked at, for `tillkeeper show`


CARRIED = ("customer_id", "turn", "agenda")  # what a paused ticket needs of its checkpoint
Update = dict[str, Any]
