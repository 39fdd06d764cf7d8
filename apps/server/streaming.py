"""Server-sent events for work that runs to its end whether or not anybody is still listening."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable

from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from tillkeeper.apps.server.refusals import refusal

_running: set[asyncio.Task[BaseModel]] = set()  # the event loop keeps only weak references


async def event_stream(work: Callable[[Callable[[str], None]], BaseModel]) -> StreamingResponse:
    """`work` reports each step, and returns the result. What it raises before its first step is an HTTP error."""
    loop, steps = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def report(node: str) -> None:
        loop.call_soon_threadsafe(steps.put_nowait, node)

    task = asyncio.create_task(run_in_threadpool(work, report))
    _running.add(task)
    task.add_done_callback(_running.discard)
    task.add_done_callback(lambda _: steps.put_nowait(None))
    if (first := await steps.get()) is None:
        task.result()

    async def events(node: str | None) -> AsyncIterator[str]:
        while node is not None:
            yield _event("step", json.dumps({"node": node}))
            node = await steps.get()
        if isinstance(error := task.exception(), Exception):
            yield _event("error", json.dumps({"error": refusal(error).message}))
        else:
            yield _event("result", task.result().model_dump_json())

    return StreamingResponse(events(first), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _event(name: str, data: str) -> str:
    return f"event: {name}\ndata: {data}\n\n"
