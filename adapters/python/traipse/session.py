"""One test that `traipse generate --format pytest` wrote. It checks what `traipse run` would, without the model."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import condition
from .adapter import Adapter, Reply, Request, finish, take

MEASURING_ERROR = 10
"""By how many milliseconds a response may miss its window on a real clock."""
GRACE = 25
"""How many milliseconds a timeout has to show itself on a real clock."""
SAMPLES = 4000
"""How many readings of the clocks in a condition are tried."""


class Session:
    """Resets the system, and then takes steps. A step that differs from the model raises `AssertionError`."""

    def __init__(self, adapter: Adapter, tolerance: float | None = None) -> None:
        finish(adapter, adapter.reset())
        self.adapter, self.is_real = adapter, adapter.clock.kind == "real"
        self.tolerance = MEASURING_ERROR * self.is_real if tolerance is None else tolerance
        self.captured: dict[str, Any] = {}
        self.count = 0
        self.began = self.idle_since = adapter.clock.now()
        self.unclocked = 0.0
        """Response times that were reported, and did not pass on a fake clock."""
        self.zeros: dict[str, tuple[float, float]] = {}
        """The earliest and the latest moment at which each of the model's clocks may have shown 0."""

    def step(self, transition: str, to: str, **step: Any) -> None:
        __tracebackhide__ = True
        self.count += 1
        args = self.resolve(step.get("args", {}))
        wait = self.wait(step.get("wait", 0), step.get("clocks", {}), is_timeout="input" not in step)
        applied = self.now() + wait
        request = Request(transition, to, wait, step.get("input"), args, step.get("assume", ()), step.get("visits", ()))
        reply = take(self.adapter, request)
        if reply.set:
            raise RuntimeError("the adapter set a variable, which only `traipse run` can follow")
        if not self.is_real:
            self.unclocked += applied + (reply.took or 0) - self.now()
        self.idle_since = self.now()
        blur = self.idle_since - applied if self.is_real else 0
        for clock, reading in step.get("sets", {}).items():
            self.zeros[clock] = self.idle_since - reading - blur, self.idle_since - reading
        for wrong in self.mismatches(step, reply, blur):
            raise AssertionError(
                f"step {self.count}, `{transition}` {wrong}" + (f"\n{reply.note}" if reply.note else "")
            )

    def now(self) -> float:
        return self.adapter.clock.now() + self.unclocked

    def wait(self, planned: float, readings: Mapping[str, float], is_timeout: bool) -> float:
        """The planned wait, less the time that is already gone. `readings` are what the clocks should show after it."""
        left = [reading - (self.now() - self.zero(clock)[1]) for clock, reading in readings.items()]
        wait = min(planned - (self.now() - self.idle_since), max(left, default=planned) if not is_timeout else planned)
        return max(0, wait + GRACE * (is_timeout and self.is_real and planned > 0))

    def zero(self, clock: str) -> tuple[float, float]:
        return self.zeros.get(clock, (self.began, self.began))

    def mismatches(self, step: Mapping[str, Any], reply: Reply, blur: float) -> Iterator[str]:
        returns = json.loads(json.dumps({} if reply.returns is None else reply.returns))
        fields = returns if isinstance(returns, dict) else {}
        single = [] if reply.output is None else [condition.text(reply.output)]
        several = single if reply.outputs is None else [condition.text(name) for name in reply.outputs]
        allowed = [step["output"]] if isinstance(step.get("output"), str) else step.get("output")
        if allowed and (single or several) not in [[name] for name in allowed]:
            yield f"should output {' or '.join(allowed)}, but the output was {', '.join(single or several) or 'none'}"
        if "outputs" in step and sorted(several) != sorted(step["outputs"]):
            yield f"should output {step['outputs']}, but the outputs were {several}"
        for name, field in step.get("capture", {}).items():
            if fields.get(field) is None:
                yield f"captures `{field}`, but the reply has no such field"
            self.captured[name] = fields[field]
        for field, expected in self.resolve(step.get("returns", {})).items():
            if field not in fields or not matches(expected, fields[field]):
                got = f"it was {json.dumps(fields[field])}" if field in fields else "the reply has no such field"
                yield f"should return {field} = {json.dumps(expected)}, but {got}"
        if "holds" in step and not self.may_hold(step["holds"], returns, blur):
            yield f"expects `{step['expect']}`, but got {json.dumps(returns)}"
        least, most = step.get("takes", (0, float("inf")))
        if not least - self.tolerance <= (reply.took or 0) <= most + self.tolerance:
            yield f"should take {least}ms to {most}ms, but took {reply.took}ms"

    def may_hold(self, tree: Any, returns: Any, blur: float) -> bool:
        """Whether the condition holds for any readings that its clocks may have had."""
        now, ranges = self.idle_since, {}
        for leaf in uncertain(tree):
            earliest, latest = self.zero(leaf[1])
            ranges[tuple(leaf)] = (now - latest - blur, now - earliest) if leaf[0] == "clock" else (leaf[1], leaf[2])
        parts = int(SAMPLES ** (1 / max(len(ranges), 1)))
        samples = [{low + (high - low) * part / parts for part in range(parts + 1)} for low, high in ranges.values()]

        def holds(readings: Sequence[float]) -> bool:
            known = {("got",): returns, **dict(zip(ranges, readings, strict=True))}
            return condition.holds(tree, lambda it: self.resolve(it[1]) if it[0] == "value" else known[tuple(it)])

        return any(map(holds, itertools.product(*samples)))

    def resolve(self, value: Any) -> Any:
        """The value with what was captured in place of each reference."""
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value.keys() == {"$ref"}:
            return self.captured[value["$ref"]]
        keys = (condition.text(self.captured[key[5:]]) if key.startswith("$ref:") else key for key in value)
        return dict(zip(keys, map(self.resolve, value.values()), strict=True))


def uncertain(tree: Any) -> Iterator[list[Any]]:
    if isinstance(tree, list) and tree[0] in ("clock", "between"):
        yield tree
    elif isinstance(tree, list) and tree[0] != "value":
        for operand in tree[1:]:
            yield from uncertain(operand)


def matches(expected: Any, got: Any) -> bool:
    """Equality as JSON, where fractions may differ by rounding."""
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(matches, expected, got))
    if isinstance(expected, dict) and isinstance(got, dict):
        return expected.keys() == got.keys() and all(matches(expected[key], got[key]) for key in got)
    if condition.is_number(expected) and condition.is_number(got) and (expected % 1 or got % 1):
        return bool(abs(expected - got) <= 1e-9 * max(1, abs(expected)))
    return condition.same(expected, got)
