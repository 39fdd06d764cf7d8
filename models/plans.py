"""The plans that a sentence names, and whether the customer wants each or is leaving it.

A plan's name can be an ordinary word, so the words around it decide whether it is a name at all.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache

from tillkeeper.models.spans import Span

_REACH = 60  # characters on each side that can bear on a name
_PLAN_WORD = re.compile(
    r"[\"')]? ?(?:(?:monthly|yearly|annual) )?(?:plans?|tier|package|subscription|sub|level|edition|version|membership"
    r"|option|licen[cs]e|one)\b",
    re.I,
)
_ORDINARY_BEFORE = re.compile(
    r"\b(?:our|my|your|their|his|her|a|an|this|whole|entire|small|little|own|new|growing|support|billing|sales|finance"
    r"|accounts|service|family|hi|hello|hey|dear|thanks|(?:out of|in|do|doing|of) (?-i:(?=[a-z])))\s?$",
    re.I,
)
_ORDINARY_AFTER = re.compile(
    r"(?:'s)? (?:days?|hours|members?|mates?|leads?|leader|manager|owner|partner|card|address|name|expenses?|trip|bank"
    r"|meeting|size|reasons?|(?:has|have|is|are|was) (?:been )?(?:grow|shr[aiu]nk|slow|quiet|boom|clos|pick|doubl"
    r"|expand|down|bad|good|great|small|big|gett)\w*|grew|shrank)\b",
    re.I,
)
_SOME = (
    r"(?:(?:the|a|an|your|our|my|that|this|just|plain|current|cheaper|smaller|bigger|monthly|yearly|annual) ){0,3}"
    r"[\"']?$"
)
_WANTED_BEFORE = re.compile(
    r"(?:\b(?:to|2|onto|into|for|with|towards?|want|wanna|need|like|prefer|take|try|choose|get|go|pick|rather|about|be"
    r"|been|meant|give (?:me|us)|make (?:it|that|us|me)|(?:put|get|move|stick|pop|be|go|back|start)\w*"
    r"(?: me| us| it| them| (?:my|our|the) \w+)?(?: back)? (?:on|in)|(?:bill|charge|pay)\w*(?: me| us)?)|->|→|=>) ?"
    + _SOME,
    re.I,
)
_LEFT_BEFORE = re.compile(
    r"\b(?:from|off|off of|not|no|than|instead of|out of|leave|leaving|outgr[eo]wn?|drop|ditch|swap|replace|have|had"
    r"|(?:am|i'?m|are|we'?re|is|been|currently|now|still|presently) (?:on|in|using|with|paying(?: for)?|billed"
    r"|subscribed to)|(?:don'?t|not|never|no longer|didn'?t)(?: \w+){0,5}? (?:need|want|use|to|for|on)"
    r"|(?:picked|chose|bought|signed up (?:for|to))) " + _SOME,
    re.I,
)
_WANTED_AFTER = re.compile(
    r"(?: plan| tier)?,? (?:please|pls|instead(?! of)|(?:is|would|will|should|looks|sounds|seems)(?: be| like)?"
    r"(?: more than| just)? (?:enough|plenty|fine|do|better|suffic|right|good|suit|what|all|the one|perfect|cover)"
    r"|suits|fits|it is)",
    re.I,
)
_LEFT_AFTER = re.compile(
    r"(?: plan| tier)?(?: (?:is|was|feels|seems|has become)(?: \w+)? (?:too|overkill|more than (?!enough)|not"
    r"|no longer)| (?:isn'?t|doesn'?t|costs too|by (?:mistake|accident))| ?(?:->|→|=>))",
    re.I,
)
_INTERVAL = re.compile(
    r"\b(?:(?P<year>yearly|annual(?:ly)?|(?:once a|by the) year)|monthly|month[ -](?:to|by)[ -]month|by the month)\b",
    re.I,
)
_DIRECTION = re.compile(
    r"\b(?:(?P<up>upgrad\w+|(?:move|bump|step|go|kick|take|level|scale)(?: me| us| it)? up"
    r"|(?:tier|level|plan|one|notch) up|(?:bigger|larger|higher|better|dearer|top|superior|more expensive) (?:plan|tier"
    r"|package|one|level)|outgr[eo]wn?|something (?:bigger|larger)|more (?:features|room|capacity))"
    r"|down-?grad\w+|downsiz\w+|(?:move|bump|step|go|drop|knock|take|scale)(?: me| us| it)?(?: back)? down"
    r"|(?:tier|level|plan|one|notch) down|cheap(?:er|est)|less expensive|pay less|overkill"
    r"|something (?:smaller|simpler)|(?:smaller|smallest|lower|lowest|lighter|lesser) (?:plan|tier|package|one"
    r"|level))\b",
    re.I,
)
_NEGATED = re.compile(r"(?:n't|\bnot|\bdont|\bno|\bnever|instead of|rather than)(?: \w+){0,3} $", re.I)


def plans(sentence: str, names: Sequence[str]) -> Iterator[Span]:
    pattern, spelled = _catalogue(tuple(names))
    if not spelled:
        return
    for match in pattern.finditer(sentence):
        written = _key(match[0])
        if written in spelled and _is_a_name(sentence, *match.span()):
            yield Span(*match.span(), "plan", (spelled[written],))
        elif match["slip"]:
            close = get_close_matches(written, [name for name in spelled if name[0] == written[0]], 1, 0.8)
            if close and not written.endswith(("ed", "ing")) and _is_a_name(sentence, *match.span()):
                yield Span(*match.span(), "plan", (spelled[close[0]],))


def pull(sentence: str, start: int, end: int) -> int:
    """1 when the words around a name ask for it, -1 when they leave or refuse it, and otherwise 0."""
    before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
    if _LEFT_BEFORE.search(before) or _LEFT_AFTER.match(after):
        return -1
    return 1 if _WANTED_BEFORE.search(before) or _WANTED_AFTER.match(after) else 0


def interval(text: str, plan_spans: Sequence[Span]) -> str | None:
    """The interval asked for, as in "switch to yearly" or beside the wanted plan's name."""
    for match in _INTERVAL.finditer(text):
        beside = [span for span in plan_spans if -14 <= match.start() - span.end <= 14]
        start = beside[0].start if beside and pull(text, *match.span()) == 0 else match.start()
        described = re.search(r"\b(?:my|our|this) $", text[max(0, match.start() - 6) : match.start()], re.I)
        if not described and (pull(text, start, match.end()) > 0 or len(text.split()) <= 3):
            return "year" if match["year"] else "month"
    return None


def direction(text: str) -> str | None:
    asked = {
        "up" if match["up"] else "down"
        for match in _DIRECTION.finditer(text)
        if not _NEGATED.search(text[max(0, match.start() - _REACH) : match.start()])
    }
    return asked.pop() if len(asked) == 1 else None


def _is_a_name(sentence: str, start: int, end: int) -> bool:
    before, after = sentence[max(0, start - _REACH) : start], sentence[end : end + _REACH]
    if _PLAN_WORD.match(after):
        return True
    if _ORDINARY_AFTER.match(after) or _ORDINARY_BEFORE.search(before + sentence[start], 0, len(before)):
        return False
    if sentence[start].isupper() and before.strip() and not sentence.isupper():
        return True
    if re.search(r"\bthe $", before, re.I):
        return bool(re.search(r"\b(?:mov|switch|chang|upgrad|downgrad)\w+ (?:\w+ ){0,4}to the $", before, re.I))
    return (
        pull(sentence, start, end) != 0
        or len(sentence.split()) <= 5
        or bool(re.search(r"\b(?:on|or|and|is|plan|tier|called|maybe|think|guess|say) $", before, re.I))
        or bool(re.match(r" (?:to|or|monthly|yearly|annual)\b|[.!?]*$", after, re.I))
    )


def _key(name: str) -> str:
    return " ".join(re.findall(r"\w+|\+", name.casefold()))


@lru_cache(maxsize=16)
def _catalogue(names: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    spelled = {_key(name): name for name in names if _key(name)}
    exact = "|".join(r"[\W_]{0,3}".join(map(re.escape, key.split())) for key in sorted(spelled, key=len, reverse=True))
    initials = re.escape("".join({key[0] for key in spelled})) or "_"
    slip = rf"(?:(?<=\bto )|(?<=\bto the )|(?=\w+ plan\b))(?P<slip>[{initials}]\w{{3,20}})"
    return re.compile(rf"(?<![\w@/-])(?:{exact}|{slip})(?![\w@]|-\w)", re.I), spelled
