"""What the benchmarks share: running a command under a stopwatch, a scratch folder, and Markdown tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TRAIPSE = Path(os.environ.get("TRAIPSE", ROOT / "target" / "release" / "traipse"))

# A child's peak memory starts from that of the process that forks it, so a fresh, small one does the measuring.
STOPWATCH = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - began
with open(sys.argv[1], "w") as report:
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss, file=report)
"""


@dataclass(frozen=True)
class Run:
    """One finished command."""

    status: int
    seconds: float
    megabytes: float
    """Peak resident memory. The stopwatch's own few megabytes are its floor."""
    out: str
    err: str

    def json(self) -> Any:
        return json.loads(self.out)


def run(*command: object, repeat: int = 1, statuses: Sequence[int] = (0,), cwd: Path | None = None) -> Run:
    """The fastest of `repeat` runs of a command. Any exit status but those given ends the benchmark."""
    words = [str(word) for word in command]
    runs = []
    for _ in range(repeat):
        with tempfile.NamedTemporaryFile("r") as report:
            stopwatch = [sys.executable, "-S", "-I", "-c", STOPWATCH, report.name]
            done = subprocess.run([*stopwatch, *words], capture_output=True, text=True, cwd=cwd, check=False)
            figures = report.read().split()
        if not figures or int(figures[0]) not in statuses:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
        runs.append(Run(int(figures[0]), float(figures[1]), int(figures[2]) / unit, done.stdout, done.stderr))
    return min(runs, key=lambda each: each.seconds)


def traipse(*arguments: object, repeat: int = 1, statuses: Sequence[int] = (0, 1), cwd: Path | None = None) -> Run:
    """Runs the release build, or the binary that the variable TRAIPSE names. A finding is no failure."""
    if not TRAIPSE.exists():
        sys.exit(f"{TRAIPSE} is missing: run `cargo build --release`")
    return run(TRAIPSE, *arguments, repeat=repeat, statuses=statuses, cwd=cwd)


@dataclass
class Lap:
    """The time that a `with stopwatch()` block took, once it has ended."""

    seconds: float = 0.0


@contextmanager
def stopwatch() -> Iterator[Lap]:
    """Times a peer that runs inside this process."""
    lap, began = Lap(), time.perf_counter()
    yield lap
    lap.seconds = time.perf_counter() - began


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="traipse-bench-") as folder:
        yield Path(folder)


def cell(value: object) -> str:
    """Whole numbers with separators, and others to three digits."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).replace("|", "\\|")
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is known."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
