"""Plays scenarios through the real graph, on sandbox billing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from math import comb
from typing import Any, cast

from tillkeeper.apps.evaluation.costs import Cost
from tillkeeper.apps.evaluation.expectations import Observed, misses
from tillkeeper.apps.evaluation.scenarios import Expectation, Scenario, Turn
from tillkeeper.apps.evaluation.stand_in import StandIn, stand_in
from tillkeeper.apps.evaluation.subscribers import CUSTOMER, records_of
from tillkeeper.desk import Desk
from tillkeeper.domain.errors import InvalidInput, did_you_mean
from tillkeeper.domain.time import day
from tillkeeper.graphs.trace import steps


@dataclass
class Run:
    misses: list[str] = field(default_factory=list)  # none: it passed
    transcript: list[tuple[str, str]] = field(default_factory=list)  # who, and what they said
    cost: Cost = field(default_factory=Cost)


@dataclass(frozen=True, slots=True)
class Result:
    scenario: Scenario
    runs: Sequence[Run]

    @property
    def passes(self) -> int:
        return sum(not run.misses for run in self.runs)


class Results(list[Result]):
    def pass_hat(self, k: int) -> float:
        """pass^k: the chance that k runs of a scenario all pass, averaged over the scenarios."""
        return sum(comb(result.passes, k) / comb(len(result.runs), k) for result in self) / len(self)


def run_scenarios(desk: Desk, scenarios: Sequence[Scenario], repeats: int = 1, **options: Any) -> Results:
    """Each run starts from its scenario's records alone. `options` are those of `Desk`, such as `graph`."""
    if repeats < 1 or not scenarios:
        raise InvalidInput("give at least one scenario, to be run at least once")
    with stand_in(desk, "sandbox", **options) as copy:
        for scenario in scenarios:
            _check_nodes(scenario, list(copy.desk.graph.nodes))
        noons = [datetime.combine(each.today or day(desk.clock()), time(12), UTC) for each in scenarios]
        return Results(
            Result(scenario, [_Play(copy, scenario, noon).to_the_end() for _ in range(repeats)])
            for scenario, noon in zip(scenarios, noons, strict=True)
        )


def _check_nodes(scenario: Scenario, nodes: Sequence[str]) -> None:
    """A misspelt step under `skips` would pass for ever."""
    for expect in (scenario.expect, *(turn.expect for turn in scenario.conversation if turn.expect)):
        for node in {*expect.path, *expect.skips} - set(nodes):
            raise InvalidInput(f'{scenario.place}: the graph has no step "{node}"{did_you_mean(node, nodes)}')


class _Play:
    def __init__(self, copy: StandIn, scenario: Scenario, now: datetime) -> None:
        self._copy, self._desk, self._scenario, self._run = copy, copy.desk, scenario, Run()
        self._out: dict[str, Any] = {}
        self._reviewers = 0
        copy.start(now)
        try:
            if scenario.account:
                self._desk.import_records(records_of(scenario.account, now))
            if scenario.records:
                self._desk.import_records(scenario.records)
        except InvalidInput as error:
            raise InvalidInput(f"{scenario.place}: {error}") from None
        self._before = self._desk.export_records()
        written = [row.get("id") for row in scenario.records.get("customers", ())]
        self._customer = CUSTOMER if scenario.account else next(iter(written), None)

    def to_the_end(self) -> Run:
        run = self._run
        for number, turn in enumerate(self._scenario.conversation, 1):
            try:
                faults = self._check(turn.expect, final=False) if turn.expect else self._take(turn)
            except InvalidInput as error:
                faults = [str(error)]
            if faults:
                run.misses = [f"at step {number}: {fault}" for fault in faults]
                break
        else:
            run.misses = self._check(self._scenario.expect, final=True)
        run.transcript = [(message.role, message.text) for message in self._desk.tickets.messages(self._copy.ticket_id)]
        run.cost = self._copy.cost()
        return run

    def _take(self, turn: Turn) -> list[str]:
        desk = self._desk
        if turn.customer is not None:
            self._out = self._copy.say(self._customer, turn.customer, cast(dict[str, str], self._scenario.requester))
        elif turn.wait is not None:
            self._copy.clock.now += turn.wait
            desk.tick()
            self._out = desk.graph.get_state({"configurable": {"thread_id": self._copy.ticket_id}}).values
        elif not (pending := desk.approvals.list()):
            return [f"nothing waits for a reviewer: the status is {self._out.get('status')}"]
        else:
            self._reviewers += 1
            reviewer, amount = f"reviewer {self._reviewers}", (turn.reviewer or "").partition(" ")[2] or None
            self._out = (
                desk.approvals.reject(pending[0].id, reviewer=reviewer)
                if turn.reviewer == "reject"
                else desk.approvals.approve(pending[0].id, reviewer=reviewer, amount=amount)
            )
        return []

    def _check(self, expect: Expectation, *, final: bool) -> list[str]:
        desk, ticket_id = self._desk, self._copy.ticket_id
        replies = [message.text for message in desk.tickets.messages(ticket_id) if message.role == "desk"]
        path = [step.node for step in steps(desk.graph, ticket_id)] if expect.path or expect.skips else []
        seen = Observed(self._out, replies, path, self._before, desk.export_records(), self._copy.cost().model_calls)
        return list(misses(expect, seen, final=final))
