"""traipse run cash.yaml --explore --command "python adapter.py overdraft,slow_pin" """

import sys
from collections.abc import Mapping
from typing import Any

from machine import Machine

from traipse import Adapter, FakeClock, Reply, serve


class CashMachine(Adapter):
    def __init__(self, faults: str = "") -> None:
        self.faults = faults

    def reset(self) -> None:
        self.clock, self.machine = FakeClock(), Machine(self.faults)

    def after(self) -> str | None:
        return self.machine.wait(self.request.wait)

    def apply(self, name: str, args: Mapping[str, Any]) -> Reply:
        self.machine.wait(self.request.wait)
        answer = self.machine.press(name, *args.values())
        self.clock.sleep(answer.took)
        return Reply(answer.output, answer.returns)


if __name__ == "__main__":
    serve(CashMachine(*sys.argv[1:]))
