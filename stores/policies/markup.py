"""Removes what a help centre's reader never sees: comments, tags, images and components."""

import html
import re
from collections.abc import Mapping

from tillkeeper.domain.errors import PolicyError

GAP = "[…]"  # stands where an MDX page computes its words
LINK = re.compile(r"\[([^\[\]]*)\]\(\s*<?((?:[^\s()<>]|\([^\s()]*\))*)>?(?:\s+\"[^\"]*\")?\s*\)")

_COMMENT = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n.*?^[ \t]*(?P=fence)|`[^`\n]+`)"
    r"|<!--.*?-->|\{/\*.*?\*/\}|<(?P<tag>script|style)\b.*?</(?P=tag)>|(?P<open><!--|\{/\*)",
    re.DOTALL | re.MULTILINE,
)
_IMAGE = re.compile(r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])")
_NAMED_LINK = re.compile(r"\[([^\[\]]+)\](?:\[([^\[\]]*)\]|(?!\())")
_ANCHOR = re.compile(r"<a\s[^<>]*?href=[\"']([^\"']*)[\"'][^<>]*>([^<>]*)</a>")
_TAG = re.compile(
    r"(`[^`\n]+`)|</?>|</?(?:[A-Z][a-z][\w.]*|a|b|i|u|p|em|strong|span|div|img|su[bp]|small|details|summary|section"
    r"|video|source|iframe|figure|figcaption|center|code|kbd|[uo]l|li|h[1-6r]|t(?:able|head|body|[rdh]))"
    r"(?:\s(?:\{(?:[^{}]|\{[^{}]*\})*\}|\"[^\"]*\"|[^<>{\"])*)?/?>"
)
_FOLDED = re.compile(r"<[A-Z]\w* [^<>]*?\b(?:title|summary)=\"([^\"]*)\"[^<>]*(?<!/)>")
_EXPRESSION = re.compile(r"(`[^`\n]+`)|\{[^{}]*\}")
_EMPTY_LINE = re.compile(rf"^[ \t]*(?:[-*+]|:::.*|{re.escape(GAP)})?[ \t]*(?:\n|$)", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w\\*])(\*{1,3}|_{1,3})(?=[^\s*_])([^\n]{1,500}?)(?<=[^\s\\])\1(?![\w*])")


def without_comments(body: str, path: str) -> str:
    """Keeps every line's number."""

    def blank(found: re.Match[str]) -> str:
        if found["open"]:
            line = body.count("\n", 0, found.start()) + 1
            raise PolicyError(f'{path}:{line}: the comment that starts with "{found["open"]}" is never closed')
        return found["code"] or "\n" * found[0].count("\n")

    return _COMMENT.sub(blank, body) if "<" in body or "{/*" in body else body


def without_markup(block: str, links: Mapping[str, str], mdx: bool) -> str:
    """One block as simple Markdown, with its links written in place."""

    def in_place(found: re.Match[str]) -> str:
        target = links.get(" ".join((found[2] or found[1]).upper().split()))
        return f"[{found[1]}]({target})" if target else found[0]

    if re.match(r"import .* from ['\"]|export (const|default) ", block):
        return ""
    if "[" in block:
        block = _NAMED_LINK.sub(in_place, _IMAGE.sub("", block))
    if "<" in block:
        block = _ANCHOR.sub(r"[\2](\1)", re.sub(r"<br\s*/?>", " ", block))
        block = _FOLDED.sub(r"\1", block)
        block = _TAG.sub(r"\1", re.sub(r"</t[dh]>\s*(?=<t[dh])", " | ", block))
    if mdx:
        block = _EXPRESSION.sub(lambda found: found[1] or GAP, block)
    return _EMPTY_LINE.sub("", html.unescape(block).replace("\xa0", " ")).strip()


def plain(markdown: str, *, addresses: bool = False) -> str:
    """Text without Markdown's marks. With `addresses`, a link that works outside the help centre keeps its address."""

    def link(found: re.Match[str]) -> str:
        label, target = found[1], found[2].removeprefix("mailto:")
        works = found[2].startswith(("http://", "https://", "mailto:"))
        return f"{label} ({target})" if addresses and works and target not in label else label

    text = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", LINK.sub(link, markdown)))
    return re.sub(r"\\([^\w\s])|\\(_)|`([^`\n]+)`|<(https?://[^\s<>]+)>", r"\1\2\3\4", text)
