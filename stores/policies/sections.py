"""Splits Markdown at its headings, and takes the rules out of the prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING

from tillkeeper.domain.documents import RuleBlock, Section
from tillkeeper.domain.errors import PolicyError
from tillkeeper.stores.policies.markup import plain, without_comments, without_markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ID = re.compile(r"\s*\{\s*#([^\s{}]+)[^{}]*\}")
_RULE_FENCE = re.compile(r"^[ \t>]*[`~'’´]{2,}[ \t]*rules?[ \t]*$", re.IGNORECASE | re.MULTILINE)
_RULE_KEY = re.compile(
    r"^[ \t>]*(request|when|priority|do|decline|explain|hand_off|require_approval|about|note|over):", re.MULTILINE
)
_HOW_TO_FENCE = 'start a rule with a line of "```rule" and end it with a line of "```"'


@dataclass
class _Part:
    title: str
    id: str
    line: int
    parents: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    rules: list[tuple[str, int]] = field(default_factory=list)


@cache
def block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Help centres indent prose inside their own tags, so indentation never means code.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "code"])


def slug(title: str) -> str:
    return re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", title.lower())).strip("-") or "section"


def split_sections(body: str, path: str, title: str, *, mdx: bool = False) -> tuple[list[Section], list[RuleBlock]]:
    """Text above the first heading is a section named `title`."""
    parts = list(_parts(without_comments(body, path), path, title, mdx))
    if not parts[0].blocks and not parts[0].rules:
        del parts[0]
    taken: set[str] = set()
    for part in parts:
        if part.id in taken:
            raise PolicyError(f'{path}:{part.line}: two sections have the id "{part.id}"; rename one')
        if part.id:
            taken.add(part.id)
    repeats: dict[str, int] = {}
    for part in parts:
        stem = slug(part.title)
        while not part.id:
            repeats[stem] = count = repeats.get(stem, 0) + 1
            name = stem if count == 1 else f"{stem}-{count}"
            part.id = "" if name in taken else name
        taken.add(part.id)
    return (
        [Section(part.id, part.title, "\n\n".join(part.blocks), part.line, part.parents) for part in parts],
        [RuleBlock(part.id, source, line) for part in parts for source, line in part.rules],
    )


def _parts(body: str, path: str, title: str, mdx: bool) -> Iterator[_Part]:
    found: dict[str, dict[str, dict[str, str]]] = {}
    tokens = block_parser().parse(body, found)
    links = {label: link["href"] for label, link in found.get("references", {}).items()}
    lines = body.split("\n")
    part = _Part(title, "", 1)
    above: dict[str, str] = {}
    starts = [index for index, token in enumerate(tokens) if token.level == 0 and token.map]
    for index, following in zip(starts, [*starts[1:], len(tokens)], strict=False):
        token = tokens[index]
        first, last = token.map or (0, 0)
        if token.type == "heading_open":
            yield part
            heading = tokens[index + 1].content
            _refuse_loose_rule(heading, path, first + 1)
            own_id = _ID.search(heading)
            name = " ".join(plain(without_markup(_ID.sub("", heading), links, mdx)).split())
            above = {level: text for level, text in above.items() if level < token.tag}
            part = _Part(name, own_id[1] if own_id else "", first + 1, list(above.values()))
            above[token.tag] = name
        elif token.type != "hr":
            for fence in tokens[index:following]:
                if fence.type == "fence" and fence.map and _is_rule(fence, lines, path):
                    part.rules.append((fence.content, fence.map[0] + 2))
                    lines[slice(*fence.map)] = [""] * (fence.map[1] - fence.map[0])
            text = "\n".join(lines[first:last]).strip()
            _refuse_loose_rule(text, path, first + 1)
            if text := text if token.type == "fence" else without_markup(text, links, mdx):
                part.blocks.append(text)
    yield part


def _is_rule(fence: "Token", lines: list[str], path: str) -> bool:
    first, last = fence.map or (0, 0)
    label = fence.info.strip().lower()
    if label != "rule":
        if label != "ruby" and SequenceMatcher(None, label, "rule").ratio() >= 0.75:
            raise PolicyError(f'{path}:{first + 1}: unknown kind of block "{label}" (did you mean "rule"?)')
        return False
    if last - first < 2 or not lines[last - 1].strip(" \t>").startswith(fence.markup) or fence.markup in fence.content:
        raise PolicyError(f'{path}:{first + 1}: this rule is never closed; end it with a line of "{fence.markup}"')
    return True


def _refuse_loose_rule(text: str, path: str, line: int) -> None:
    """A rule that lost its fence would be both disobeyed and quoted to customers."""
    if _RULE_FENCE.search(text) or len(set(_RULE_KEY.findall(text))) > 1:
        raise PolicyError(f"{path}:{line}: this looks like a rule but is not marked as one; {_HOW_TO_FENCE}")
