"""Writes small policy folders, and stands in for the encoder."""

import io
import re
import zipfile
import zlib

import numpy as np

RULE = "```rule\nrequest: refund_request\nwhen: charge.age_days <= 14\n```\n"


def write(folder, files):
    for name, content in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


class WordEncoder:
    """Texts are alike as far as they share words."""

    def __init__(self, name="words"):
        self.name = name
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        vectors = np.full((len(texts), 256), 1e-6, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in set(re.findall(r"\w{4,}", text.lower())):
                vector[zlib.crc32(word.encode()) % 256] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def docx(*blocks):
    """A block is a table's rows, or (style, text), where the style "bold" is the Bold button."""

    def paragraph(style, text):
        bold = "<w:rPr><w:b/></w:rPr>" if style == "bold" else ""
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r>{bold}<w:t>{text}</w:t></w:r></w:p>'

    def table(rows):
        cells = ("".join(f"<w:tc>{paragraph('', cell)}</w:tc>" for cell in row) for row in rows)
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"

    body = "".join(table(block) if isinstance(block, list) else paragraph(*block) for block in blocks)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def pdf(*pages):
    """A page is its drawing commands: see `line`."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 2} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(page)} >>\nstream\n{page}\nendstream",
        ]
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}".encode()


def line(y, text, size=10, x=72):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"
