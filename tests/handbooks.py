"""Small handbooks to test rules with, and the command line."""

import shutil

from click.testing import CliRunner

from tillkeeper.apps.cli import main
from tillkeeper.domain.rulebook import Rulebook
from tillkeeper.handbook import read_handbook

REFUND = {
    "request.kind": "refund_request",
    "request.date": "2026-10-20",
    "request.currency": "USD",
    "customer.id": "C1",
    "customer.refunds": [],
    "charge.id": "P1",
    "charge.date": "2026-10-10",
    "charge.age_days": 10,
    "charge.amount": 4900,
    "charge.refundable": 4900,
}


def page(*rules, prose="Our policy.", section="refunds", **front):
    """Without front matter, the first rule starts on line 6. A rule is about refund requests by default."""
    top = "".join(f"{name}: {value}\n" for name, value in front.items())
    whole = ("request:", "about:", "require_approval:")
    blocks = [rule if any(key in rule for key in whole) else f"{rule}\nrequest: refund_request" for rule in rules]
    body = f"## Policy {{#{section}}}\n\n{prose}\n\n" + "".join(f"```rule\n{block}\n```\n\n" for block in blocks)
    return f"---\n{top}---\n{body}" if top else body


def write(folder, **pages):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    return folder


def rulebook(tmp_path, **pages):
    return Rulebook(read_handbook(write(tmp_path / "policies", **pages)))


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def draft_of(desk, file=None, old="", new=""):
    """A copy of the desk's policies beside its workspace, with one edit."""
    folder = shutil.copytree(desk.path / "policies", desk.path.with_name("draft"), dirs_exist_ok=True)
    if file:
        edit(folder / file, old, new)
    return folder


def run(*args):
    return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
