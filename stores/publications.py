"""The policy that a team's processes agree on. Each reads its own `policies/`; the database says whose is right."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256

from tillkeeper.domain.documents import Handbook
from tillkeeper.domain.errors import OutOfStep
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database


@dataclass(frozen=True, slots=True)
class Publication:
    digest: str
    published_by: str
    at: str


class Publications:
    """`controls` is whatever in the settings bears on a decision."""

    def __init__(self, db: Database, clock: Clock, controls: str) -> None:
        self._db, self._clock, self._controls = db, clock, controls

    def digest(self, handbook: Handbook) -> str:
        return _digest(handbook, self._controls)

    def latest(self) -> Publication | None:
        row = self._db.one("SELECT digest, published_by, at FROM publications ORDER BY seq DESC LIMIT 1")
        return Publication(**row) if row else None

    def publish(self, handbook: Handbook, by: str, *, unless_any: bool = False) -> bool:
        """Returns whether that changed the policy in force."""
        with self._db.transaction(lock="publish", durable=True):
            latest, digest = self.latest(), self.digest(handbook)
            if latest and (unless_any or latest.digest == digest):
                return False
            return self._db.insert("publications", {"digest": digest, "published_by": by, "at": stamp(self._clock())})

    def check(self, handbook: Handbook) -> None:
        """Until something is published, each process goes by its own files."""
        if (latest := self.latest()) and latest.digest != (ours := self.digest(handbook)):
            raise OutOfStep(
                f"the rules and controls here ({ours}) are not the published ones ({latest.digest}, by "
                f"{latest.published_by} at {latest.at}), so nothing is decided here: bring policies/ and "
                "tillkeeper.toml up to date, or publish these with `tillkeeper postgres publish`"
            )


@lru_cache(maxsize=4)
def _digest(handbook: Handbook, controls: str) -> str:
    """Of the rules, and of when and for whom they hold. Prose, line numbers and line endings play no part."""
    deciding = sorted(
        repr((d.name, d.version, d.effective_from, d.effective_to, [*d.tiers], [*d.regions], sorted(d.facts.items())))
        + repr([(rule.section, rule.source.strip().splitlines()) for rule in d.rules])
        for d in handbook.documents
        if d.rules or d.facts
    )
    return sha256(repr((controls, deciding)).encode()).hexdigest()[:12]
