"""The words of a question that say what it is about, and the handbook's own words for them."""

import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

MOST_WORDS = 32

_GRAMMAR = """
a about actually advise after again all allowed already also am an and another any anybody anyone anything anyway are
aren as ask asking at away back be because been before being between both but by can cannot could couldn curious d dear
did didn do does doesn doing don done during each either else even ever every everything exactly far few for from
general generally get gets getting give go goes going gone got guys had happen happening happens has hasn have haven
having he hello her here hey hi him his how however i if im in instead into is isn it its just kind kindly know let like
ll long m make many may me mean means might mine more most much must my myself need needs no nobody not now of off ok
okay on once one only onto or other our ours out over own please possible put question quick re really regards remind
right s same say says see shall she should since so some somebody someone something soon still stuff such t take takes
tell than thank thanks that the their them then there these they thing things this those though through till to too uh
um under until up us use ve very via want wanted wants was wasn way we well were what whats when where whether which
while who whom whose why will with within without won wonder wondering work works would wouldn yes yet you your yours
"""
_SKIPPED = frozenset(_GRAMMAR.split())


def topic_words(question: str) -> list[str]:
    words = dict.fromkeys(re.findall(r"[^\W_]+", question.casefold()))
    return [word for word in words if word not in _SKIPPED][:MOST_WORDS]


def in_known_words(question: str, known: Callable[[str], bool]) -> str:
    """Replaces each billing term that the handbook never uses with a synonym that it does use."""
    pattern, synonyms = _synonyms()

    def translate(found: re.Match[str]) -> str:
        return next(filter(known, [found[0], *synonyms.get(found[0].lower(), [])]), found[0])

    return pattern.sub(translate, question)


@cache
def _synonyms() -> tuple[re.Pattern[str], dict[str, list[str]]]:
    synonyms: dict[str, list[str]] = {}
    for line in (files("tillkeeper.stores.policies") / "synonyms.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            said, written = line.split(" => ")
            synonyms |= dict.fromkeys(said.split(", "), written.split(", "))
    longest_first = sorted(synonyms, key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b", re.IGNORECASE), synonyms
