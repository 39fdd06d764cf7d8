"""Lists the files of a folder, and tells cheaply whether one has changed."""

import os
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tillkeeper.stores.policies.formats import READERS
from tillkeeper.stores.policies.reading import RULES_SUFFIX

Stamp = tuple[int, ...]
MISSING: Stamp = ()
TOO_RECENT: Stamp = (0,)  # equals no real stamp, so the file is looked at again

_IGNORED = re.compile(
    r"[.~#].*|.*(~|\.(sw[a-p]|tmp|temp|bak|orig|part|crdownload|kate-swp)|___jb_\w+___)"
    r"|4913|thumbs\.db|desktop\.ini|__macosx",
    re.IGNORECASE,
)


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def settled_stamp(path: str) -> Stamp:
    """A second edit within one tick of the file system's clock leaves the same stamp, so a new one proves nothing."""
    found = stamp(path)
    if found:
        tick = 0.02e9 if found[1] % 10**9 else 2e9
        if any(abs(time.time_ns() - moment) < tick for moment in found[:2]):
            return TOO_RECENT
    return found


@dataclass
class Listing:
    """Names are relative to the listed folder, with forward slashes."""

    folders: dict[str, Stamp] = field(default_factory=dict)
    files: dict[str, Stamp] = field(default_factory=dict)
    closed: dict[str, str] = field(default_factory=dict)  # folders that could not be listed, with the cause

    def documents(self) -> dict[str, str | None]:
        """Each document with its rules file. A rules file that belongs to none is listed as a document."""
        paired: dict[str, str | None] = dict.fromkeys(sorted(self.files))
        rules_files = [name for name in paired if name.lower().endswith(RULES_SUFFIX)]
        owners = defaultdict(list)
        for name in paired.keys() - rules_files if rules_files else ():
            stem, suffix = os.path.splitext(name.lower())
            if suffix in READERS:
                owners[stem].append(name)
                owners[stem + suffix].append(name)
        for rules_file in rules_files:
            found = owners[rules_file.lower().removesuffix(RULES_SUFFIX)]
            if len(found) == 1 and paired[found[0]] is None:
                paired[found[0]] = rules_file
                del paired[rules_file]
            else:
                for name in found:  # its audience and dates are in doubt
                    paired.pop(name, None)
                found.clear()
        return paired


def list_folder(root: str) -> Listing:
    listing = Listing()

    def visit(prefix: str, ancestors: tuple[str, ...]) -> None:
        path = f"{root}/{prefix}"
        if (real := os.path.realpath(path)) in ancestors:
            return
        listing.folders[prefix] = settled_stamp(path)
        try:
            entries = [entry for entry in os.scandir(path) if not _IGNORED.fullmatch(entry.name)]
        except OSError as error:
            listing.closed[prefix] = error.strerror or str(error)
            return
        for entry in entries:
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                visit(f"{prefix}{entry.name}/", (*ancestors, real))
            else:
                listing.files[prefix + entry.name] = settled_stamp(entry.path)

    visit("", ())
    return listing
