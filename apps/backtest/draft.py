"""The day by which a draft of the policies is judged, and the draft as it stands on that day."""

from dataclasses import replace
from datetime import date

from tillkeeper.domain.checks.versions import DAY
from tillkeeper.domain.documents import Handbook
from tillkeeper.domain.rulebook import Rulebook


def coming_start(handbook: Handbook, present: Rulebook, today: date) -> date | None:
    """The day on which the draft's last dated change begins, unless that is past: no decision falls under it yet."""
    digests = {document.digest for document in present.handbook.documents}
    ends = {(document.name, document.effective_to) for document in present.handbook.documents}
    edited = [document for document in handbook.documents if document.rules and document.digest not in digests]
    starts = [d.effective_from for d in edited if d.effective_from and d.effective_from >= today]
    closed = [d.effective_to for d in edited if d.effective_to and (d.name, d.effective_to) not in ends]
    return max(starts or [end + DAY for end in closed if today <= end < date.max], default=None)


def as_it_stands(handbook: Handbook, on: date) -> Handbook:
    """The documents in force on that day, as if they always had been."""
    kept = [replace(d, effective_from=None, effective_to=None) for d in handbook.documents if d.in_force(on)]
    return replace(handbook, documents=kept)
