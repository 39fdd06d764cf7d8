"""The errors that callers see. Each names the thing, the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class TillkeeperError(Exception):
    """The base of every error that Tillkeeper raises on purpose."""


class InvalidInput(TillkeeperError, ValueError):
    """A message, answer, file or setting was refused, and nothing was stored."""


class NotFound(InvalidInput):
    """No such customer, ticket, approval or action."""


class Conflict(InvalidInput):
    """The request is well formed, but somebody else owns the thing or has decided it."""


class PolicyError(InvalidInput):
    """A policy document cannot be used. The message starts with its file and line."""


class OutOfStep(TillkeeperError):
    """This process's rules are not the ones that its team has published, so it decides nothing."""


class StorageError(TillkeeperError):
    """The database is full, locked or out of reach."""


class ModelUnavailable(TillkeeperError):
    """A model could not be downloaded or loaded."""


class BillingUnavailable(TillkeeperError):
    """The billing system could not be read."""


class BillingRefused(TillkeeperError):
    """The billing system certainly did not carry out an action. Any other error leaves the outcome unknown."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f' (did you mean "{close[0]}"?)' if close else ""
