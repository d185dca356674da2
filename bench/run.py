"""`run` beside `altwalker walk` on the same empty test code, and against the planted faults.

Usage: run.py [speed] [faults]. It needs `altwalker` on PATH.
"""

import json
import os
import random
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import ROOT, run, scratch, table, traipse

FAULTS = ROOT / "examples" / "faults"
PYTHON = shlex.quote(sys.executable)


def write_project(folder: Path, vertices: int, parameters: str) -> None:
    """A strongly connected GraphWalker model of degree 4, and a test package with an empty method for each element."""
    rng = random.Random(0)
    targets = [
        (v, (v + 1) % vertices if i == 0 else rng.randrange(vertices)) for v in range(vertices) for i in range(4)
    ]
    model = {
        "name": "Model",
        "startElementId": "v0",
        "vertices": [{"id": f"v{v}", "name": f"v_{v}"} for v in range(vertices)],
        "edges": [
            {"id": f"e{e}", "name": f"e_{e}", "sourceVertexId": f"v{source}", "targetVertexId": f"v{target}"}
            for e, (source, target) in enumerate(targets)
        ],
    }
    names = [f"v_{v}" for v in range(vertices)] + [f"e_{e}" for e in range(len(targets))]
    (folder / "model.json").write_text(json.dumps({"models": [model]}))
    (folder / "tests").mkdir()
    methods = "".join(f"    def {name}({parameters}): pass\n" for name in names)
    (folder / "tests" / "test.py").write_text(f"class Model:\n{methods}")


def speed() -> Iterator[Sequence[object]]:
    for vertices, k, parameters in [(10, 1, "self"), (50, 3, "self"), (50, 3, "self, data, step"), (50, 4, "self")]:
        with scratch() as folder:
            write_project(folder, vertices, parameters)
            suite = ["model.json", "-k", k, "--reset-cost", 1000]
            traipse("generate", *suite, "--format", "altwalker", "-o", "steps.json", cwd=folder)
            steps = len(json.loads((folder / "steps.json").read_text()))
            command = f"{PYTHON} -m traipse.altwalker tests"
            ours = traipse("run", *suite, "--command", command, cwd=folder, repeat=3, statuses=[0])
            theirs = run("altwalker", "walk", "tests", "steps.json", cwd=folder, repeat=2)
            rates = [round(steps / each.seconds) for each in (ours, theirs)]
            yield steps, f"`({parameters})`", ours.seconds, theirs.seconds, *rates, theirs.seconds / ours.seconds


def faults() -> Iterator[Sequence[object]]:
    for kind, fault, shortest in run(sys.executable, "shortest.py", cwd=FAULTS).json():
        with scratch() as folder:
            options = ["--explore", "--failures", folder, "--format", "json"]
            done = traipse("run", "cash.yaml", "--command", f"{PYTHON} adapter.py {fault}", *options, cwd=FAULTS)
        failures = done.json()["failures"]
        length = min((len(failure["steps"]) for failure in failures), default="not found")
        is_hidden = all(failure["test"].startswith("exploration") for failure in failures)
        yield kind, f"`{fault}`", "exploring" if is_hidden else "the suite", length, shortest


def main() -> None:
    os.environ["PYTHONPATH"] = str(ROOT / "adapters" / "python")
    parts = sys.argv[1:] or ["speed", "faults"]
    if "speed" in parts:
        header = ["Steps", "Methods", "traipse, s", "AltWalker, s", "traipse, steps/s", "AltWalker, steps/s", "Ratio"]
        table("Beside `altwalker walk`", header, speed())
    if "faults" in parts:
        table("Planted faults", ["Kind", "Fault", "Found by", "Steps", "Shortest"], faults())


if __name__ == "__main__":
    main()
