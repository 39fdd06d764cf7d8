"""What playing a ticket cost, and a report's line about it."""

from typing import NamedTuple


class Cost(NamedTuple):
    model_calls: int = 0
    tokens: int = 0
    milliseconds: float = 0.0


def _percentile(values: list[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * share))] if values else 0.0


def costs_in_words(costs: list[Cost]) -> str:
    times = [cost.milliseconds for cost in costs]
    calls, tokens = sum(cost.model_calls for cost in costs), sum(cost.tokens for cost in costs)
    median, slow = _percentile(times, 0.5), _percentile(times, 0.95)
    latency = f"{median:,.0f} ms a ticket (median), {slow:,.0f} ms (95th percentile)"
    return f"{calls:,} chat-model calls, {tokens:,} tokens; {latency}."
