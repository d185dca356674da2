"""How fast and how short `traipse generate` is on models without guards.

Usage: python bench/tours.py [walks] [large] [shapes] [paper] [gaps] [--models FOLDER]

Needs: pip install ortools numpy
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from harness import Run, scratch, stopwatch, table, traipse
from ortools.graph.python import min_cost_flow  # type: ignore[import-untyped]

Row = Sequence[object]


@dataclass
class Graph:
    """A model in which tests begin at state 0. Edges are (from, to, cost), and a reset costs 1."""

    states: int
    edges: list[tuple[int, int, int]]
    finals: list[int]

    def save(self, folder: Path) -> Path:
        branches = [0] * self.states
        transitions: list[dict[str, object]] = []
        for source, target, cost in self.edges:
            transitions.append({"from": f"s{source}", "input": f"i{branches[source]}", "to": f"s{target}"})
            transitions[-1].update({"cost": cost} if cost != 1 else {})
            branches[source] += 1
        model = {"initial": "s0", "final": [f"s{state}" for state in self.finals], "transitions": transitions}
        (folder / "model.json").write_text(json.dumps(model))
        return folder / "model.json"


def regular(states: int, degree: int, seed: int, dearest: int = 1) -> Graph:
    """The paper's kind: one entry, one exit, and `degree` edges out of each state. One path passes every state."""
    draw = random.Random(seed)
    edges = []
    for state in range(states):
        targets = draw.choices(range(states), k=degree)
        if state + 1 < states:
            targets[draw.randrange(degree)] = state + 1
        edges += [(state, target, draw.randint(1, dearest)) for target in targets]
    names = list(range(1, states))
    draw.shuffle(names)
    names.insert(0, 0)
    return Graph(states, [(names[a], names[b], cost) for a, b, cost in edges], [names[-1]])


def chain(states: int) -> Graph:
    """Neighbours are joined by one to three edges each way."""
    draw = random.Random(1)
    pairs = [pair for a, b in pairwise(range(states)) for pair in ((a, b), (b, a))]
    return Graph(states, [(a, b, 1) for a, b in pairs for _ in range(draw.randint(1, 3))], [0])


def star(leaves: int) -> Graph:
    return Graph(leaves + 1, [(0, leaf, 1) for leaf in range(1, leaves + 1)], list(range(1, leaves + 1)))


def baseline(graph: Graph, k: int) -> tuple[int, float]:
    """The least cost by OR-Tools on the whole line graph, and the seconds of its solver alone.

    For k > 1 the graph is regular with costs of 1, and a walk is numbered by its first state and then its branches.
    """
    tails, heads, costs = np.array(sorted(graph.edges, key=lambda edge: edge[0])).T
    ends, degree = np.arange(graph.states), len(tails) // graph.states
    entries = degree ** (k - 1)
    if k > 1:
        successors = heads.reshape(graph.states, degree)
        for _ in range(k - 1):
            ends = successors[ends].ravel()
        walks = np.arange(len(ends) * degree)
        tails, heads, costs = walks // degree, heads[walks // entries] * entries + walks % entries, np.ones_like(walks)
    source, sink = len(ends), len(ends) + 1
    supplies = np.bincount(heads, minlength=sink + 1) - np.bincount(tails, minlength=sink + 1)
    supplies[[source, sink]] = 1, -1
    solver = min_cost_flow.SimpleMinCostFlow()
    for arcs in (
        (tails, heads, costs),
        (source, np.arange(entries), k - 1),
        (np.flatnonzero(np.isin(ends, graph.finals)), sink, 0),
        (np.array([sink]), source, 1),
    ):
        froms, tos, prices = (np.array(column) for column in np.broadcast_arrays(*arcs))
        solver.add_arcs_with_capacity_and_unit_cost(froms, tos, np.full(len(froms), np.abs(supplies).sum()), prices)
    solver.set_nodes_supplies(np.arange(sink + 1), supplies)
    with stopwatch() as lap:
        status = solver.solve()
    if status != solver.OPTIMAL:
        raise RuntimeError(f"OR-Tools ended with {status}")
    return int(costs.sum()) + solver.optimal_cost() + 1, lap.seconds


def generate(model: Path, *options: object, repeat: int = 1) -> tuple[Run, dict[str, Any]]:
    """The fastest whole command, with JSON written to a new file, and the suite's summary."""
    runs = []
    for _ in range(repeat):
        with scratch() as folder:
            runs.append(traipse("generate", model, *options, "-o", folder / "suite.json"))
            with (folder / "suite.json").open() as suite:
                head = suite.readline() + suite.readline()
    return min(runs, key=lambda run: run.seconds), json.loads(head + '"tests": []}')["summary"]


RACE = ["Targets", "Steps", "traipse, s", "MB", "ns per step", "OR-Tools, s", "Ratio"]


def race(graph: Graph, k: int, folder: Path, with_peer: bool = True) -> Row:
    run, summary = generate(graph.save(folder), "-k", k, repeat=3)
    own = [
        summary["targets"],
        summary["steps"],
        run.seconds,
        round(run.megabytes),
        1e9 * run.seconds / summary["steps"],
    ]
    if not with_peer:
        return [*own, "not run", ""]
    cost, seconds = baseline(graph, k)
    if cost != summary["cost"]:
        raise RuntimeError(f"traipse's suite costs {summary['cost']}, and OR-Tools' {cost}")
    return [*own, seconds, seconds / run.seconds]


def walks(folder: Path) -> None:
    rows = ([k, *race(regular(50, 5, 1), k, folder, with_peer=k < 8)] for k in range(5, 9))
    table("Walks of k transitions: 50 states, degree 5", ["k", *RACE], rows)


def large(folder: Path) -> None:
    rows = ([states, *race(regular(states, 5, 1), 1, folder)] for states in (20_000, 200_000))
    table("Transitions: degree 5", ["States", *RACE], rows)


def shapes(folder: Path) -> None:
    graphs = {
        "50,000 states, costs 1 to 100": regular(50_000, 5, 1, dearest=100),
        "Two-way chain of 20,000 states": chain(20_000),
        "One state with 100,000 exits": star(100_000),
    }
    table("Other shapes", ["Model", *RACE], ([name, *race(graph, 1, folder)] for name, graph in graphs.items()))


def longer_walks(degree: int, k: int, folder: Path) -> Iterator[list[float]]:
    """For each of the paper's graphs, the share of its walks of k + 1 and k + 2 edges that the suite for k holds."""
    for states in range(5, 51, 5):
        for seed in range(10):
            suite = traipse("generate", regular(states, degree, seed).save(folder), "-k", k, "--format", "json").json()
            tests = [[step["transition"] for step in test["steps"]] for test in suite["tests"]]
            held = {m: {tuple(t[i : i + m]) for t in tests for i in range(len(t) - m + 1)} for m in (k + 1, k + 2)}
            yield [len(found) / (states * degree**m) for m, found in held.items()]


def paper(folder: Path) -> None:
    def coverage(degree: int, reported: int) -> Row:
        shares = [list(longer_walks(degree, k, folder)) for k in (1, 2, 3)]
        one_more = [f"{mean(each[0] for each in of_k):.0%}" for of_k in shares]
        return [degree, f"{reported}%", *one_more, f"{mean(each[1] for of_k in shares for each in of_k):.0%}"]

    header = ["Degree", "k + 1, paper", "k + 1 at k = 1", "at k = 2", "at k = 3", "k + 2, mean"]
    table("Longer walks that a suite covers", header, map(coverage, (3, 4, 5), (43, 32, 25)))
    phases = ["reading", "folding", "balancing", "ordering", "checking", "writing"]

    def times(k: int) -> Row:
        runs = [generate(regular(50, 5, 1).save(folder), "-k", k, "--timings")[0] for _ in range(5)]
        lines = [line.split() for run in runs for line in run.err.splitlines()]
        return [k, *(median(float(line[1]) for line in lines if line[0] == phase) for phase in phases)]

    table("Milliseconds in each phase: 50 states, degree 5", ["k", *phases], map(times, (2, 3, 5, 7)))


def gaps(folder: Path, real: Path | None) -> None:
    def row(name: str, models: list[Path], *options: object) -> Row:
        results = [generate(model, *options) for model in models]
        above = [summary["cost"] / summary["lower_bound"] - 1 for _, summary in results if summary["covered"]]
        slowest = max(run.seconds for run, _ in results)
        label = " ".join(map(str, options))
        return [
            name,
            f"`{label}`",
            f"{above.count(0)} of {len(above)}",
            f"{mean(above):.1%}",
            f"{max(above):.1%}",
            slowest,
        ]

    sets = {}
    for states, count in ((100, 5), (10_000, 1)):
        models = [regular(states, 4, seed) for seed in range(count)]
        for model in models:
            model.finals = list(range(states))
        sets[f"{states:,} states, degree 4"] = [
            model.save(folder).rename(folder / f"{states}-{seed}.json") for seed, model in enumerate(models)
        ]
    if real:
        sets[real.name] = sorted(real.rglob("*.dot"))
    jobs = [("--cover", "states"), ("--max-steps", 100), ("--max-steps", 20)]
    header = ["Models", "Options", "Proved optimal", "Mean above the bound", "Worst", "Slowest, s"]
    table("Distance from the bound", header, (row(name, models, *job) for name, models in sets.items() for job in jobs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--models", type=Path, help="a folder of Mealy machines in DOT, for `gaps`")
    arguments = parser.parse_args()
    parts = {"walks": walks, "large": large, "shapes": shapes, "paper": paper}
    parts["gaps"] = lambda folder: gaps(folder, arguments.models)
    with scratch() as folder:
        for name in arguments.parts or parts:
            if name not in parts:
                parser.error(f"there is no part `{name}`")
            parts[name](folder)


if __name__ == "__main__":
    main()
