"""The sample company's records, to try the desk with."""

from datetime import datetime, timedelta

import yaml

from tillkeeper.domain import time
from tillkeeper.workspace import SAMPLE


def sample_records(now: datetime | None = None) -> dict[str, list[dict[str, str]]]:
    """Tables for `desk.import_records`, dated in the weeks up to `now`."""
    now = (now or time.now()).replace(microsecond=0)

    def text(value: str | int) -> str:
        return time.stamp(now + timedelta(days=value)) if isinstance(value, int) else value

    tables = yaml.safe_load((SAMPLE / "records.yaml").read_text(encoding="utf-8"))
    return {
        table: [{name: text(value) for name, value in row.items()} for row in rows] for table, rows in tables.items()
    }
