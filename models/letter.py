"""What the customer wrote, without the greeting, signature and quoted mail around it."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "`": "'", "´": "'", "“": '"', "”": '"', "‑": "-", "‐": "-"}
    | dict.fromkeys("\u200b\u200c\u200d\ufeff\u00ad\ufe0f")
)
_EARLIER_MAIL = re.compile(
    r"^(?:On [^\n]{5,200}(?:\n[^\n]{0,100})?wrote:|[-_ ]{2,40}(?:original|forwarded) message[-_ ]{2,40}"
    r"|begin forwarded message:|from: [^\n]+\n(?:sent|date|to|subject): [^\n]*) *$",
    re.I | re.M,
)
_GREETING = re.compile(
    r"(?:hi|hiya|hello|hey|dear|greetings|(?:good )?(?:morning|afternoon|evening)|good day|to whom it may concern)"
    r"(?: (?:there|again|all|team|folks|guys|everyone|support|billing|accounts|customer|service|care|sirs?|or|madam"
    r"|sir/madam|\{\w+\}|(?-i:[A-Z][a-z]+)(?= team|[,!:]|$))){0,4} ?(?:[,!:.]+ *|$)",
    re.I,
)
_SIGN_OFF = re.compile(
    r"(?:--|_{3,}|-{3,}|sent from my .{0,60}|sent from (?:outlook|mail|yahoo|gmail).{0,30}|get outlook for .{0,20}"
    r"|(?:(?:with |my )?(?:kind(?:est)?|best|warm(?:est)?|many|thanks (?:and|&)) )?(?:regards|wishes|rgds|greetings)"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours|(?:all the |very )?best|cheers|warmly|respectfully|cordially|br"
    r"|take care|bye(?: for now)?|kindly|with (?:friendly|kind|good) (?:greetings|wishes)|b\.r|thx|ta"
    r"|(?:many |with )?thanks(?: again| so much| a lot| a bunch| in advance)?|thank you(?: very much| in advance)?)"
    r"(?:[,.!]*|,? (?:\{name\}|(?-i:[A-Z][a-z]+)\.?))",
    re.I,
)
_POSTSCRIPT = re.compile(r"\(?p\.? ?(?:p\.? ?)?s\b[.:,]* *", re.I)
# After a sign-off, a line is still the customer's when it reads like speech and not like a name, address or footer.
_SPEECH = re.compile(
    r"\b(?:i|me|my|actually|wait|but|only if|unless|also|btw|yes|no(?![.:]? ?\d)|don't|please|refund|cancel\w*|charged"
    r"|twice|upgrade|downgrade)\b|\?$",
    re.I,
)
_HOLDING_BACK = re.compile(r"\b(?:not|hold|stop|after|before|until|only|later|tomorrow|maybe|if)\b", re.I)
_IN_A_SIGNATURE = re.compile(r"\W*+(?:[^a-z].*|.*[@/:\d].*|.+\.\w+|of|and|for|the|at|d[aeiu]|v[ao]n|der|la|x+)?")
_FOOTER = re.compile(
    r"\b(?:intended (?:only |solely )?(?:recipient|for)|confidential|privileged|before printing|print this"
    r"|sent from|registered (?:in|office)|received this (?:e-?mail|message)|excuse (?:any |my )?(?:typos|brevity)"
    r"|my working (?:hours|days))\b",
    re.I,
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.[a-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|Co)\.)(?<!\b(?:Mrs|Inc|Ltd)\.)"
    r"(?:(?<!\b[A-Za-z]{2}\.)(?<!\b[A-Za-z]{3}\.) +| +(?!\d))|(?<=[a-z]{2}[.!?])(?=[A-Z][a-z ])"
)
_WRAPPED_AT = 50
_LONGEST_SENTENCE = 60  # words


def own_words(text: str, *, warily: bool = False) -> list[str]:
    """The sentences of a chat line or an e-mail that the customer wrote to be read.

    `warily` keeps whatever stands below the sign-off, unless it is plainly a name, an address or a footer.
    """
    text = unicodedata.normalize("NFKC", text.translate(_PLAIN))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    if earlier := _EARLIER_MAIL.search(text):
        above, below = text[: earlier.start()], text[earlier.end() :].lstrip()
        text = f"{above}\n{below}" if below.startswith(">") else above  # marked quotes may have answers among them
    lines = [line for line in text.strip().split("\n") if not line.startswith(">")]
    if lines and (greeting := _GREETING.match(lines[0])) and (lines[0][greeting.end() :] or any(lines[1:])):
        lines[0] = lines[0][greeting.end() :]
    paragraphs = _unwrapped(_unsigned(lines, warily))
    return [piece for paragraph in paragraphs for part in _SENTENCE_END.split(paragraph) for piece in _cut(part)]


def _unsigned(lines: list[str], warily: bool) -> list[str]:
    kept: list[str] = []
    signed = written = footer = postscript = False
    for line in lines:
        if added := _POSTSCRIPT.match(line):
            line = line[added.end() :]
        postscript = bool(added) or (postscript and bool(line))
        footer = signed and bool(line) and (footer or bool(_FOOTER.search(line)))
        if written and _SIGN_OFF.fullmatch(line):
            signed = True
        elif not signed or not line or postscript or (not footer and _is_speech(line, warily)):
            kept.append(line)
            written = written or bool(line)
    return kept


def _is_speech(line: str, warily: bool) -> bool:
    if _SPEECH.search(line):
        return True
    return warily and (bool(_HOLDING_BACK.search(line)) or not all(map(_IN_A_SIGNATURE.fullmatch, line.split())))


def _unwrapped(lines: list[str]) -> list[str]:
    """Joins the lines that a mail program broke in the middle of a sentence."""
    paragraphs: list[list[str]] = []
    previous = ""
    for line in lines:
        if line and previous and (len(previous) >= _WRAPPED_AT or (line[0].islower() and previous[-1] not in ".!?")):
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
        previous = line
    return [" ".join(paragraph) for paragraph in paragraphs]


def _cut(sentence: str) -> list[str]:
    """Dictation has no full stops, so a very long sentence is read in even parts."""
    words = sentence.split()
    size = -(-len(words) // max(1, -(-len(words) // _LONGEST_SENTENCE))) or 1
    return [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
