"""What the desk accepts as a message."""

from tillkeeper.domain.cards import mask_cards
from tillkeeper.domain.errors import InvalidInput

MAX_CHARACTERS = 50_000


def clean_message(text: str) -> str:
    """The text with card numbers masked. An empty or oversized one is refused."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"the message has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    text = text.encode(errors="replace").decode().replace("\0", "")
    if not text.strip():
        raise InvalidInput("the message is empty")
    return mask_cards(text)
