"""Cuts a section into pieces small enough to match a question, and joins them into text short enough to send."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tillkeeper.stores.policies.markup import GAP, plain
from tillkeeper.stores.policies.sections import block_parser

PIECE_CHARACTERS = 600
REPLY_CHARACTERS = 1000

SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)(?<!e\.g\.)(?<!i\.e\.)\s+(?=[^a-z])|(?<=[。！？])")


@dataclass(frozen=True, slots=True)
class Piece:
    """`markdown` is what the customer reads, under `lead` when it is part of a list. `wordings` are searched."""

    markdown: str
    wordings: tuple[str, ...]
    lead: str = ""


@lru_cache(maxsize=2048)
def pieces_of(text: str) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    blocks = list(_blocks(text))
    lead = ""
    for number, (kind, block) in enumerate(blocks):
        following = blocks[number + 1][0] if number + 1 < len(blocks) else "paragraph"
        if kind == "paragraph" and following != "paragraph" and len(block) < PIECE_CHARACTERS / 2:
            lead = block
            continue
        whole = f"{lead}\n\n{block}".strip()
        if kind == "table":
            pieces.append(Piece(whole, tuple(_words(f"{lead} {rows}") for rows in _packed(_rows(block), " "))))
        elif kind == "list" and sum(GAP in item for item in _items(block)) * 2 > len(_items(block)):
            pieces += [*([_piece(lead)] if lead else []), Piece(block, ())]  # too little is left of it to search
        elif kind == "fence" or len(plain(whole)) <= PIECE_CHARACTERS:
            pieces.append(_piece(whole))
        elif kind == "list":
            items = [part for item in _items(block) for part in _cut(item)]
            short = sum(len(plain(item)) for item in items) < 100 * len(items)
            pieces += [_piece(item, lead) for item in (_packed(items, "\n") if short else items)]
        else:
            pieces += [_piece(part, lead) for part in _cut(block)]
        lead = ""
    return tuple(pieces)


def excerpt(pieces: Sequence[Piece], best: int) -> str:
    """The best piece with as many neighbours as fit a reply: the whole section, when that is short."""
    chosen = slice(best, best + 1)
    while True:
        wider = [slice(chosen.start, chosen.stop + 1), slice(chosen.start - 1, chosen.stop)]
        fitting = (
            span
            for span in (wider if chosen.stop - best <= best - chosen.start + 1 else reversed(wider))
            if span.start >= 0 and span.stop <= len(pieces) and _fits(_joined(pieces[span]))
        )
        if (span := next(fitting, None)) is None:
            return _joined(pieces[chosen])
        chosen = span


def _fits(markdown: str) -> bool:
    return GAP not in markdown and len(plain(markdown)) <= REPLY_CHARACTERS


def _joined(pieces: Sequence[Piece]) -> str:
    parts, lead = [], ""
    for piece in pieces:
        parts += [piece.lead, piece.markdown] if piece.lead not in ("", lead) else [piece.markdown]
        lead = piece.lead
    return "\n\n".join(parts)


def _piece(markdown: str, lead: str = "") -> Piece:
    return Piece(markdown, (_words(f"{lead} {markdown}"),), lead)


def _words(markdown: str) -> str:
    return " ".join(re.sub(r"https?://\S+", "", plain(markdown)).replace(GAP, "").split())


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    lines = text.split("\n")
    for token in block_parser().parse(text):
        if token.level == 0 and token.map:
            block = "\n".join(lines[slice(*token.map)]).strip()
            kind = token.type.removesuffix("_open").rpartition("_")[2]
            if kind == "fence":
                yield kind, block
            elif kind == "table":
                yield kind, re.sub(r"(?<= ) +|(?<=---)-+", "", block)
            else:  # a line that was only wrapped is joined to the one before
                block = re.sub(r"^> ?", "", block, flags=re.MULTILINE)
                unwrapped = re.sub(r"(?<=\S) ?\n(?!\n|\s*(?:[-*+]|\d+[.)])\s|\s*\|)[ \t]*", " ", block)
                yield "list" if kind == "list" else "paragraph", unwrapped


def _items(block: str) -> list[str]:
    return re.split(r"\n+(?=(?:[-*+]|\d+[.)])\s)", block)


def _cut(block: str) -> list[str]:
    if len(plain(block)) <= PIECE_CHARACTERS:
        return [block]
    if "\n" in block:
        return _packed([part for line in block.split("\n") if line.strip() for part in _cut(line)], "\n")
    sentences = SENTENCE_END.split(block)
    endless = rf".{{1,{REPLY_CHARACTERS}}}(?:\s|$)|.{{1,{REPLY_CHARACTERS}}}"
    return _packed([part.strip() for sentence in sentences for part in re.findall(endless, sentence)], " ")


def _packed(parts: Sequence[str], glue: str) -> list[str]:
    packs: list[str] = []
    size = 0
    for part in parts:
        length = len(plain(part)) + 1
        if packs and size + length <= PIECE_CHARACTERS:
            packs[-1] += glue + part
            size += length
        else:
            packs.append(part)
            size = length
    return packs


def _rows(table: str) -> list[str]:
    """Each row as a sentence that names its columns."""
    header, _, *rows = ([cell.strip() for cell in line.strip().strip("|").split("|")] for line in table.split("\n"))
    sentences = [", ".join(f"{name} {cell}".strip() for name, cell in zip(header, row, strict=False)) for row in rows]
    return [f"{sentence}." for sentence in sentences or [" ".join(header)]]
