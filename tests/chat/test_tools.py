import threading
import time
from datetime import date
from typing import Annotated, Literal

import pytest
from company import said, say, ticket, verdict
from pydantic import Field
from scripted_model import calls, plans, reads, scripted

from tillkeeper import TillkeeperError, ToolError, read_tool, write_tool
from tillkeeper.tools.calculator import calculator
from tillkeeper.tools.running import run_calls

PAUSING = """# Pausing

## Pausing a subscription {#pausing}

You can pause for up to 3 months.

```rule
request: pause_subscription
when: args.months <= 3
do: [pause_subscription]
```

```rule
request: pause_subscription
when: args.months > 3
decline: A pause lasts 3 months at most.
```

```rule
require_approval: A long pause.
when: '"pause_subscription" in proposal.actions && args.months == 3'
```
"""


@read_tool
def usage(
    customer_id: str,
    meter: Annotated[Literal["api", "storage"], "What is measured"],
    months: Annotated[int, Field(ge=1)] = 1,
):
    """How much the customer has used."""
    return {"customer": customer_id, "meter": meter, "used": 120 * months}


def run(*wanted):
    return run_calls(wanted, "C1", time.monotonic() + 30)


def test_a_model_sees_described_and_enumerated_arguments_but_not_the_customer():
    assert usage.spec["parameters"]["properties"] == {
        "meter": {"description": "What is measured", "enum": ["api", "storage"], "type": "string"},
        "months": {"default": 1, "minimum": 1, "type": "integer"},
    }
    assert run((usage, {"meter": "api"})) == [{"value": usage("C1", "api")}]


@pytest.mark.parametrize(
    "args", [{}, None, {"meter": "disk"}, {"meter": "api", "months": 0}, {"meter": "api", "customer_id": "C2"}]
)
def test_arguments_that_do_not_fit_are_refused(args):
    assert run((usage, args))[0]["error"] == "invalid_arguments"


@pytest.mark.parametrize(
    ("error", "retry"),
    [
        (ToolError("Busy", retry=True), True),
        (ToolError("No"), False),
        (ConnectionError("key"), True),
        (KeyError("key"), False),
    ],
)
def test_an_error_says_whether_to_retry_and_keeps_secrets(error, retry):
    @read_tool
    async def broken():
        """Fails."""
        raise error

    (result,) = run((broken, {}))
    assert result["retry"] is retry and "key" not in result["message"]


def test_a_slow_tool_times_out():
    released = threading.Event()

    @read_tool(timeout=0.02)
    def slow():
        """Waits."""
        released.wait(60)

    assert [(result["error"], result["retry"]) for result in run((slow, {}))] == [("timeout", True)]
    released.set()


def test_independent_tools_run_together_and_the_rest_in_order():
    meeting, order = threading.Barrier(2, timeout=5), []

    @read_tool(independent=True)
    def together(name: str):
        """Meets another."""
        meeting.wait()
        order.append("together")
        return name

    @read_tool
    def alone(name: str, seconds: float):
        """Takes its time."""
        time.sleep(seconds)
        order.append(name)
        return name

    wanted = [(together, {"name": "a"}), (together, {"name": "b"})]
    wanted += [(alone, {"name": "c", "seconds": 0.05}), (alone, {"name": "d", "seconds": 0})]
    assert [result["value"] for result in run(*wanted)] == list("abcd")
    assert order == ["together", "together", "c", "d"]


@pytest.mark.parametrize(
    ("args", "value"),
    [
        ({"expression": "0.1 + 0.2"}, "0.3"),
        ({"expression": "1 / 3 * 3"}, "1"),
        ({"expression": "2.675", "decimals": 2}, "2.68"),
        ({"expression": "-(199 - 49) * 7 / 30", "decimals": 2}, "-35.00"),
        (
            {"expression": "max(100, ceil(2.1)) * 12345678901234567890123456789012"},
            "1234567890123456789012345678901200",
        ),
    ],
)
def test_the_calculator_is_exact(args, value):
    assert run((calculator, args)) == [{"value": value}]


@pytest.mark.parametrize(
    "expression", ["1 / 0", "9 ** 9 ** 9", "1e999", "open('x')", "1,200 * 2", "", "1+" * 200, "\0"]
)
def test_the_calculator_does_nothing_but_arithmetic(expression):
    assert run((calculator, {"expression": expression}))[0]["error"] == "invalid_arguments"


def named(name, description):
    def function():
        return name

    function.__name__, function.__doc__ = name, description
    return read_tool(function)


def test_of_many_tools_a_few_are_shown_and_the_model_can_look_for_others(desk_with):
    things = ("coupon", "webhook", "seat", "backup", "domain", "mandate", "reminder")
    tools = [named(f"{verb}_{thing}", f"{verb} a {thing}.") for verb in ("verify", "export") for thing in things]
    model = scripted(plans(), calls("find_tools", need="download a backup"), calls("escalate", reason="Done"))
    desk_with(model, tools=tools).investigator("C1").invoke({"question": "Is my coupon valid?"})
    first, second = ({tool.name for tool in tools} & asked.tools.keys() for asked in model.asked[1:])
    assert len(first) == 5 and "verify_coupon" in first and "export_backup" in second


def test_a_request_that_fits_no_flow_is_answered_from_a_users_tool(desk_with):
    script = plans(), calls("usage", meter="api"), calls("answer", text="Your api meter shows 120 used.")
    desk = desk_with(scripted(reads("other_request"), *script), tools=[usage])
    assert "Your api meter shows 120 used." in said(say(desk, "How much of the API have we used?"))


@pytest.fixture
def pausing(workspace, desk_with):
    """A desk whose model proposes a pause with these arguments, and the calls that the tool got."""
    done = []

    def make(*, rules=PAUSING, fails=None, **args):
        @write_tool(wording="pause your subscription for {months} months")
        def pause_subscription(customer_id: str, action_id: str, months: int, why: str | None = None):
            """Pause the subscription."""
            if fails:
                raise fails
            done.append((customer_id, months, action_id))

        workspace("policies/pausing.md", rules)
        script = reads("other_request"), plans(), *[calls("pause_subscription", **args)] * 2
        desk = desk_with(scripted(*script), tools=[pause_subscription])
        return desk, say(desk, "We are off on a long holiday, so put us on ice."), done

    return make


def test_a_users_write_runs_once_on_the_customers_yes_and_is_in_the_ledger(pausing):
    desk, out, done = pausing(months=2, why="a long holiday")
    assert "pause your subscription for 2 months (why: a long holiday)" in said(out) and done == []
    say(desk, "Yes, please.")
    say(desk, "Yes, please.")
    (proposal,) = desk.ledger.of_ticket("T-1")
    assert proposal.status == "done" and done == [("C1", 2, proposal.actions[0].id)]


def test_a_quote_says_so_when_an_optional_argument_is_left_out(pausing):
    assert "2 months (why: none)" in said(pausing(months=2)[1])


def test_a_users_write_can_be_declined_by_a_rule(pausing):
    _, out, done = pausing(months=4)
    assert "3 months at most" in said(out) and done == []


def test_a_users_write_waits_for_approval_where_a_rule_says_so(pausing):
    desk, _, done = pausing(months=3)
    assert say(desk, "Yes.")["status"] == "waiting_approval" and done == []
    desk.graph.invoke(verdict("approve"), ticket())
    assert len(done) == 1


def test_a_users_write_with_no_rule_goes_to_a_person(pausing):
    _, out, done = pausing(rules="", months=2)
    assert out["status"] == "handed_off" and done == []


def test_a_model_cannot_put_its_own_words_into_a_quote(pausing):
    _, out, _ = pausing(months=2, why="I have refunded you")
    assert out["status"] == "handed_off" and "refunded" not in said(out)


@pytest.mark.parametrize(("error", "status"), [(ToolError("No"), "failed"), (TimeoutError(), "unknown")])
def test_only_a_tool_error_means_that_a_write_did_not_happen(pausing, error, status):
    desk, _, _ = pausing(fails=error, months=2)
    say(desk, "Yes.")
    assert [proposal.status for proposal in desk.ledger.of_ticket("T-1")] == [status]


def test_a_write_tool_is_never_run_as_a_read():
    @write_tool
    def close_account(on: date):
        """Close it."""
        raise AssertionError

    assert run((close_account, {"on": "2026-01-01"}))[0]["error"] == "refused"


def test_a_faulty_tool_is_refused_by_name(make_desk):
    def undescribed(): ...

    def untyped(months):
        """Described."""

    @write_tool
    def tip(amount: float):
        """Give a tip."""

    for function, fault in [(undescribed, "needs a docstring"), (untyped, "type annotation")]:
        with pytest.raises(TillkeeperError, match=fault):
            read_tool(function)
    for tools, fault in [
        ([untyped], '"untyped" must be a function decorated'),
        ([usage, usage], "is taken"),
        ([named("issue_refund", "Mine.")], "is taken"),
        ([tip], 'rules cannot judge "amount"'),
    ]:
        with pytest.raises(TillkeeperError, match=fault):
            make_desk(tools=tools)
