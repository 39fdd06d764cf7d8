"""Rate limits, counted in this process."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable

from fastapi import HTTPException


class RateLimit:
    """So many a minute for each key. All counts start again together, which keeps the memory bounded."""

    def __init__(self, most: int, what: str, setting: str, seconds: Callable[[], float] = time.monotonic) -> None:
        self._most, self._seconds = most, seconds
        self._refusal = f"more than {most:,} {what} in a minute ([server] {setting})"
        self._counts: Counter[Hashable] = Counter()
        self._ends, self._lock = 0.0, threading.Lock()

    def count(self, key: Hashable) -> None:
        with self._lock:
            now = self._seconds()
            if now >= self._ends:
                self._counts.clear()
                self._ends = now + 60
            if self._counts[key] >= self._most:
                wait = str(int(self._ends - now) + 1)
                raise HTTPException(429, f"{self._refusal}: try again in {wait} seconds", {"Retry-After": wait})
            self._counts[key] += 1
