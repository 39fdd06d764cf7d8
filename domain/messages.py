"""What the desk accepts as a message."""

import re

from tillkeeper.domain.errors import InvalidInput

MAX_CHARACTERS = 50_000
# 13 to 19 digits that start as a payment card's do, alone or in groups, and are not part of a longer reference.
CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ .\u00a0-]{0,2}\d){9,15}(?!\d)")


def clean_message(text: str) -> str:
    """The text with card numbers masked. An empty or oversized one is refused."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"the message has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    text = text.encode(errors="replace").decode().replace("\0", "")
    if not text.strip():
        raise InvalidInput("the message is empty")
    return CARD.sub(_masked, text)


def _masked(found: re.Match[str]) -> str:
    # The match may have run on into an expiry date or a security code, so a shorter reading counts too.
    digits = re.sub(r"\D", "", found[0])
    ends = {len(re.sub(r"\D", "", found[0][: group.end()])) for group in re.finditer(r"\d+", found[0])}
    card = next((digits[:end] for end in sorted(ends, key=lambda n: n != 16) if end > 12 and _luhn(digits[:end])), None)
    return f"[card ending {card[-4:]}]" if card else found[0]


def _luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(reversed(digits))) % 10 == 0
