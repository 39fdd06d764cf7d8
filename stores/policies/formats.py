"""Turns each kind of file into Markdown. The heavy readers are imported only when such a file is met."""

import io
import re
from collections.abc import Callable

MARKDOWN = (".md", ".markdown", ".mdx")


def _markdown(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()


def _text(data: bytes) -> str:
    """A short line that stands after a blank one, and ends as no sentence does, is a heading."""
    text = _markdown(data)
    if re.search(r"^(#+ |```)", text, re.MULTILINE):
        return text
    lines = ["", *(line.strip() for line in text.split("\n")), "", ""]
    marked = text.split("\n")
    for number, (before, line, after, later) in enumerate(zip(lines, lines[1:], lines[2:], lines[3:], strict=False)):
        looks_like_one = re.fullmatch(r"(\d+(\.\d+)*[.)]? +)?[^\W\d_a-z][^|:\t]{1,60}(?<![.,;!])", line)
        starts_a_block = re.match(r"[^\W\d_a-z]|[-*] ", after) and len(line) < 45 if after else later
        if looks_like_one and not before and starts_a_block and not re.match(r"\d+[.)] ", after):
            marked[number] = f"###### {line}"
    return _doubting_guesses("\n".join(marked))


def _html(data: bytes | str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(data, "html.parser")
    for unseen in page.select(
        "title, script, style, template, nav, body > header:not(:has(h1)), body > footer, img, svg, [hidden],"
        "[style*='display:none'], [style*='display: none']"
    ):
        unseen.extract()
    for heading in page.select("h1[id], h2[id], h3[id], h4[id], h5[id], h6[id]"):
        heading.append(f" {{#{heading['id']}}}")
    converter = MarkdownConverter(heading_style="atx", bullets="-", table_infer_header=True, escape_underscores=False)
    return str(converter.convert_soup(page.main or page))


def _docx(data: bytes) -> str:
    import mammoth  # type: ignore[import-untyped]

    styles = "p[style-name='Title'] => h1:fresh"
    no_images = mammoth.images.img_element(lambda image: {})
    markdown = _html(mammoth.convert_to_html(io.BytesIO(data), style_map=styles, convert_image=no_images).value)
    # People often make a heading by pressing Bold.
    return _doubting_guesses(re.sub(r"(?m)^\*\*([^*\n]{2,80}(?<![.,;!]))\*\*[ \t]*$", r"###### \1", markdown))


def _pdf(data: bytes) -> str:
    from tillkeeper.stores.policies.pdf import pdf_to_markdown

    return _doubting_guesses(pdf_to_markdown(data))


def _doubting_guesses(markdown: str) -> str:
    """A guessed heading (level six) with nothing under it was prose after all, unless it is the title."""
    return re.sub(r"(?<=\n)###### (?=.*\s*(?:\n#|\Z))", "", markdown)


READERS: dict[str, Callable[[bytes], str]] = {
    **dict.fromkeys(MARKDOWN, _markdown),
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".docx": _docx,
    ".pdf": _pdf,
}
