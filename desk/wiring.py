"""The one place where the desk's parts are put together."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from tillkeeper.chat_models import endpoint, open_chat
from tillkeeper.domain.billing import Billing
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.domain.time import Clock
from tillkeeper.models.chat.endpoints import RemoteEncoder
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.kept_vectors import KeptVectors
from tillkeeper.models.reranker import LocalReranker
from tillkeeper.models.tuned_encoder import TunedEncoder
from tillkeeper.nodes.parts import Parts, TurnRecords
from tillkeeper.nodes.templates import Templates
from tillkeeper.settings import Settings
from tillkeeper.stores.database import Database
from tillkeeper.stores.embedded_billing import EmbeddedBilling
from tillkeeper.stores.handoffs import HandoffStore
from tillkeeper.stores.ledger import Ledger
from tillkeeper.stores.memory.memory import Memory
from tillkeeper.stores.outbox import Outbox
from tillkeeper.stores.policies.search import PolicySearch
from tillkeeper.stores.policies.shelf import Shelf
from tillkeeper.stores.policy import Policy
from tillkeeper.stores.publications import Publications
from tillkeeper.stores.remote_search import RemoteSearch
from tillkeeper.stores.sqlite import SqliteDatabase
from tillkeeper.stores.switch import Switch
from tillkeeper.stores.tickets import Tickets
from tillkeeper.tools.actions import ActionKind, billing_actions
from tillkeeper.tools.catalogue import Catalogue
from tillkeeper.tools.controls import Controls
from tillkeeper.tools.definitions import Tool
from tillkeeper.tools.eligibility import Eligibility
from tillkeeper.tools.gate import Gate
from tillkeeper.tools.till import Till


def wire(
    folder: Path,
    settings: Settings,
    db: Database,
    clock: Clock,
    billing: str | Billing,
    tools: Sequence[Tool | ActionKind],
    chat_model: Any = None,
) -> Parts:
    encoder = LocalEncoder(settings.encoder and _encoder(folder, settings.encoder))
    catalogue = Catalogue(tools, encoder)
    own_actions = catalogue.actions
    shelf = Shelf(folder / "policies", folder / ".cache")
    policy = Policy(shelf, {kind.name: kind.arguments for kind in own_actions}, settings.controls.default_mode)
    if not isinstance(db, SqliteDatabase):
        controls = json.dumps([settings.billing, dict(settings.controls)], sort_keys=True, default=repr)
        policy.publications = Publications(db, clock, controls)
    gate = _gate(settings, db, clock, policy, _billing(billing, db, clock, policy), own_actions, billing == "manual")
    return Parts(
        clock=clock,
        classifier=Classifier(encoder if settings.encoder else TunedEncoder(), folder / "examples"),
        policy=policy,
        search=_search(folder, settings, shelf, encoder),
        records=TurnRecords(gate.billing),
        gate=gate,
        memory=Memory(db, clock, encoder, gate.billing),
        chat=open_chat(chat_model, settings),
        tools=catalogue,
        templates=Templates(folder / "replies.toml"),
    )


def _encoder(folder: Path, setting: str) -> str:
    """A folder in the workspace; failing that, one in the working directory, or a name on the hub."""
    places = [place for place in (folder / setting, Path(setting)) if place.is_dir()]
    places.sort(key=lambda place: not (place / "tokenizer.json").is_file())
    return str(places[0].absolute()) if places else setting


def _search(folder: Path, settings: Settings, shelf: Shelf, encoder: LocalEncoder) -> PolicySearch:
    local = shelf, encoder, folder / ".cache", folder / "examples"
    if settings.embeddings:
        return RemoteSearch(*local, reranker=LocalReranker(), remote=RemoteEncoder(endpoint(settings.embeddings)))
    return PolicySearch(*local, reranker=LocalReranker(), examples_encoder=KeptVectors(encoder))


def _billing(choice: str | Billing, db: Database, clock: Clock, policy: Policy) -> Billing:
    sample_rules = policy.rulebook.has_sample_rules
    if choice in ("manual", "sandbox"):
        return EmbeddedBilling(db, clock)
    if choice == "stripe":
        from tillkeeper.stores.stripe.billing import StripeBilling

        return StripeBilling.from_environment(clock, allow_live=not sample_rules)
    if not isinstance(choice, Billing):
        raise InvalidInput(
            f'billing must be "manual", "sandbox", "stripe" or your own Billing object, not {choice!r}'
            + ": this workspace was created with an object of your own, so pass it again" * (choice == "own")
        )
    if sample_rules and getattr(choice, "live", False):
        raise InvalidInput("live billing is refused while the sample company's rules are in policies/: replace them")
    return choice


def _gate(
    settings: Settings,
    db: Database,
    clock: Clock,
    policy: Policy,
    billing: Billing,
    own_actions: Sequence[ActionKind],
    manual: bool,
) -> Gate:
    ledger, handoffs = Ledger(db, clock), HandoffStore(db, clock)
    outbox, switch = Outbox(db, clock, enabled=settings.webhook is not None), Switch(db, clock, ledger)
    registry = {kind.name: kind for kind in own_actions} | billing_actions(billing)
    chosen = settings.controls
    limits = {name.casefold(): cast(dict[str, int], limit) for name, limit in chosen.reviewer_limits.items()}
    cap = cast(dict[str, int] | None, chosen.daily_refund_cap)
    return Gate(
        db=db,
        clock=clock,
        billing=billing,
        ledger=ledger,
        tickets=Tickets(db, clock),
        handoffs=handoffs,
        outbox=outbox,
        eligibility=Eligibility(policy, billing, ledger, registry),
        controls=Controls(
            policy, ledger, switch, clock, getattr(billing, "live", False), chosen.lapse_hours, cap, limits
        ),
        till=Till(db, clock, billing, ledger, handoffs, outbox, switch, registry, manual),
    )
