"""One spelling for what customers write in many ways. Training and reading both pass through here."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from tillkeeper.models.letter import own_words
from tillkeeper.models.mentions import Sentence

_WORD = re.compile(r"\{\w+\}|\w+|\?|[\u2600-\u27bf\U0001f300-\U0001faff]")
_LETTERS = re.compile(r"(?<![{\w'])[a-z]+(?![\w'}])")
_ENDING = re.compile(r"(?<=\w{4})(?:s|ed|er|ing|ly)$")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_DICTATED = re.compile(r" (?:(comma)|(full stop|new line|new paragraph|exclamation (?:mark|point))|question mark)\b")
_SHORT_FORMS = {
    short: full
    for full, shorts in {
        "please": "pls plz plse pleez",
        "thanks": "thx thnx thanx tks ty tq tysm thks",
        "you": "u",
        "your": "ur",
        "ok": "okay okey k kk okie oki okk",
        "account": "acct acc",
        "subscription": "sub subs",
        "payment": "pmt pymt",
        "cancel": "cncl canx",
        "refund": "rfnd",
        "invoice": "invc",
        "twice": "2x x2",
        "cancelled": "canceled",
        "cancelling": "canceling",
        "because": "bc cuz coz cos",
        "never mind": "nvm nevermind",
        "no problem": "np",
        "i don't know": "idk dunno",
        "want to": "wanna",
        "going to": "gonna",
        "let me": "lemme",
        "give me": "gimme",
        "through": "thru",
        "though": "tho",
        "transaction": "txn",
        "can't": "cant cannot",
        "don't": "dont",
        "didn't": "didnt",
        "i'm": "im",
        "": "um umm uh uhh erm",
    }.items()
    for short in shorts.split()
}
_SHORT_FORM = re.compile(rf"(?<![\w'-])(?:{'|'.join(_SHORT_FORMS)})(?![\w'-])")
_STAND_INS = {"plan": "premium", "amount": "$20", "date": "march 3", "id": "#123", "name": "me", "company": "acme"}
_PLACEHOLDER = re.compile(rf"\{{({'|'.join(_STAND_INS)})\}}")
_SEEN_OFTEN = 3
_SHORTEST_SLIP = 4


def plain(masked: str) -> str:
    text = masked.lower().replace("{plan2}", "{plan}")
    text = _DICTATED.sub(lambda mark: "," if mark[1] else "." if mark[2] else "?", text)
    text = _DRAWN_OUT.sub(lambda run: run[1] * (2 if run[1] in "eol" else 1), text)
    return " ".join(_SHORT_FORM.sub(lambda short: _SHORT_FORMS[short[0]], text).split()) or text


def plain_sentences(example: str, plan_names: Sequence[str] = ()) -> list[str]:
    return [plain(Sentence.scan(sentence, plan_names).masked) for sentence in own_words(example)]


def words(sentence: str) -> list[str]:
    return _WORD.findall(sentence.replace("'", ""))


def for_encoder(sentence: str) -> str:
    """The encoder has never seen a placeholder, so each becomes the same ordinary phrase."""
    return _PLACEHOLDER.sub(lambda placeholder: _STAND_INS[placeholder[1]], sentence)


class Spelling:
    """Mends a slip of one letter in a word that the examples use often. A real word is never changed."""

    def __init__(self, common: list[str], is_a_word: Callable[[str], bool]) -> None:
        self.common = common  # the commonest first
        self.known = frozenset(common)
        self.is_a_word = is_a_word

    @classmethod
    def learn(cls, sentences: Iterable[str], is_a_word: Callable[[str], bool]) -> "Spelling":
        counts = Counter(word for sentence in sentences for word in words(sentence))
        return cls([word for word, count in counts.most_common() if count >= _SEEN_OFTEN], is_a_word)

    def mend(self, sentence: str) -> str:
        return _LETTERS.sub(lambda match: self._mended(match[0]), sentence)

    def _mended(self, word: str) -> str:
        if word in self.known or not _SHORTEST_SLIP <= len(word) <= 20:
            return word
        ranks = [self._by_omission[form] for form in _omissions(word) if form in self._by_omission]
        near = [self.common[rank] for rank in sorted(ranks) if self.common[rank][0] == word[0]]
        return near[0] if near and not any(map(self.is_a_word, {word, _ENDING.sub("", word)})) else word

    @cached_property
    def _by_omission(self) -> dict[str, int]:
        ranked = [(rank, word) for rank, word in enumerate(self.common) if len(word) > _SHORTEST_SLIP]
        return {form: rank for rank, word in reversed(ranked) for form in _omissions(word)}


def _omissions(word: str) -> list[str]:
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]
