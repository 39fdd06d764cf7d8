"""Rebuilds a PDF's headings, paragraphs and tables from where its lines stand and how large they are.

The library's own Markdown misses headings, invents tables on sparse pages and keeps page numbers in the prose.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pdf_oxide import PdfDocument

_BULLET = re.compile(r"^[•◦▪‣●○■\x7f\uf0a7\uf0b7]\s*")
_ITEM = re.compile(r"(- |\d+[.)] )")
_PAGE_NUMBER = re.compile(r"\W*(page )?\d+( ?(of|/) ?\d+)?\W*", re.IGNORECASE)
_SPACE = 0.6  # of the font's size: wider than a space, narrower than any gutter
_MARGIN = 0.085  # of the page's height


@dataclass
class _Line:
    text: str
    page: int
    y: float
    right: float = 0
    size: float = 0  # 0 for a table
    bold: bool = False
    in_margin: bool = False


def pdf_to_markdown(data: bytes) -> str:
    pdf = PdfDocument.from_bytes(data)
    if not pdf.authenticate(""):
        raise ValueError("it has a password")
    lines = _without_page_furniture([line for page in range(pdf.page_count()) for line in _lines(pdf, page)])
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) if line.size else 0
    body = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > body * 1.1), reverse=True)
    blocks = []
    for first, text in _blocks(lines, body):
        if first.size in larger and len(text) < 200:
            text = f"{'#' * min(5, larger.index(first.size) + 1)} {text}"
        elif first.bold and len(text) < 100 and not text.endswith((".", ",", ";")):
            text = f"###### {text}"
        blocks.append(text)
    return re.sub(r"^(- .*\n)\n(?=- )", r"\1", "\n\n".join(blocks), flags=re.MULTILINE)


def _lines(pdf: Any, page: int) -> list[_Line]:
    _, bottom, _, top = pdf.page_media_box(page)
    spans = pdf.extract_spans(page, reading_order="column_aware")
    tables = {number: table for found in pdf.extract_tables(page) for number, table in _table(found, spans).items()}
    lines: list[_Line] = []
    for number, span in enumerate(spans):
        x, y, width, _ = span.bbox
        size = round(span.font_size * 2) / 2
        last = _begun(lines, x, y, size)
        if number in tables:
            lines += [_Line(tables[number], page, y)] if tables[number] else []
        elif last:
            last.text += span.text if abs(x - last.right) < size * 0.15 else f" {span.text}"
            last.right = x + width
            if span.text.strip():
                last.size, last.bold = max(last.size, size), last.bold and span.is_bold
        elif span.text.strip():
            in_margin = min(y - bottom, top - y) < (top - bottom) * _MARGIN
            lines.append(_Line(span.text, page, y, x + width, size, span.is_bold, in_margin))
    return lines


def _begun(lines: list[_Line], x: float, y: float, size: float) -> _Line | None:
    """The line that a span goes on with. On a sparse page, the library takes a long line's tail for a column."""
    level = (line for line in reversed(lines) if line.size and abs(line.y - y) < size / 2)
    return next((line for line in level if line is lines[-1] or abs(x - line.right) < size * _SPACE), None)


def _table(found: Any, spans: list[Any]) -> dict[int, str]:
    """The table's Markdown at the number of its first span, and nothing at those of its others."""
    rows = [[cell["text"] for cell in row["cells"]] for row in found["rows"]]
    if len(rows) < 2 or not found.get("bbox"):
        return {}
    left, bottom, width, height = found["bbox"]

    def between(low: float, high: float) -> list[int]:
        middles = ((span.bbox[0] + span.bbox[2] / 2, span.bbox[1] + span.font_size / 3) for span in spans)
        return [n for n, (x, y) in enumerate(middles) if left <= x <= left + width and low <= y < high]

    inside = between(bottom, bottom + height)
    cells = ["".join(cell.split()) for row in rows for cell in row]
    whole = [any("".join(spans[number].text.split()) in cell for cell in cells) for number in inside]
    if not whole or sum(whole) < 0.8 * len(whole):  # it cuts through phrases, so it is prose on a sparse page
        return {}
    columns = max(map(len, rows))
    above = between(bottom + height, bottom + height + height / len(rows))
    if len(above) == columns and len({round(spans[number].bbox[1]) for number in above}) == 1:  # a missed header
        rows.insert(0, [spans[number].text for number in above])
        inside += above
    rows.insert(1, ["---"] * columns)
    tidy = ([" ".join(cell.replace("|", "/").split()) for cell in row] + [""] * (columns - len(row)) for row in rows)
    return dict.fromkeys(inside, "") | {min(inside): "\n".join(f"| {' | '.join(row)} |" for row in tidy)}


def _without_page_furniture(lines: list[_Line]) -> list[_Line]:
    """Drops page numbers, and headers and footers that repeat."""

    def shape(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.y)

    repeats = Counter(shape(line) for line in lines if line.in_margin)
    return [
        line
        for line in lines
        if not line.in_margin or (repeats[shape(line)] < 2 and not _PAGE_NUMBER.fullmatch(line.text))
    ]


def _blocks(lines: list[_Line], body: float) -> Iterator[tuple[_Line, str]]:
    steps = Counter(round(a.y - b.y) for a, b in pairwise(lines) if a.size == b.size == body)
    usual_step = min((step for step, count in steps.items() if step >= body and count * 8 >= steps.total()), default=0)
    spacing = min(2.1, max(1.2, usual_step / (body or 1))) + 0.2
    start = 0
    for end, (line, following) in enumerate(zip(lines, [*lines[1:], None], strict=False), 1):
        if following is None or not _continues(line, following, spacing):
            text = " ".join(" ".join(each.text.split()) for each in lines[start:end]) if line.size else line.text
            yield lines[start], _BULLET.sub("- ", re.sub(r"\xad ?|(?<=[a-z]-) (?=[a-z])", "", text))
            start = end


def _continues(line: _Line, following: _Line, spacing: float) -> bool:
    if not line.size or (line.size, line.bold) != (following.size, following.bold):
        return False
    if _BULLET.match(following.text) or _ITEM.match(following.text):
        return False
    if following.page != line.page or following.y > line.y:  # over the page, or in the next column
        return not line.text.rstrip().endswith((".", "!", "?", ":"))
    return line.y - following.y <= line.size * (3 if following.text[:1].islower() else spacing)
