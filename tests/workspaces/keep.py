"""Keep a workspace of this release's format, with tickets in each state, for later releases to open.

Usage: python tests/workspaces/keep.py. Run it when a format is new; once that is released, its file never changes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

sys.path.insert(0, str(Path(__file__).parents[1]))

from company import CHARGED_TWICE, WANTS_REFUND, Clock, account, say

from tillkeeper import Desk

TICKETS = {
    "paused": ({"plan": "business", "doubled": True}, CHARGED_TWICE, "waiting_approval"),
    "quoted": ({}, WANTS_REFUND, "waiting_customer"),
    "refunded": ({"doubled": True}, CHARGED_TWICE, "resolved"),
    "handed": ({}, "Let me talk to a human.", "handed_off"),
}

with TemporaryDirectory() as scratch:
    with Desk.create(Path(scratch, "desk"), billing="sandbox", clock=Clock()) as desk:
        for name, (records, text, status) in TICKETS.items():
            desk.import_records(account(name, **records))
            assert say(desk, text, name, name)["status"] == status
        version = desk.db.query("SELECT max(version) AS version FROM format")[0]["version"]
        copy = desk.backup(Path(scratch, "copy"))
    kept = Path(__file__).with_name(f"format-{version}.zip")
    with ZipFile(kept, "w") as archive:
        for file in sorted(path for path in copy.rglob("*") if path.is_file()):
            assert scratch.encode() not in file.read_bytes()
            archive.writestr(ZipInfo(file.relative_to(copy).as_posix()), file.read_bytes(), ZIP_DEFLATED, 9)
print(f"{kept.name}: {kept.stat().st_size:,} bytes")
