"""Times `draw` beside Graphviz's `dot`, and `--report` with the opening of its page in Chromium.

Arguments are further models to measure. It needs `dot` and `chromium` on the path, and the package playwright.
"""

import json
import random
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import run, scratch, stopwatch, table, traipse
from playwright.sync_api import sync_playwright

PATIENCE = 20
TIMED_OUT = 124


def machine(folder: Path, states: int, degree: int) -> Path:
    """A ring, with further transitions to random states."""
    pick, file = random.Random(0).randrange, folder / f"{states}x{degree}.json"
    ends = [
        (state, pick(states) if edge else (state + 1) % states) for state in range(states) for edge in range(degree)
    ]
    transitions = [{"id": f"e{number}", "from": f"s{a}", "to": f"s{b}"} for number, (a, b) in enumerate(ends)]
    file.write_text(json.dumps({"initial": "s0", "transitions": transitions}))
    return file


def drawings(folder: Path, models: Sequence[Path]) -> Iterator[Sequence[object]]:
    for model in models:
        traipse("draw", model, "-o", folder / "model.dot")
        ours = traipse("draw", model, "-o", folder / "ours.svg", repeat=3).seconds
        dot = ["dot", "-Tsvg", folder / "model.dot", "-o", folder / "theirs.svg"]
        theirs = run("timeout", PATIENCE, *dot, statuses=(0, TIMED_OUT))
        yield model.name, ours, f"over {PATIENCE}" if theirs.status else theirs.seconds, theirs.seconds / ours


def reports(folder: Path, jobs: Sequence[tuple[Path, int]]) -> Iterator[Sequence[object]]:
    report, suite = folder / "report.html", folder / "suite.txt"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for model, k in jobs:
            plain = traipse("generate", model, "-k", k, "-o", suite, repeat=3)
            reported = traipse("generate", model, "-k", k, "-o", suite, "--report", report, repeat=3)
            page = browser.new_page()
            with stopwatch() as opening:
                page.goto(f"{report.as_uri()}#tests")
                page.wait_for_selector(".steps")
            with stopwatch() as stepping:
                page.keyboard.press("End")
                page.get_by_label("Go to step").input_value()
            steps = traipse("generate", model, "-k", k, "--format", "json").json()["summary"]["steps"]
            size = report.stat().st_size / 1e6
            yield model.name, steps, plain.seconds, reported.seconds, size, opening.seconds, stepping.seconds


def main() -> None:
    given = [Path(argument) for argument in sys.argv[1:]]
    with scratch() as folder:
        models = [machine(folder, states, degree) for states, degree in [(10, 3), (40, 3), (100, 3), (310, 5)]]
        table("draw", ["Model", "traipse, s", "dot, s", "Ratio"], drawings(folder, models + given))
        header = ["Model", "Steps", "generate, s", "With --report, s", "Page, MB", "Opening, s", "To the last step, s"]
        table("report", header, reports(folder, [(models[-1], 1), (models[-1], 5), *((model, 1) for model in given)]))


if __name__ == "__main__":
    main()
