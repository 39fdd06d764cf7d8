"""A PostgreSQL URL, and the form of it that may be written down or shown."""

import re
from urllib.parse import unquote

from tillkeeper.domain.errors import InvalidInput

# A stray @ or / is refused here: the driver would take part of the password for a host, and repeat it in its error.
URL = re.compile(r"(postgres(?:ql)?://)(?:([^:@/]*)(?::[^@/]*)?@)?([^@?]*)(?:\?([^@]*))?")
MALFORMED = "database must be a URL like postgresql://user@host:5432/name, with any @ / % in a password percent-encoded"


def without_password(url: str) -> str:
    if not (match := URL.fullmatch(str(url))):
        raise InvalidInput(MALFORMED)
    scheme, user, place, query = match.groups("")
    kept = "&".join(pair for pair in query.split("&") if not re.match(r"\w*(password|secret|_key)=", unquote(pair)))
    return f"{scheme}{user}{'@' * bool(user)}{place}{'?' * bool(kept)}{kept}"
