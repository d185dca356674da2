"""Compares the searches of `traipse solve` and of `traipse paths`, as their two papers do.

Usage: search.py [data] [speed] [paths] [peers]     (default: all; `peers` needs hypothesis and z3-solver)
"""

import json
import math
import os
import re
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ROOT, cell, scratch, stopwatch, table, traipse

SEEDS = 100
BUDGET = 20_000
# Times are compared on a greater budget, since a search that gives up early only seems quick.
TIMED_SEEDS = 9
TIMED_BUDGET = 200_000
SEARCHES = ("ga", "ga --local", "sa", "sa --local", "pso", "avm", "random", "auto")
EXAMPLES = ROOT / "examples" / "models"

MODELS = {
    "triangle": """
initial: s
inputs: {sides: {a: 1..10000, b: 1..10000, c: 1..10000}}
transitions:
  - {id: equilateral, from: s, input: sides, guard: a == b && b == c}
  - {id: flat, from: s, input: sides, guard: a + b == c}
  - {id: right, from: s, input: sides, guard: a * a + b * b == c * c}
""",
    "thermostat": """
initial: s
variables: {goal: 20}
inputs: {set: {degrees: 5.0..35.0}, read: {degrees: -40.0..60.0}, mix: {hot: 0.0..100.0, cold: 0.0..100.0}}
transitions:
  - {id: set, from: s, guard: degrees > 28, action: goal = degrees}
  - {id: steady, from: s, input: read, guard: Math.abs(degrees - goal) < 0.01}
  - {id: mix, from: s, guard: Math.abs(hot + cold - 80) < 0.01 && Math.abs(hot - 3 * cold) < 0.01}
""",
    "auction": """
initial: s
variables: {price: 0}
inputs: {bid: {amount: 0..1000000}}
transitions:
  - {id: bid, from: s, guard: amount > price && amount <= price + 100, action: price = amount}
  - {id: sold, from: s, guard: price >= 450}
""",
    "ledger": """
initial: s
variables: {p: 0, q: 0, r: 0}
inputs:
  first: {x: -100000..100000}
  second: {x: -100000..100000}
  third: {x: -100000..100000}
  pay: {a: 0..100000, b: 0..100000}
transitions:
  - {id: first, from: s, action: p = x}
  - {id: second, from: s, action: q = x}
  - {id: third, from: s, action: r = x}
  - {id: two, from: s, guard: p + q == 7000 && p - q == 1234}
  - {id: three, from: s, guard: 3 * p + 2 * q - r == 13007 && p - q + 4 * r == -18015 && 5 * p + q + r == 4001}
  - {id: pay, from: s, guard: 1009 * a + 997 * b == 446520}
""",
    "codes": """
initial: s
inputs:
  residues: {x: 0..100000000}
  card: {x: 100000..999999}
  circle: {x: -1000..1000, y: -1000..1000}
  factors: {x: 2..5000, y: 2..5000}
  saw: {x: -5000..5000, y: -5000..5000}
transitions:
  - {id: residues, from: s, guard: x % 101 == 5 && x % 103 == 7 && x % 107 == 11}
  - {id: card, from: s, guard: x % 97 == 1 && Math.floor(x / 1000) % 10 == 7 && x % 10 == 3}
  - {id: circle, from: s, guard: x * x + y * y == 25 * 25 && x * y != 0}
  - {id: factors, from: s, guard: x * y == 1022117}
  - {id: saw, from: s, guard: Math.abs(x - 1200) + 3 * (Math.abs(x) % 50) + Math.abs(y + 700) + 3 * (Math.abs(y) % 50) < 1}
""",
    "login": """
initial: s
variables: {kept: ""}
inputs: {join: {word: string}, enter: {word: string}, coupon: {code: string}, basket: {items: {list: 1..999, length: 0..5}}}
transitions:
  - {id: join, from: s, guard: "word.length >= 6 && word.includes('!')", action: kept = word}
  - {id: enter, from: s, guard: word == kept}
  - {id: coupon, from: s, guard: "code == 'SPRING24'"}
  - {id: basket, from: s, guard: "items.length == 3 && items.includes(42) && items[0] + items[1] == 1000"}
""",
    "crossing": """
initial: s
clocks: [train, gate]
transitions:
  - {id: lower, from: s, guard: train >= 2000, action: gate = 0, takes: 0..20}
  - {id: down, from: s, guard: gate >= 900 && gate <= 1000, takes: 0..20}
  - {id: pass, from: s, guard: train >= 60000 && train <= 60200 && gate <= 1500}
""",
}

# A landscape is simple where each step's distance falls steadily to its minimum, and rugged where it has local minima
# or where steps pull against each other. These were labelled from the guards, before any search was run.
PATHS = (
    ("library", "borrow,return", "simple"),
    ("library", "borrow,queue,return_wanted,collect", "simple"),
    ("library", "reserve,refuse,collect,queue,leave_queue,return", "simple"),
    ("inres", "t0,t1,t4,t7,t7,t6,t4,t5", "simple"),
    ("transport", "t0,t2,t10,t8,t8,t8", "simple"),
    ("transport", "t1,t5,t7,t7,t11,t13", "simple"),
    ("breaker", "first_failure,stale_failure,failure*3,trip,reject,probe_ok", "simple"),
    ("triangle", "equilateral", "simple"),
    ("triangle", "flat", "simple"),
    ("thermostat", "set,steady", "simple"),
    ("thermostat", "mix", "simple"),
    ("auction", "bid*3", "simple"),
    ("ledger", "first,second,two", "simple"),
    ("login", "coupon", "simple"),
    ("crossing", "lower,down", "simple"),
    ("account", "login_ok", "rugged"),
    ("account", "login_ok,deposit*3,jackpot", "rugged"),
    ("account", "login_bad,login_ok,deposit*4,withdraw_ok,jackpot", "rugged"),
    ("triangle", "right", "rugged"),
    ("triangle", "right,flat,equilateral", "rugged"),
    ("auction", "bid*5,sold", "rugged"),
    ("ledger", "first,second,third,three", "rugged"),
    ("ledger", "pay", "rugged"),
    ("codes", "residues", "rugged"),
    ("codes", "card", "rugged"),
    ("codes", "circle", "rugged"),
    ("codes", "factors", "rugged"),
    ("codes", "saw", "rugged"),
    ("login", "join,enter", "rugged"),
    ("login", "basket", "rugged"),
    ("crossing", "lower,down,pass", "rugged"),
    ("codes", "card,circle,saw", "rugged"),
)

# Fig. 2 of Derderian and others: the feasibility and temporal rank of t0 to t14.
PAPER_RANKS = ((0, 0), (0, 0), (2, 0), (1, 1), (0, 0), (6, 1), (6, 1), (5, 0), (4, 0), (3, 0), (2, 1), *[(0, 2)] * 4)
PAPER_FIGURE_5 = {"ga1": "100%, 48%", "ga2": "96%, 47%", "random": "35%, 28%", "auto": ""}
INRES_STATES = ("disconnected", "wait", "connected", "sending")


@dataclass(frozen=True)
class Sample:
    """One search on one path, over all seeds."""

    trials: list[dict[str, Any]]

    @property
    def solved(self) -> int:
        return sum(trial["solved"] for trial in self.trials)

    @property
    def efforts(self) -> list[float]:
        """A failure counts as worse than any success."""
        return [trial["evaluations"] if trial["solved"] else math.inf for trial in self.trials]

    def median(self, field: str) -> float:
        return float(statistics.median(trial[field] for trial in self.trials))


def model_file(name: str, folder: Path) -> Path:
    if name not in MODELS:
        return EXAMPLES / f"{name}.yaml"
    (folder / f"{name}.yaml").write_text(MODELS[name])
    return folder / f"{name}.yaml"


def advantage(a: Sample, b: Sample) -> int:
    """1 if `a` needs fewer evaluations, -1 if `b` does, and 0 if a two-sided Mann-Whitney test at 5% cannot tell."""
    first, second = a.efforts, b.efforts
    wins = sum((x < y) + (x == y) / 2 for x in first for y in second)
    pairs, size = len(first) * len(second), len(first) + len(second)
    ties = sum(count**3 - count for count in Counter(first + second).values()) / (size * (size - 1))
    spread = math.sqrt(pairs * (size + 1 - ties) / 12)
    is_significant = abs(wins - pairs / 2) > statistics.NormalDist().inv_cdf(0.975) * spread
    return (1 if wins > pairs / 2 else -1) if is_significant else 0


def compare_data_searches(folder: Path) -> None:
    samples: list[dict[str, Sample]] = []

    def sample(name: str, path: str, search: str, seeds: int, budget: int) -> Sample:
        common = ("solve", model_file(name, folder), "--path", path, "--trials", seeds, "--format", "json")
        return Sample(traipse(*common, "--budget", budget, "--search", *search.split()).json()["trials"])

    def rows() -> Iterator[Sequence[object]]:
        for name, path, landscape in PATHS:
            samples.append({search: sample(name, path, search, SEEDS, BUDGET) for search in SEARCHES})
            cells = (f"{own.solved}% / {own.median('evaluations'):,.0f}" for own in samples[-1].values())
            yield (f"{name}: `{path}`", landscape, *cells)

    table("Success rate / median evaluations", ("Path", "Landscape", *SEARCHES), rows())

    def tally(a: str, b: str, landscape: str | None = None) -> str:
        chosen = (own for own, path in zip(samples, PATHS, strict=True) if landscape in (None, path[2]))
        verdicts = Counter(advantage(own[a], own[b]) for own in chosen)
        return f"{verdicts[1]} : {verdicts[-1]}" if a != b else ""

    matrix = [
        (a, f"{statistics.mean(own[a].solved for own in samples):.1f}%", *(tally(a, b) for b in SEARCHES))
        for a in SEARCHES
    ]
    table("Paths on which the row is significantly better : worse", ("", "Success", *SEARCHES), matrix)
    claims = (("pso", "ga"), ("ga", "sa"), ("pso", "sa"), ("ga --local", "ga"), ("sa --local", "sa"))
    split = [(f"{a} against {b}", tally(a, b, "simple"), tally(a, b, "rugged")) for a, b in claims]
    table("The paper's comparisons, better : worse", ("", "Simple", "Rugged"), split)

    def hard_paths() -> Iterator[Sequence[object]]:
        for own, (name, path, _) in zip(samples, PATHS, strict=True):
            rivals = ("ga", "sa", "pso")
            if min(own[search].median("evaluations") for search in rivals) >= BUDGET / 10:
                timed = {search: sample(name, path, search, TIMED_SEEDS, TIMED_BUDGET) for search in (*rivals, "auto")}
                best = min(rivals, key=lambda search: timed[search].median("seconds"))
                theirs, ours = (1000 * timed[search].median("seconds") for search in (best, "auto"))
                yield f"{name}: `{path}`", best, f"{timed[best].solved} of {TIMED_SEEDS}", theirs, ours, theirs / ours

    header = ("Path", "Quickest of ga, sa, pso", "Its success", "Its ms", "auto, ms", "Ratio")
    table(f"Median time where ga, sa and pso all need {BUDGET // 10:,} evaluations or more", header, hard_paths())


def evaluation_speed(folder: Path) -> None:
    """Each path ends in a step that no data takes, so that the search spends its whole budget on all the others."""

    def rows() -> Iterator[Sequence[object]]:
        for name, path in (
            ("inres", "t0,t1,t4,t14," * 5 + "t0,t3"),
            ("auction", "bid,sold"),
            ("ledger", "first,second," * 10 + "two,three"),
        ):
            common = ("solve", model_file(name, folder), "--path", path, "--trials", 5, "--format", "json")
            trials = traipse(*common, "--search", "sa", "--budget", 20_000).json()["trials"]
            yield name, len(path.split(",")), max(trial["transitions"] / trial["seconds"] for trial in trials) / 1e6

    table(
        "Transitions evaluated by `sa` on one core, the search's own work included", ("Model", "Steps", "M/s"), rows()
    )


def compare_path_searches(folder: Path) -> None:
    def ranked(match: re.Match[str]) -> str:
        feasibility, temporal = PAPER_RANKS[int(match[1])]
        return f"{match[0]} ranks: {json.dumps({'feasibility': feasibility, 'temporal': temporal})},"

    (folder / "ranked.yaml").write_text(re.sub(r"id: t(\d+),", ranked, (EXAMPLES / "inres.yaml").read_text()))

    def figures(model: Path, search: str, lengths: Sequence[int]) -> str:
        common = ("paths", model, "--search", search, "--format", "json")
        runs = (traipse(*common, "--from", state, "--length", length) for state in INRES_STATES for length in lengths)
        summaries = [run.json()["summary"] for run in runs]
        coverage = statistics.mean(own["covered"] for own in summaries)
        success = statistics.mean(own.get("successes", own["covered"]) / own.get("attempts", 1) for own in summaries)
        return f"{coverage:.0%}, {success:.0%}"

    cases = (
        (folder / "ranked.yaml", range(1, 9)),
        (EXAMPLES / "inres.yaml", range(1, 9)),
        (EXAMPLES / "inres.yaml", [50]),
    )
    rows = (
        (search, paper, *(figures(model, search, lengths) for model, lengths in cases))
        for search, paper in PAPER_FIGURE_5.items()
    )
    table(
        "State coverage, success rate", ("Search", "Fig. 5", "The paper's ranks", "Computed ranks", "Length 50"), rows
    )

    def timed(name: str, length: int, count: int) -> str:
        run = traipse("paths", EXAMPLES / f"{name}.yaml", "--length", length, "--count", count, repeat=3, statuses=(0,))
        return cell(1000 * run.seconds)

    sizes = ((8, 1), (50, 1), (50, 100), (1000, 1))
    times = ((name, *(timed(name, *size) for size in sizes)) for name in ("inres", "breaker", "account", "transport"))
    table(
        "Milliseconds for the default `paths`",
        ("Model", *(f"{count} of length {length}" for length, count in sizes)),
        times,
    )


def compare_peers(folder: Path) -> None:
    """The peers are handed the path's condition ready made, and their start-up is not counted."""
    import hypothesis
    import z3  # type: ignore[import-untyped]

    wide = (-100_000, 100_000)
    cases: Sequence[tuple[str, str, Sequence[tuple[int, int]], Callable[..., list[Any]]]] = (
        ("account", "login_ok", [(0, 999_999)], lambda x: [(x * 7 + 3) % 1000003 == 424242]),
        ("triangle", "flat", [(1, 10_000)] * 3, lambda a, b, c: [a + b == c]),
        ("triangle", "right", [(1, 10_000)] * 3, lambda a, b, c: [a * a + b * b == c * c]),
        ("ledger", "first,second,two", [wide] * 2, lambda p, q: [p + q == 7000, p - q == 1234]),
        ("codes", "residues", [(0, 10**8)], lambda x: [x % 101 == 5, x % 103 == 7, x % 107 == 11]),
        ("codes", "factors", [(2, 5000)] * 2, lambda x, y: [x * y == 1022117]),
    )

    def row(
        name: str, path: str, ranges: Sequence[tuple[int, int]], clauses: Callable[..., list[Any]]
    ) -> Sequence[object]:
        ours = traipse("solve", model_file(name, folder), "--path", path, repeat=5, statuses=(0,))
        with stopwatch() as solving:
            solver, unknowns = z3.Solver(), [z3.Int(f"x{index}") for index in range(len(ranges))]
            solver.set(timeout=10_000)
            solver.add(
                *clauses(*unknowns),
                *(z3.And(low <= x, x <= high) for x, (low, high) in zip(unknowns, ranges, strict=True)),
            )
            is_solved = solver.check() == z3.sat
        with stopwatch() as drawing:
            strategy = hypothesis.strategies.tuples(*(hypothesis.strategies.integers(*own) for own in ranges))
            settings = hypothesis.settings(max_examples=2000, database=None, derandomize=True)
            try:
                is_drawn = bool(hypothesis.find(strategy, lambda values: all(clauses(*values)), settings=settings))
            except hypothesis.errors.NoSuchExample:
                is_drawn = False
        peers = ((solving, is_solved), (drawing, is_drawn))
        return (
            f"{name}: `{path}`",
            1000 * ours.seconds,
            *(cell(1000 * lap.seconds) + ("" if found else ", no data") for lap, found in peers),
        )

    table(
        "Milliseconds beside peers",
        ("Path", "traipse, whole process", "z3", "Hypothesis"),
        (row(*case) for case in cases),
    )


def main() -> None:
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    parts = {
        "data": compare_data_searches,
        "speed": evaluation_speed,
        "paths": compare_path_searches,
        "peers": compare_peers,
    }
    with scratch() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder)


if __name__ == "__main__":
    main()
