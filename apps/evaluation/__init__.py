"""Scenarios and past tickets, played on a throw-away copy of a desk."""

from tillkeeper.apps.evaluation.past_tickets import read_tickets
from tillkeeper.apps.evaluation.playing import Results, run_scenarios
from tillkeeper.apps.evaluation.replaying import Replay, replay
from tillkeeper.apps.evaluation.scenarios import read_scenarios

__all__ = ["Replay", "Results", "read_scenarios", "read_tickets", "replay", "run_scenarios"]
