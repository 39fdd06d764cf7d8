"""`tillkeeper policy check` and `tillkeeper policy explain`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from tillkeeper.apps.console import printable
from tillkeeper.apps.options import DAY, desk_option, open_desk, workspace

REQUESTS = ("refund_request", "duplicate_charge", "charged_after_cancel", "credit_request")


@click.group("policy")
@desk_option
def policy() -> None:
    """Check the policy documents, or see how they judge a charge."""


@policy.command("check")
@desk_option
@click.argument("folder", metavar="[DRAFT]", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check_policy(folder: Path | None, strict: bool) -> None:
    """Find faults in the workspace's policies, or in a draft folder. Exits with 1 if there is an error."""
    from tillkeeper.domain.checks.handbook import check
    from tillkeeper.domain.requests import KINDS
    from tillkeeper.domain.rulebook import Rulebook
    from tillkeeper.handbook import read_handbook
    from tillkeeper.own_tools import own_tools
    from tillkeeper.settings import FILE, Settings, read_settings
    from tillkeeper.tools.own_writes import action_kind

    settings = read_settings(workspace()) if not folder or (workspace() / FILE).exists() else Settings()
    writes = {tool.name: action_kind(tool).arguments for tool in own_tools(workspace(), settings) if tool.writes}
    rulebook = Rulebook(read_handbook(folder or workspace()), writes, settings.controls.default_mode)
    remarks = check(rulebook)
    for remark in remarks:
        click.echo(remark)
    if not rulebook.problems and (unruled := [kind for kind in KINDS if not rulebook.for_request(kind)]):
        click.echo(f"With no rule, these requests go to a person: {', '.join(unruled)}.")
    errors = sum(remark.level == "error" for remark in remarks)
    counts = {"document": len(rulebook.handbook.documents), "rule": len(rulebook.rules), "error": errors}
    counts["warning"] = len(remarks) - errors
    click.echo(", ".join(f"{count} {what}{'s' * (count != 1)}" for what, count in counts.items()) + ".")
    if errors or (strict and remarks):
        raise click.exceptions.Exit(1)


@policy.command("explain")
@desk_option
@click.argument("charge")
@click.option("--customer", metavar="ID", help="The charge's customer: needed unless the records are imported.")
@click.option("--request", "kind", type=click.Choice(REQUESTS), default=REQUESTS[0], show_default=True)
@click.option("--on", type=DAY, metavar="DATE", help="The day of asking (default: today).")
@click.option("--email", metavar="ADDRESS", help="The requester's address.")
@click.option("--role", metavar="ROLE", help="The requester's role.")
def explain_charge(charge: str, customer: str | None, kind: str, on: datetime | None, **requester: str | None) -> None:
    """Show why a charge is or is not refundable, rule by rule. Nothing is changed."""
    from tillkeeper.apps.explanation import explain

    at, given = on.replace(tzinfo=UTC) if on else None, {name: value for name, value in requester.items() if value}
    for line in explain(open_desk(), charge, customer_id=customer, kind=kind, at=at, requester=given):
        click.echo(printable(line))
