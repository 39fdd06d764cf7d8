"""What a message rules out: in "refund the $20, not the $36", the second amount names a charge to leave alone."""

import re
from collections.abc import Sequence

from tillkeeper.domain.understanding import LATEST
from tillkeeper.models.spans import Span

_REACH = 80  # characters on either side of a name
_LINK = (
    r"(?: (?:the|my|our|that|this|one|a|for|on|of|from|in|dated|first|second|other|earlier|later"
    r"|charge|payment|invoice|bill|transaction|renewal)){0,5}"
)
_RULES_OUT = (
    r"(?:(?<!you )(?<!they )\b(?:do not|don'?t|no need to) "
    r"(?:(?:want|need) (?:you to |a )?)?(?:refund|reverse|touch|return)"
    r"|\b(?:not|except|excluding|other than|apart from|instead of|rather than)"
    r"|(?:^|[,;:-] |\b(?:and|but|please|just|you can|you may) )(?:keep|leave))"
)
_BEFORE = re.compile(rf"{_RULES_OUT}{_LINK} #?$", re.I)
_AFTER = re.compile(
    rf"(?:'s)?{_LINK}(?:(?:'s| is| was| looks| seems) (?:all |quite |perfectly )?"
    r"(?:fine|ok|okay|correct|legit\w*|valid|alright|right|good)\b| (?:can|should|may) (?:stay|stand|remain)\b)",
    re.I,
)
_THE_LATEST = re.compile(r"\b(?:latest|newest|last|(?:most )?recent|new)(?= (?:one|charge|payment)|[,.!]|$)", re.I)


def spared(sentence: str, spans: Sequence[Span]) -> list[str]:
    """The values of the spans that the sentence rules out, and `LATEST` for "not the last one"."""
    text = sentence.replace("’", "'")

    def is_ruled_out(start: int) -> bool:
        return bool(_BEFORE.search(text, max(0, start - _REACH), start))

    values = [
        value for span in spans if is_ruled_out(span.start) or _AFTER.match(text, span.end) for value in span.values
    ]
    return values + [LATEST] * any(is_ruled_out(found.start()) for found in _THE_LATEST.finditer(text))
