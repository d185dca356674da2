"""An adapter: a method for each input of the model."""

import functools
import keyword
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from .clock import Clock, RealClock

if TYPE_CHECKING:
    import asyncio


@dataclass(frozen=True)
class Request:
    """One step to take."""

    transition: str
    to: str
    """The state that the system should reach."""
    wait: float = 0
    input: str | None = None
    """None for a timeout."""
    args: Mapping[str, Any] = field(default_factory=dict)
    assume: Sequence[str] = ()
    visits: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class Reply:
    """What the system did. A method may also return just the output, or None for silence."""

    output: str | int | None = None
    returns: Any = None
    """The data that the system gave back, as anything that JSON can hold."""
    outputs: Sequence[str | int] | None = None
    took: float | None = None
    """The response time in milliseconds. By default, how long the method ran on the adapter's clock."""
    note: str | None = None
    """Shown if the step fails."""
    set: Mapping[str, Any] | None = None
    """New values for external variables."""


class Adapter:
    """Drives one system.

    The input `add to cart` calls `on_add_to_cart` or else `add_to_cart`, with its arguments by name. After that,
    `in_STATE` is called, if there is such a method for the state that should be reached. An exception in either fails
    the step. Any method may be `async`.
    """

    clock: Clock = RealClock()
    request: Request
    """The step that is being taken."""
    _loop: "asyncio.AbstractEventLoop | None" = None

    @property
    def worker(self) -> int:
        """Which of the parallel adapters this is, from 0."""
        return int(os.environ.get("TRAIPSE_WORKER", "0"))

    def reset(self) -> Awaitable[Reply | None] | Reply | None:
        """Puts the system in its initial state. A reply may `set` variables."""
        return None

    def after(self) -> Awaitable[Reply | str | None] | Reply | str | None:
        """Tells what the system emitted during the wait of a timeout."""
        return None

    def assume(self, condition: str) -> Awaitable[None] | None:
        """Arranges a condition that a diagram states in prose."""
        raise NotImplementedError(f"{type(self).__name__} needs a method assume() that arranges {condition!r}")

    def close(self) -> Awaitable[None] | None:
        """Tidies up after the last test."""
        return None

    def apply(self, name: str, args: Mapping[str, Any]) -> Any:
        """Calls the method of an input. Override it to treat all inputs alike."""
        method = identifier(name)
        is_taken = hasattr(Adapter, method) or method.startswith("_") or keyword.iskeyword(method)
        found = getattr(self, f"on_{method}", None if is_taken else getattr(self, method, None))
        if not callable(found):
            raise NotImplementedError(f"{type(self).__name__} needs a method {'on_' * is_taken}{method}()")
        return found(**{parameter(name): value for name, value in args.items()})


@functools.cache
def identifier(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_") if not name.isidentifier() else name


@functools.cache
def parameter(name: str) -> str:
    return identifier(name) + "_" * keyword.iskeyword(name)


def finish(adapter: Adapter, result: Any) -> Any:
    """The result of a method, which may be a coroutine. One event loop serves the adapter for its whole life."""
    if not hasattr(result, "__await__"):
        return result
    if adapter._loop is None:
        import asyncio  # Most adapters need none, and it is slow to import.

        adapter._loop = asyncio.new_event_loop()
    return adapter._loop.run_until_complete(result)


def let_pass(adapter: Adapter, milliseconds: float) -> None:
    """Waits, and lets the tasks of an asynchronous adapter run meanwhile."""
    if adapter._loop and adapter.clock.kind == "real":
        import asyncio

        finish(adapter, asyncio.sleep(milliseconds / 1000))
    else:
        adapter.clock.sleep(milliseconds)


def take(adapter: Adapter, request: Request) -> Reply:
    """Takes a step. The reply always has its response time."""
    adapter.request = request
    for condition in request.assume:
        finish(adapter, adapter.assume(condition))
    if request.wait:
        let_pass(adapter, request.wait)
    began = adapter.clock.now()
    result = finish(adapter, adapter.after() if request.input is None else adapter.apply(request.input, request.args))
    took = round(adapter.clock.now() - began, 3)
    check: Callable[[], object] | None = getattr(adapter, f"in_{identifier(request.to)}", None)
    if callable(check):
        finish(adapter, check())
    if isinstance(result, Reply):
        return result if result.took is not None else replace(result, took=took)
    if result is not None and not isinstance(result, str | int):
        raise TypeError(f"an adapter's method returns a Reply, an output or None, not {type(result).__name__}")
    return Reply(result, took=took)
