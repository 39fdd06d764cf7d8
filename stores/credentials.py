"""Who may use the server. Secrets are 256 random bits, so a plain SHA-256 of each is safe to keep."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import Literal, get_args

from tillkeeper.domain.errors import Conflict, InvalidInput, NotFound, did_you_mean
from tillkeeper.domain.staff import MAX_PART, staff_name
from tillkeeper.domain.time import Clock, stamp
from tillkeeper.stores.database import Database

Role = Literal["integration", "reviewer"]
SIGN_IN_LASTS = timedelta(hours=12)
RESERVED = ("desk", "customer", "model", "*")  # these mean something else in the audit or in reviewer_limits
COLUMNS = "name, role, created_at, revoked_at"


@dataclass(frozen=True, slots=True)
class Credential:
    name: str
    role: Role
    created_at: str
    revoked_at: str | None


class Credentials:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(self, name: str, role: Role) -> str:
        """Returns the secret, which cannot be shown again."""
        name = staff_name(" ".join(name.split()), "name", MAX_PART)
        if name.casefold() in RESERVED:
            raise InvalidInput(f'"{name}" has a meaning of its own here: choose a name other than {RESERVED}')
        if role not in get_args(Role):
            raise InvalidInput(f'the role is "integration" or "reviewer", not "{role}"')
        secret = f"tk_{secrets.token_urlsafe(32)}"
        row = {"digest": _digest(secret), "name": name, "folded": name.casefold(), "role": role}
        with self._db.transaction(lock="credentials", durable=True):
            if not self._db.insert("credentials", row | {"created_at": self._now()}):
                raise Conflict(f'"{name}" has a credential already: revoke it first, or choose another name')
        return secret

    def revoke(self, name: str) -> None:
        """It stops working at once, in every process, and so does every browser that it signed in."""
        sql = "UPDATE credentials SET revoked_at = ? WHERE folded = ? AND revoked_at IS NULL"
        with self._db.transaction(lock="credentials", durable=True):
            if not self._db.execute(sql, [self._now(), " ".join(name.split()).casefold()]):
                working = [each.name for each in self.list() if not each.revoked_at]
                raise NotFound(f'"{name}" has no working credential{did_you_mean(name, working)}')

    def list(self) -> list[Credential]:
        return [Credential(**row) for row in self._db.query(f"SELECT {COLUMNS} FROM credentials ORDER BY created_at")]

    def holder(self, secret: str) -> Credential | None:
        sql = f"SELECT {COLUMNS} FROM credentials WHERE digest = ? AND revoked_at IS NULL"
        row = self._db.one(sql, [_digest(secret)])
        return Credential(**row) if row else None

    def sign_in(self, secret: str) -> str:
        """A short-lived stand-in for a secret that `holder` has accepted, for a browser to keep."""
        cookie, until = secrets.token_urlsafe(32), stamp(self._clock() + SIGN_IN_LASTS)
        self._db.execute("DELETE FROM sign_ins WHERE expires_at <= ?", [self._now()])
        self._db.insert("sign_ins", {"digest": _digest(cookie), "credential": _digest(secret), "expires_at": until})
        return cookie

    def signed_in(self, cookie: str) -> Credential | None:
        sql = f"""SELECT {COLUMNS} FROM sign_ins s JOIN credentials c ON c.digest = s.credential
                  WHERE s.digest = ? AND expires_at > ? AND revoked_at IS NULL"""
        row = self._db.one(sql, [_digest(cookie), self._now()])
        return Credential(**row) if row else None

    def sign_out(self, cookie: str) -> None:
        self._db.execute("DELETE FROM sign_ins WHERE digest = ?", [_digest(cookie)])

    def _now(self) -> str:
        return stamp(self._clock())


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
