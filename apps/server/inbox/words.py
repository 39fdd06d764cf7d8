"""Records and times in the words of staff."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from tillkeeper.domain.billing import Action
from tillkeeper.domain.money import display
from tillkeeper.domain.time import spoken

CAUSES = {
    "alarm": "Fraud or legal risk",
    "anonymous": "Customer not identified",
    "failed": "An action failed",
    "human": "Asked for a person",
    "lapsed": "Approval lapsed",
    "off_topic": "Not about billing",
    "other_request": "Beyond the desk",
    "records": "Records do not settle it",
    "rule": "Referred by a rule",
    "shadow": "Rule in shadow",
    "unanswered": "Not in the handbook",
    "unclear": "Not understood",
}
# No raw HTML and no images; a link shows as its words alone.
MARKDOWN = MarkdownIt("zero").enable(["backticks", "emphasis", "escape", "link", "list", "newline", "table"])
for _rule in ("link_open", "link_close"):
    MARKDOWN.add_render_rule(_rule, lambda *_: "")


class Passage(NamedTuple):
    title: str
    prose: Markup
    rule: str


def passage(wording: str) -> Passage:
    """From the wording that the ledger kept when it decided."""
    heading, _, rest = wording.partition("\n\n")
    prose, _, rule = rest.rpartition("```rule\n")
    return Passage(heading.removeprefix("## "), Markup(MARKDOWN.render(prose)), rule.removesuffix("\n```"))


def plain(name: str) -> str:
    words = name.replace("waiting_", "waiting for ").replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def cause(name: str) -> str:
    return CAUSES.get(name) or plain(name)


def deed(action: Action) -> str:
    amount = display(action.amount, action.currency) if action.amount and action.currency else ""
    titles = {
        "issue_refund": f"Refund {amount}",
        "credit_account": f"Credit {amount}",
        "change_plan": "Change the plan" + f" and invoice {amount}" * bool(amount),
        "cancel_subscription": "Cancel the subscription",
    }
    return titles.get(action.name) or plain(action.name)


def deeds(actions: Sequence[Action]) -> str:
    titles = [deed(action) for action in actions]
    return ", ".join([*titles[:1], *(title[:1].lower() + title[1:] for title in titles[1:])])


def particulars(action: Action) -> str:
    on = action.terms.get("on")
    when = {True: f"at the period's end{f', {spoken(on)}' if on else ''}", False: "at once", None: ""}
    parts = [
        action.charge_id,
        action.subscription_id,
        action.plan_id and f"to {action.plan_id}",
        when[action.at_period_end],
        action.reason and action.reason.replace("_", " "),
        *(f"{name}: {value}" for name, value in action.params.items()),
    ]
    return " · ".join(part for part in parts if part)


def moment(at: datetime | str) -> datetime:
    return datetime.fromisoformat(at) if isinstance(at, str) else at


def short_date(at: datetime | str | None) -> str:
    return f"{moment(at).day} {moment(at):%b %Y}" if at else "unknown"


def span(length: timedelta | float) -> str:
    """Rounded down, so that the time left is never overstated."""
    minutes = max(0, int(length.total_seconds() if isinstance(length, timedelta) else length)) // 60
    if minutes < 60:
        return f"{minutes} min" if minutes else "under 1 min"
    if minutes < 3 * 60 and minutes % 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes // 60} h" if minutes < 72 * 60 else f"{minutes // 1440} days"
