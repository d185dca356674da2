"""Walks a model with Hypothesis's stateful testing, until all is covered or the time is up.

Usage: hypothesis_walk.py MODEL.json SECONDS. Prints [transitions covered, steps].
The model's scripts are run as Python, so this is for the benchmark's own models only.
"""

import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

from hypothesis import HealthCheck, settings, stateful
from hypothesis import strategies as st

MODEL = json.loads(Path(sys.argv[1]).read_text())
DEADLINE = time.perf_counter() + float(sys.argv[2])
SPELLINGS = [("&&", " and "), (r"\|\|", " or "), ("!(?!=)", " not "), (r"\+\+", " += 1"), ("--", " -= 1")]
SPELLINGS += [("true", "True"), ("false", "False"), (r"(\w+)\.length", r"len(\1)"), (r"\s+", " ")]
covered: set[int] = set()
steps = 0


def python(script: str, mode: str) -> Any:
    for pattern, replacement in SPELLINGS:
        script = re.sub(pattern, replacement, script)
    return compile(script.strip(), "script", mode)


def strategy(domain: str) -> st.SearchStrategy[Any]:
    return st.text() if domain == "string" else st.integers(*map(int, domain.split("..")))


def start(machine: Any) -> None:
    machine.state, machine.values = MODEL["initial"], dict(MODEL.get("variables", {}))


def rule(number: int, transition: dict[str, Any]) -> Any:
    guard, action = python(transition.get("guard", "true"), "eval"), python(transition.get("action", "0"), "exec")
    domains = MODEL.get("inputs", {}).get(transition.get("input", transition.get("id")), {})

    def take(machine: Any, **args: Any) -> None:
        global steps
        machine.values |= args
        if eval(guard, machine.values):
            exec(action, machine.values)  # noqa: S102
            machine.state, steps = transition.get("to", machine.state), steps + 1
            covered.add(number)
        if len(covered) == len(MODEL["transitions"]) or time.perf_counter() > DEADLINE:
            print(json.dumps([len(covered), steps]), flush=True)
            os._exit(0)

    def may_take(machine: Any) -> bool:
        return machine.state == transition["from"] and bool(domains or eval(guard, machine.values))

    take.__name__ = f"t{number}"
    strategies: dict[str, Any] = {name: strategy(domain) for name, domain in domains.items()}
    as_rule: Any = stateful.rule(**strategies)
    return stateful.precondition(may_take)(as_rule(take))


members = {f"t{number}": rule(number, transition) for number, transition in enumerate(MODEL["transitions"])}
# Without a rule that is always allowed, a dead end is an error.
members |= {"start": stateful.initialize()(start), "idle": stateful.rule()(lambda machine: None)}
options = settings(max_examples=10**9, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
run: Any = stateful.run_state_machine_as_test
run(type("Machine", (stateful.RuleBasedStateMachine,), members), settings=options)
print(json.dumps([len(covered), steps]))
