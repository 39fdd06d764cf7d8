"""What a message's words add to its intents and mentions. Each test is narrow: in doubt, it finds nothing."""

import re
from collections.abc import Sequence

from tillkeeper.models.letter import own_words

READ = 4000  # characters
CANCEL = re.compile(
    r"(?:(?:^|[,;:-] |\b(?:and|then|please|pls|kindly|just|so|also) |\b(?:can|could|would|will) you "
    r"|\b(?:want|like|need|wish|decided) (?:you )?to )(?:cancel|(?P<other>close|end|terminate|stop))"
    r"|\b(?:i am|i'm|we are|we're) cancell?ing)"
    r"(?: (?:my|our|the|this) (?:\w+ ){0,2}(?:subscription|plan|account|membership)s?\b(?! (?:charge|payment|fee))"
    r"|(?(other)(?!)|(?:(?P<it> it| this)| everything| me| us| sub_\w+)?"
    r"(?= (?:and|&|n|now|please|today|immediately|asap)\b|[,.!;]|$)))",
    re.I,
)
NOT_NOW = re.compile(r"(?:\bnot|n't|\bdont|\bnever|\b(?:forgot|tried|meant|thought|asked|told|how))\b[^,;]*$", re.I)
CONDITION = re.compile(r"\b(?:if|unless|otherwise|or)\b", re.I)
A_PAYMENT = re.compile(r"\b(?:charge|payment|order|invoice|transaction)", re.I)
REFUND = re.compile(
    r"(?:^|[,;:-] |\b(?:and|then|please|pls|kindly|also) |\b(?:can|could|would|will) you )"
    r"refund (?:me|us|the|my|our)\b",
    re.I,
)
CANCEL_A_PAYMENT = re.compile(
    r"\bcancel (?:the |that )?(?:other|second|extra|duplicate|one)\b"
    r"(?! (?:of (?:my|our) )?(?:subscription|plan|account))",
    re.I,
)
MOVE_TO = (
    r"(?<!n't )(?<!not )\b(?:(?:(?:up|down)grade|move|switch|change|go|bump)(?: \w+){0,3} (?:on)?to"
    r"|(?:put|get) (?:me|us) on) (?:the |your )?{}"
)
_MONEY = r"(?:charge|payment|invoice|bill|receipt|renewal|fee)s?"
_WHICH = r"(?:(?:the|my|our|this|that) )?(?:(?:last|latest) )?"
AT_ISSUE = (
    rf"(?<!n't )(?<!not )(?:\brefund|\bexplain|\b(?:refund(?: me| us)?|back|charged|billed|{_MONEY}) (?:for|on|of)"
    rf"|(?:n't|not|never|no longer) used?) {_WHICH}{{}}"
    rf"|(?<!not the )(?<!not my )(?<!not our )\b{{}}(?: plan| subscription)? (?:{_MONEY}|refunded)"
)
ORDER_NUMBER = r"(?<!purchase )\border(?: number| no\.?| id)?(?: is|:)? #? ?{}"


def asks_to_cancel(text: str) -> bool:
    """Now, and whatever comes of the rest: a threat, a question or a story about cancelling is not that."""
    earlier = ""
    for sentence in own_words(text[:READ]):
        for found in () if CONDITION.search(sentence) else CANCEL.finditer(sentence):
            before = sentence[: found.start() + 1]
            if not NOT_NOW.search(before) and not (found["it"] and A_PAYMENT.search(earlier + before)):
                return True
        earlier += sentence
    return False


def asks_for_a_refund(text: str) -> bool:
    return any(REFUND.search(sentence) and not CONDITION.search(sentence) for sentence in own_words(text[:READ]))


def cancels_only_a_payment(text: str) -> bool:
    """As "refund one and cancel the other" does."""
    return bool(CANCEL_A_PAYMENT.search(text[:READ])) and not asks_to_cancel(text)


def plan_asked_for(text: str, plans: Sequence[str]) -> str | None:
    """ "Move me to Gold" asks for it. "I'm on Gold, and want another" only names it."""
    return next(iter(_named_in(MOVE_TO, text, plans)), None)


def plans_at_issue(text: str, plans: Sequence[str]) -> list[str]:
    """Those whose payment is spoken of: in "refund Silver, and leave Gold alone", only the first."""
    return _named_in(AT_ISSUE, text, plans)


def order_named(text: str, references: Sequence[str]) -> str | None:
    return next(iter(_named_in(ORDER_NUMBER, text, references)), None)


def _named_in(phrase: str, text: str, names: Sequence[str]) -> list[str]:
    """The names that stand in the text where the phrase has "{}"."""
    said = " ".join(own_words(text[:READ])) if names else ""
    return [name for name in names[:8] if re.search(phrase.replace("{}", re.escape(name) + r"(?!\w)"), said, re.I)]
