"""The fewest steps that show a fault, by a breadth-first search over both machines. It knows nothing of traipse."""

import functools
import json
from collections.abc import Iterator
from dataclasses import astuple, replace

from machine import FAULTS, Answer, Machine

AMOUNTS = [1, 51, 100, 101, 400, 500, 501, 2500, 4999]
INPUTS = {
    "idle": [("insert", 0)],
    "card": [("pin", 1), ("pin", 4711), ("pin", 4712), ("cancel", 0)],
    "menu": [("balance", 0), ("finish", 0), ("quote", 637_219)]
    + [(name, amount) for name in ("deposit", "withdraw") for amount in AMOUNTS],
    "dispensing": [("take", 0)],
}
SLOWEST = {"pin": 300, "balance": 50}


def moves(machine: Machine) -> Iterator[tuple[float, str, int]]:
    """Each input at once and, for the first, at the last moment; and the timeout."""
    yield from ((0, name, number) for name, number in INPUTS[machine.state])
    if machine.state != "idle":
        yield machine.left - 1, *INPUTS[machine.state][0]
        yield machine.left, "", 0


def observe(machine: Machine, wait: float, name: str, number: int) -> object:
    """What the model can tell apart in a reply."""
    emitted = machine.wait(wait)
    answer = machine.press(name, number) if name else Answer(emitted or "")
    returns = (answer.returns or {}).get("fee", 0) > 50 if name == "quote" else answer.returns
    return answer.output, returns, answer.took > (200 + number / 10 if name == "deposit" else SLOWEST.get(name, 400))


@functools.cache
def shortest(fault: str) -> int:
    frontier, seen = [(Machine(), Machine(fault))], set()
    for length in range(1, 12):
        pairs, frontier = frontier, []
        for sound, faulty, move in ((replace(a), replace(b), move) for a, b in pairs for move in moves(a)):
            if observe(sound, *move) != observe(faulty, *move):
                return length
            if (key := (astuple(sound), astuple(faulty))) not in seen:
                seen.add(key)
                frontier.append((sound, faulty))
    raise LookupError(f"{fault} does not show")


if __name__ == "__main__":
    print(json.dumps([[kind, fault, shortest(fault)] for kind, faults in FAULTS.items() for fault in faults]))
