"""How the intents relate, and how sure a reading must be before the desk acts on it."""

from collections.abc import Mapping
from functools import cache

# Within a family the records or a person settle which was meant, so its members pool their probability.
FAMILIES = (
    ("duplicate_charge", "refund_request", "charged_after_cancel"),
    ("payment_status", "payment_failed", "explain_charge", "invoice_lookup"),
    ("refund_status", "ticket_history"),
    ("off_topic", "other_request", "human", "alarm"),
    ("thanks", "no_request", "withdraw"),
    ("unclear", "filler"),
)
# What may stand beside another request in one message.
REQUESTS = frozenset(
    {
        *FAMILIES[0],
        *FAMILIES[1],
        *FAMILIES[2],
        "credit_request",
        "change_plan",
        "cancel_subscription",
        "subscription_status",
        "order_status",
        "question",
        "other_request",
        "human",
        "alarm",
    }
)
_ONE_REQUEST = (
    *FAMILIES[:3],
    ("cancel_subscription", "change_plan"),
    ("cancel_subscription", "refund_request"),
    ("cancel_subscription", "charged_after_cancel"),
    ("refund_request", "credit_request"),
    *(("refund_status", intent) for intent in FAMILIES[0]),
    *(("explain_charge", intent) for intent in FAMILIES[0]),
    *(("payment_status", intent) for intent in (*FAMILIES[0], "refund_status")),
    ("duplicate_charge", "payment_failed"),
)
SURE = 0.6  # below this, one question costs less than the wrong readings would
SURE_TO_DO_NOTHING = 0.7  # a request read as none is dropped, and nobody learns of it
ALARMING = 0.3  # a missed alarm costs more than a needless hand-off


@cache
def family(intent: str) -> tuple[str, ...]:
    return next((members for members in FAMILIES if intent in members), (intent,))


def pooled(scores: Mapping[str, float], intent: str) -> float:
    return sum(scores[member] for member in family(intent))


def likeliest(scores: Mapping[str, float]) -> str:
    """The likeliest member of the likeliest family."""
    leaders = sorted(scores, key=scores.__getitem__, reverse=True)[:4]
    return max(leaders, key=lambda intent: pooled(scores, intent))


@cache
def go_together(first: str, second: str) -> bool:
    """Whether these are two requests, and not two ways to read or to word one."""
    return (
        first != second
        and {first, second} <= REQUESTS
        and not any(first in members and second in members for members in _ONE_REQUEST)
    )
