"""Run schemathesis against the showcase. Half of its requests name records that exist, to get past a 404."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from served import showcase

CONFIG = """
[checks.positive_data_acceptance]
# The schema cannot say that an id is printable, or that a verdict must fit its approval.
expected-statuses = ["2xx", "403", "404", "409", "422", "429"]
[checks.negative_data_rejection]
expected-statuses = ["400", "403", "404", "409", "422", "429"]
[dictionaries]
{dictionaries}
[parameters]
{parameters}
"""


def known_ids(served):
    with httpx2.Client(base_url=served.address, headers={"Authorization": f"Bearer {served.reviewer}"}) as client:
        approvals, handoffs, manual = (
            client.get(f"/v1/{name}").json()["items"] for name in ("approvals", "handoffs", "manual-actions")
        )
    return {
        "path.approval_id": [each["approval_id"] for each in approvals],
        "path.ticket_id": [each["ticket_id"] for each in handoffs + manual],
        "path.action_id": [each["id"] for each in manual],
        "body.customer_id": [each["customer_id"] for each in handoffs + manual],
    }


with showcase() as served, TemporaryDirectory() as folder:
    ids = list(enumerate(known_ids(served).items()))
    Path(folder, "schemathesis.toml").write_text(
        CONFIG.format(
            dictionaries="\n".join(f"d{n} = {{ values = {json.dumps(values)} }}" for n, (_, values) in ids),
            parameters="\n".join(f'"{name}" = {{ dictionary = "d{n}", probability = 0.5 }}' for n, (name, _) in ids),
        )
    )
    run = [Path(sys.executable).with_name("schemathesis"), "run", f"{served.address}/openapi.json", "--checks=all"]
    run += ["--max-examples=25", "--request-timeout=60", "--seed=1", "--no-color", *sys.argv[1:]]
    for secret, only in ((served.integration, "--exclude-tag=reviewers"), (served.reviewer, "--include-path-regex=.")):
        subprocess.run([*run, only, "--header", f"Authorization: Bearer {secret}"], cwd=folder, check=True)
