"""Runs a model's tool calls. Each gives a result or a structured error, and none raises."""

import json
import logging
import time
from collections.abc import Sequence
from concurrent.futures import wait
from functools import partial
from itertools import groupby
from typing import Any

from pydantic_core import to_json

from tillkeeper.domain.deadline import start
from tillkeeper.domain.errors import BillingUnavailable
from tillkeeper.tools.definitions import Tool, ToolError

LONGEST_RESULT = 6000  # characters of JSON
PASSING = (TimeoutError, ConnectionError, BillingUnavailable)

Result = dict[str, Any]  # {"value": ...}, or {"error": code, "message": ..., "retry": whether the same call may work}
log = logging.getLogger(__name__)


def run_calls(calls: Sequence[tuple[Tool, object]], customer_id: str | None, deadline: float) -> list[Result]:
    """Neighbours that are independent run together, and the rest one by one. `deadline` is on `time.monotonic`."""
    results: list[Result] = []
    for independent, neighbours in groupby(calls, lambda call: call[0].independent):
        for batch in [list(neighbours)] if independent else [[call] for call in neighbours]:
            results += _together(batch, customer_id, deadline)
    return results


def failure(error: ToolError) -> Result:
    return {"error": error.code, "message": str(error)[:500], "retry": error.retry}


def _together(calls: Sequence[tuple[Tool, object]], customer_id: str | None, deadline: float) -> list[Result]:
    late = failure(ToolError("The tool did not answer in time.", retry=True, code="timeout"))
    if (began := time.monotonic()) >= deadline:
        return [late] * len(calls)
    running = [start(partial(_run, tool, args, customer_id)) if tool.timeout else None for tool, args in calls]
    results = []
    for (tool, args), future in zip(calls, running, strict=True):
        if future is None:
            results.append(_run(tool, args, customer_id))
        else:
            done, _ = wait([future], max(0.0, min(began + (tool.timeout or 0), deadline) - time.monotonic()))
            results.append(future.result() if done else late)
    return results


def _run(tool: Tool, args: object, customer_id: str | None) -> Result:
    if tool.writes:
        return failure(ToolError("Only the gate runs a write tool."))
    try:
        text = to_json(tool.run(args, customer_id=customer_id), inf_nan_mode="strings").decode()
    except ToolError as error:
        return failure(error)
    except Exception as error:  # its text may hold a secret, so the model gets only its type
        log.warning("the tool %s failed", tool.name, exc_info=True)
        return failure(ToolError(type(error).__name__, retry=isinstance(error, PASSING), code="failed"))
    if len(text) > LONGEST_RESULT:
        return {"value": text[:LONGEST_RESULT].rpartition(",")[0] or text[:LONGEST_RESULT], "cut_short": True}
    return {"value": json.loads(text)}
