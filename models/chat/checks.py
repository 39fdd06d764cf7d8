"""The checks on model-written text before a customer sees it. Each fault is worded for the model's second try."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tillkeeper.models.chat.evidence import Evidence, figures_in, words

LONGEST_ANSWER, LONGEST_QUESTION = 900, 200  # characters
OWN_WORDS = 0.4  # the share of a sentence's longer words that may be missing from its sources
COPIED_RUN = 5  # words in a row that count as a quotation

_LINKING = """
about after again also another anything based because been before being both cannot comes could depends does each either
even every following from have however including instead into just like longer makes many mean means meant month months
more most much need needs only other over possible rather same should since some still such than that their them then
there these they this those total under unfortunately unless until want well what when where whether which while will
with within without would year years your yours
"""
_PLAIN = frozenset(_LINKING.split())
_ENGLISH = frozenset(["the", "you", "your", "to", "of", "are", "can", "and", "that", "which", "what", "how", "it"])
_FUNCTION = frozenset([*_ENGLISH, "a", "an", "is", "in", "on", "for", "no", "yes"])
_DEEDS = (
    r"refunded|reimbursed|repaid|credited|cancell?ed|terminated|ended|stopped|closed|paused|issued|approved|granted"
    r"|processed|upgraded|downgraded|switched|changed|moved|updated|reversed|returned|waived|removed|applied|added|sent"
    r"|scheduled|arranged|initiated|submitted|confirmed|completed?|fixed|resolved|sorted|handled|booked|given|made"
    r"|paid back|set to"
)
_DEED = re.compile(rf"(?:\w+ )?\b(?:{_DEEDS})\b")
_MERELY_POSSIBLE = re.compile(
    rf"\b(?:can|cannot|can t|may|not|never|n t|isn t|aren t)(?: only)?(?: be)? (?:{_DEEDS})\b"
)
_CLAIM = re.compile(
    r"\b(?:i|we (?:have|ve|had|will|ll|shall|are|re|did|\w+ed|gave|put|paid|took)|(?:has|have|had|s|ve) been"
    r"|(?:is|are|s) being|will|ll|done|already|now|just|today|shortly|soon|successfully|consider|good news|all set"
    r"|on (?:its|the|their) way|under ?way|went through|gone through|taken care|in progress|(?:is|are|s) (?:\w+ )?back"
    r"|(?:your|this|that) (?:\w+ )?(?:refund|credit|money|cancellation|upgrade|downgrade|request)"
    r"|(?:refund|credit|cancel|mov|switch|send|issu|process)\w*ing (?:you|your|it|this|that|the)"
    r"|(?:refund|credit|cancel|move|switch)s? (?:you|it|this|that)|you (?:get|receive|have|are|re) (?:\w+ ){0,2}"
    r"(?:refund|credit|back|on)|reply|respond|say yes|answer yes"
    r"|we (?:\w+ )?(?:refund|credit|cancel|return|reverse|waive|move|switch|send) (?:your|the)"
    r"|(?:the|your|this|that) (?:\w+ )?(?:charge|payment|money|amount) (?:\w+ )?(?:go|com|return|arriv|land)\w*)\b"
)
_SECRET = re.compile(r"\b(?:password|passcode|pin|cvv|cvc|security code|card number|login|iban|account number)\b")


def answer_faults(text: str, citations: Sequence[str], shown: Evidence, staff_only: Iterable[str] = ()) -> list[str]:
    """An answer may rest on the passages that it cites, and on any tool's result."""
    if not 0 < len(text.strip()) <= LONGEST_ANSWER:
        return [f"Write between 1 and {LONGEST_ANSWER} characters."]
    if unknown := [each for each in citations if not shown.cited([each])]:
        return [f"{unknown[0][:80]} is not one of the passages that you were given."]
    if not citations and not shown.results:
        return ["Cite the passages that the answer rests on."]
    sources = replace(shown, passages=shown.cited(citations))
    return list(dict.fromkeys(_faults(text, sources, staff_only)))[:5]


def question_faults(text: str, shown: Evidence, staff_only: Iterable[str] = ()) -> list[str]:
    if len(text) > LONGEST_QUESTION or len(_sentences(text)) != 1 or not text.rstrip().endswith("?"):
        return [f"Ask one question, of at most {LONGEST_QUESTION} characters."]
    if _SECRET.search(" ".join(words(text))):
        return ["Never ask for a secret."]
    return list(dict.fromkeys(_faults(text, shown, staff_only)))[:5]


def _faults(text: str, sources: Evidence, staff_only: Iterable[str]) -> Iterator[str]:
    if any(unicodedata.category(c) in ("Cf", "Cs", "Co", "So") or c in "<`[\0" for c in text):
        yield "Write plain text."
    for figure, written in figures_in(text, sources.today):
        if figure not in sources.figures:
            yield f'"{written}" is not in your sources.'
    known = words(sources.text)
    if (_runs(words(text)) - _runs(known)) & {run for private in staff_only for run in _runs(words(private))}:
        yield "Say only what your sources say."
    handbook = [words(sentence) for passage in sources.passages for sentence in _sentences(passage.text)]
    prose = f" {' . '.join(map(' '.join, handbook))} "
    stems = {word[:4] for word in known}
    for sentence in _sentences(text):
        if (said := words(sentence)) not in handbook:
            yield from _sentence_faults(sentence, said, prose, stems)


def _sentence_faults(sentence: str, said: list[str], prose: str, stems: set[str]) -> Iterator[str]:
    """Of a sentence that is not the handbook's own. Claims are recognised in English, so no other language passes."""
    line = " ".join(said)
    deeds = [
        deed for deed in _DEED.findall(_MERELY_POSSIBLE.sub("", line)) if f" {deed} " not in prose or " " not in deed
    ]
    about_theirs = re.search(
        rf"\b(?:your?|it|this|that)\b(?: \w+){{0,3}} (?:is|are|s|re|was|were) (?:{_DEEDS})\b", line
    )
    if claim := _CLAIM.search(line) or about_theirs:
        deeds.insert(0, claim[0])
    if deeds:
        yield f'"{deeds[0]}" may read as something done or promised for this customer. State the general rule.'
    longer = [word for word in said if len(word) > 3 and not word.isdigit() and word not in _PLAIN]
    english = _ENGLISH & set(said) or (len(said) < 9 and _FUNCTION & set(said))
    if not english or sum(word[:4] not in stems for word in longer) > OWN_WORDS * len(longer):
        yield f'Keep to the words of your sources, or copy one of their sentences, in place of "{sentence}"'


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.!?])\s+", " ".join(text.split())) if sentence]


def _runs(said: Sequence[str]) -> set[tuple[str, ...]]:
    return {tuple(said[start : start + COPIED_RUN]) for start in range(len(said) - COPIED_RUN + 1)}
