"""The clocks that waits pass on. All times are in milliseconds."""

import heapq
import itertools
import time
from collections.abc import Callable
from typing import Literal, Protocol


class Clock(Protocol):
    """What lets a wait pass, and measures a response time."""

    @property
    def kind(self) -> Literal["real", "fake"]: ...

    def now(self) -> float: ...

    def sleep(self, milliseconds: float) -> None: ...


class RealClock:
    """Time that passes by itself."""

    kind: Literal["real"] = "real"

    def now(self) -> float:
        return time.perf_counter() * 1000

    def sleep(self, milliseconds: float) -> None:
        time.sleep(milliseconds / 1000)


class Timer:
    """A call that a `FakeClock` will make."""

    def __init__(self, action: Callable[[], object]) -> None:
        self.action: Callable[[], object] | None = action

    def cancel(self) -> None:
        self.action = None


class FakeClock:
    """Time that passes only in `sleep`, at once. Hand it to the system in place of its own clock."""

    kind: Literal["fake"] = "fake"

    def __init__(self) -> None:
        self._now = 0.0
        self._timers: list[tuple[float, int, Timer]] = []
        self._order = itertools.count()

    def now(self) -> float:
        return self._now

    def sleep(self, milliseconds: float) -> None:
        """Advances the time, and makes each call that falls due at its own moment."""
        end = round(self._now + milliseconds, 6)
        while self._timers and self._timers[0][0] <= end:
            due, _, timer = heapq.heappop(self._timers)
            if timer.action:
                self._now = max(self._now, due)
                timer.action()
        self._now = max(self._now, end)

    def call_later(self, milliseconds: float, action: Callable[[], object]) -> Timer:
        timer = Timer(action)
        heapq.heappush(self._timers, (round(self._now + milliseconds, 6), next(self._order), timer))
        return timer
