"""Reads one document, with the rules file beside it if it has one."""

import re
import unicodedata
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from tillkeeper.domain.documents import Document, RuleBlock, Section
from tillkeeper.domain.errors import InvalidInput, PolicyError
from tillkeeper.stores.policies.formats import MARKDOWN, READERS
from tillkeeper.stores.policies.front_matter import split_front_matter
from tillkeeper.stores.policies.sections import slug, split_sections

RULES_SUFFIX = ".rules.md"
LARGEST_MB = 50


class Unreadable(InvalidInput):
    """A file that holds no rules gave no text."""


def read_document(folder: Path, name: str, rules_name: str | None = None) -> Document:
    """`name` and `rules_name` are paths within `folder`. Raises `PolicyError` or `Unreadable`."""
    file, path = folder / name, _printable(f"{folder.name}/{name}")
    stem = _printable(file.stem)
    if name.lower().endswith(RULES_SUFFIX):
        owner = file.name[: -len(RULES_SUFFIX)]
        raise PolicyError(
            f'{path}:1: this rules file needs exactly one document named "{owner}" beside it, with no other rules'
            f' file; name it after its document, as "terms.pdf{RULES_SUFFIX}" is after "terms.pdf"'
        )
    data, text = _load(file, path)
    fields, body = split_front_matter(text, path)
    title = fields.get("title") or stem.replace("-", " ").replace("_", " ")
    sections, rules = split_sections(body, path, title, mdx=file.suffix.lower() == ".mdx")
    if not rules and not fields.get("facts") and not any(section.text for section in sections):
        way_out = "save a scan with text recognition (OCR)" if file.suffix.lower() == ".pdf" else "write some"
        raise Unreadable(f"{path}: has no readable text; {way_out}, or remove the file")
    staff_only = fields.get("staff_only") or _is_under_staff(folder, name)
    if rules_name:
        rules_path = _printable(f"{folder.name}/{rules_name}")
        if rules:
            raise PolicyError(f"{path}:{rules[0].line}: has rules both here and in {rules_path}; keep them in one file")
        rules_data, more_fields, rules = _read_rules(folder / rules_name, rules_path, sections, file.name)
        data, fields, path = data + rules_data, fields | more_fields, rules_path
    digest = sha256(data).hexdigest()
    fields = {"tiers": [], "regions": []} | fields  # lists, as they come back from the cache
    fields["version"] = fields.get("version") or digest[:8]
    fields["title"] = fields.get("title") or (sections[0].title if sections else title)
    fields["staff_only"] = bool(staff_only or fields.get("staff_only"))
    return Document(name=stem, path=path, digest=digest, sections=sections, rules=rules, **fields)


def _printable(name: str) -> str:
    """A name from an old archive may not be Unicode."""
    return name.encode(errors="replace").decode()


def _load(file: Path, path: str) -> tuple[bytes, str]:
    suffix = file.suffix.lower()
    if suffix not in READERS:
        raise Unreadable(f"{path}: is not a kind of file that can be read; save it as one of {', '.join(READERS)}")
    line = 1
    try:
        if not file.is_file():
            cause = "is not a file, or is a link to a missing one"
        elif file.stat().st_size > LARGEST_MB * 2**20:
            cause = f"is larger than {LARGEST_MB} MB; split it"
        else:
            data = file.read_bytes()
            if "\0" not in (text := READERS[suffix](data)):
                return data, unicodedata.normalize("NFC", text).replace("\xa0", " ")
            cause = "is not UTF-8 text; save it as UTF-8"
    except UnicodeDecodeError as error:
        line, cause = error.object.count(b"\n", 0, error.start) + 1, "is not UTF-8 text; save it as UTF-8"
    except Exception as error:  # each reader has errors of its own for a damaged or locked file
        cause = f"cannot be opened ({error}); save it again, readable and without a password"
    raise PolicyError(f"{path}:{line}: {cause}") if suffix in MARKDOWN else Unreadable(f"{path}: {cause}")


def _is_under_staff(folder: Path, name: str) -> bool:
    """Also true of a link into a staff folder."""
    target, root = (folder / name).resolve(), folder.resolve()
    ways = [Path(name), *([target.relative_to(root)] if target.is_relative_to(root) else [])]
    return any(part.strip().casefold() == "staff" for way in ways for part in way.parent.parts)


def _read_rules(
    file: Path, path: str, sections: list[Section], document: str
) -> tuple[bytes, dict[str, Any], list[RuleBlock]]:
    """A rules file repeats the document's headings, by title or by id, each with its rules beneath."""
    data, text = _load(file, path)
    fields, body = split_front_matter(text, path)
    headings, rules = split_sections(body, path, "")
    if not fields and not rules:
        raise PolicyError(f"{path}:1: has neither rules nor front matter; add some, or remove the file")
    ids = [section.id for section in sections]
    named = {}
    for heading in headings:
        if any(rule.section == heading.id for rule in rules):
            own_id = [] if re.fullmatch(rf"{slug(heading.title)}(-\d+)?", heading.id) else [heading.id]
            by_title = [section.id for section in sections if slug(section.title) == slug(heading.title)]
            matches = own_id or ([heading.title] if heading.title in ids else by_title)
            if len(matches) != 1 or matches[0] not in ids:
                raise PolicyError(
                    f'{path}:{heading.line}: "{own_id[0] if own_id else heading.title}" does not name one section of'
                    f" {document}; put the rule under a heading that is one of these ids: {', '.join(ids)}"
                )
            named[heading.id] = matches[0]
    return data, fields, [replace(rule, section=named[rule.section]) for rule in rules]
