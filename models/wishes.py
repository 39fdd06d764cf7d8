"""What a message's words add to its intents and mentions. Each test is narrow: in doubt, it finds nothing."""

import re
from collections.abc import Sequence
from functools import cached_property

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
NEGATED = re.compile(r"(?:not|n't|\bdont|\bno|\bnever|\bthan|\binstead of)\b[^,;]*$", re.I)
CONDITION = re.compile(r"\b(?:if|unless|otherwise|or)\b", re.I)
A_PAYMENT = re.compile(r"\b(?:charge|payment|order|invoice|transaction)", re.I)
REFUND = re.compile(
    r"(?:^|[,;:&+-] |\b(?:and|n|then|please|pls|kindly|also) |\b(?:can|could|would|will) you )"
    r"refund(?: (?:me|us|it|the|my|our|and|n|please|pls)\b| [&+]|[.!]*$)",
    re.I,
)
NO_REFUND = re.compile(
    r"(?:^|[,;:-] |\b(?:and|but|please|pls|so|just) )(?:do not|don'?t) (?:refund|reverse|send (?:it|the money) back)"
    r"|\b(?:do not|don'?t) (?:want|need) (?:you to refund|(?:an?|the|any|my|our) (?:refund|money back)|it refunded)"
    r"|\bno (?:need (?:for an?|to) refund|refund (?:is )?(?:needed|necessary|required|please))"
    r"|\b(?:instead of|rather than|not asking for) (?:an? )?refund",
    re.I,
)
CREDIT_INSTEAD = re.compile(
    r"\bas (?:an? )?(?:account |store )?credit\b(?! (?:card|note|(?:back )?(?:on)?to (?:my|our|the) card))"
    r"|\bcredit instead\b(?! of)|\b(?:put|apply|keep|count|hold|take) (?:it|that|this|the \w+(?: \w+)?) "
    r"(?:towards?|against|off|for|to) (?:(?:my|our|the) )?next (?:month|year|bill|invoice|payment|renewal)",
    re.I,
)
MONEY_BACK = re.compile(r"\b(?:refund|money back|card|visa|mastercard|amex|paypal|bank)", re.I)
STILL_TO_COME = re.compile(r"\b(?:will|would|going to|gonna|might)\b|'ll\b", re.I)
CANCEL_A_PAYMENT = re.compile(
    r"\bcancel (?:the |that )?(?:other|second|extra|duplicate|one)\b"
    r"(?! (?:of (?:my|our) )?(?:subscription|plan|account))",
    re.I,
)
HAS_LEFT = re.compile(
    r"\b(?:cancel\w+|cancl\w*|cncl\w*|canx\w*|clos(?:ed|ing|ure)|terminat\w+|ended|unsub\w+|left|leaving|quit\w*"
    r"|stopped|notice|resign\w*|(?:turned|switched|shut|called|signed) (?:\w+ ){0,2}(?:off|down|out)|no longer|after"
    r"|already|still|former|ex)\b",
    re.I,
)
PAID_TWICE = re.compile(
    r"\b(?:(?:charg|bill|debit|book|deduct)\w*|paid|took|taken)\b[^.,;?]{0,30}\b(?:twice|two times|double(?!.?check))\b"
    r"|\b(?:double|duplicate|twice)[ -](?:charg|bill|debit|book|pay|paid)",
    re.I,
)
MOVE_TO = (
    r"(?<!n't )(?<!not )\b(?:(?:(?:up|down)grade|move|switch|change|go|bump)(?: \w+){0,3} (?:on)?to"
    r"|(?:put|get) (?:me|us) on) (?:the |your )?{}"
)
KEEP = r"(?<!n't )(?<!not )\b(?:keep|keeping) (?:the |my |our )?{}"
_MONEY = r"(?:charge|payment|invoice|bill|receipt|renewal|fee)s?"
_WHICH = r"(?:(?:the|my|our|this|that) )?(?:(?:last|latest) )?"
AT_ISSUE = (
    rf"(?<!n't )(?<!not )(?:\brefund|\bexplain|\b(?:refund(?: me| us)?|back|charged|billed|{_MONEY}) (?:for|on|of)"
    rf"|(?:n't|not|never|no longer) used?) {_WHICH}{{}}"
    rf"|(?<!not the )(?<!not my )(?<!not our )\b{{}}(?: plan| subscription)? (?:{_MONEY}|refunded)"
)
AN_EARLIER_ONE = re.compile(
    r"\b(?:previous|prior|earlier|older|oldest|old|first|initial|other|penultimate|to.last|last year'?s?|20\d\d) "
    rf"(?:one|{_MONEY})\b|\b(?:one|{_MONEY}) (?:before (?:that|last|this|the)|from last year)",
    re.I,
)
ORDER_NUMBER = r"(?<!purchase )\border(?: number| no\.?| id)?(?: is|:)? #? ?{}"


class Wishes:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _sentences(self) -> list[str]:
        return own_words(self.text[:READ].replace("’", "'"))

    def asks_to_cancel(self) -> bool:
        """Now, and whatever comes of the rest: a threat, a question or a story about cancelling is not that."""
        earlier = ""
        for sentence in self._sentences:
            for found in () if CONDITION.search(sentence) else CANCEL.finditer(sentence):
                before = sentence[: found.start() + 1]
                if not NOT_NOW.search(before) and not (found["it"] and A_PAYMENT.search(earlier + before)):
                    return True
            earlier += sentence
        return False

    def asks_for_a_refund(self) -> bool:
        return any(REFUND.search(sentence) and not CONDITION.search(sentence) for sentence in self._sentences)

    def forbids_a_refund(self) -> bool:
        """As "don't refund it" does, and "if you don't refund it" does not."""
        return any(map(NO_REFUND.search, self._sentences))

    def prefers_credit(self) -> bool:
        """As "keep it as credit" does. "A refund or a credit" leaves the choice to the desk."""
        return self._affirms(CREDIT_INSTEAD)

    def speaks_of_money_back(self) -> bool:
        return self._affirms(MONEY_BACK)

    def speaks_of_paying_twice(self) -> bool:
        return self._affirms(PAID_TWICE) and not any(map(STILL_TO_COME.search, self._sentences))

    def may_claim_to_have_left(self) -> bool:
        return any(map(HAS_LEFT.search, self._sentences))

    def points_back_in_time(self) -> bool:
        """As "refund the previous charge" does: it may not mean the latest."""
        return any(map(AN_EARLIER_ONE.search, self._sentences))

    def cancels_only_a_payment(self) -> bool:
        """As "refund one and cancel the other" does."""
        return any(map(CANCEL_A_PAYMENT.search, self._sentences)) and not self.asks_to_cancel()

    def plan_asked_for(self, plans: Sequence[str]) -> str | None:
        """ "Move me to Gold" asks for it. "I'm on Gold, and want another" only names it."""
        return next(iter(self._named_in(MOVE_TO, plans)), None)

    def keeps_a_plan(self, plans: Sequence[str]) -> bool:
        return bool(self._named_in(KEEP, plans))

    def plans_at_issue(self, plans: Sequence[str]) -> list[str]:
        """Those whose payment is spoken of: in "refund Silver, and leave Gold alone", only the first."""
        return self._named_in(AT_ISSUE, plans)

    def order_named(self, references: Sequence[str]) -> str | None:
        return next(iter(self._named_in(ORDER_NUMBER, references)), None)

    def _affirms(self, phrase: re.Pattern[str]) -> bool:
        found = ((each, match.start()) for each in self._sentences for match in phrase.finditer(each))
        return any(not CONDITION.search(each) and not NEGATED.search(each[:at]) for each, at in found)

    def _named_in(self, phrase: str, names: Sequence[str]) -> list[str]:
        """The names that stand in the text where the phrase has "{}"."""
        said = " ".join(self._sentences) if names else ""
        return [name for name in names[:8] if re.search(phrase.replace("{}", re.escape(name) + r"(?!\w)"), said, re.I)]
