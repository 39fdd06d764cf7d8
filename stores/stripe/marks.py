"""Where an action leaves its id in Stripe, in the same request that carries it out."""

from hashlib import blake2b

from tillkeeper.domain.billing import Action
from tillkeeper.stores.stripe.api import Json

PREFIX = "tillkeeper_"
ACTION = f"{PREFIX}action"  # on a record that one action made: a refund, a credit, a voided invoice
ACTIONS = f"{PREFIX}actions"  # on a record that many may change: a subscription or its schedule
REASON = f"{PREFIX}reason"
REPLACES = f"{PREFIX}replaces"  # on a subscription: the schedule that an immediate change has made obsolete
KEPT = 29  # as many digests as fit in a metadata value's 500 characters


def idempotency_key(action: Action) -> str:
    return f"tillkeeper-{action.id}"


def made_by(action: Action, records: list[Json]) -> Json | None:
    return next((record for record in records if metadata(record).get(ACTION) == action.id), None)


def changed_by(action: Action, record: Json | None) -> bool:
    return _digest(action) in metadata(record).get(ACTIONS, "").split()


def adding(action: Action, record: Json) -> dict[str, str]:
    """The metadata that adds an action to those that have changed a record."""
    digests = [*metadata(record).get(ACTIONS, "").split(), _digest(action)]
    return {ACTIONS: " ".join(digests[-KEPT:])}


def comment(action: Action) -> str:
    """A cancellation takes no metadata, only a comment."""
    return f"Tillkeeper action {action.id}"


def metadata(record: Json | None) -> dict[str, str]:
    return (record or {}).get("metadata") or {}


def theirs(record: Json | None) -> dict[str, str]:
    """The company's own metadata."""
    return {key: value for key, value in metadata(record).items() if not key.startswith(PREFIX)}


def _digest(action: Action) -> str:
    return blake2b(action.id.encode(), digest_size=8).hexdigest()
