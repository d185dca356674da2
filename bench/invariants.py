"""How many faults derived and evolved invariants find, and how short `generate --cover mutants` is.

Usage: python bench/invariants.py [evolve] [brokers] [wp] [speed] [--seeds 30] [--mealy FOLDER]

FOLDER holds the TLS, MQTT and TCP models of AALpy's repository. Without it, only the example models are used.
Needs: pip install aalpy
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from aalpy.base import SUL  # type: ignore[import-untyped]
from aalpy.oracles import WpMethodEqOracle  # type: ignore[import-untyped]
from aalpy.utils import load_automaton_from_file  # type: ignore[import-untyped]
from harness import ROOT, scratch, stopwatch, table, traipse

Row = Sequence[object]
EXAMPLES = ROOT / "examples" / "models"
SIZE = 20
METHODS = {
    "Random": ["evolve", "--algorithm", "random"],
    "`derive`": ["derive"],
    "Paper": ["evolve", "--algorithm", "paper"],
    "Default": ["evolve"],
    "No cap": ["derive"],
}


def named(folder: Path | None, *prefixes: str) -> list[Path]:
    return [path for prefix in prefixes for path in sorted(folder.glob(f"{prefix}*.dot"))] if folder else []


def short(model: Path) -> str:
    return model.stem.split("__")[0].removesuffix("_server_regular").removesuffix("_trans")


def installations(model: Path, folder: Path) -> list[object]:
    """The arguments for two user models with different tastes, learned from logs that were simulated for them."""
    uniform = folder / "uniform.csv"
    traipse("users", "--simulate", model, "--sessions", 200, "-o", uniform)
    inputs = sorted(traipse("users", uniform, "--memory", 0).json()["states"][0]["next"])
    arguments: list[object] = []
    for site in range(2):
        taste = random.Random(site)
        weights = {name: taste.uniform(1, 5) for name in inputs}
        chances = {name: 0.95 * weight / sum(weights.values()) for name, weight in weights.items()}
        truth, log, learned = (folder / f"{site}.{kind}" for kind in ("truth", "csv", "json"))
        truth.write_text(json.dumps({"format": 1, "states": [{"next": chances}]}))
        traipse("users", "--simulate", model, "--users", truth, "--sessions", 500, "--seed", site, "-o", log)
        traipse("users", log, "-o", learned)
        arguments += ["--users", learned]
    return arguments


def evolved(models: Sequence[Path], seeds: int) -> Iterator[Row]:
    for model in models:
        with scratch() as folder:
            users, rules = installations(model, folder), folder / "rules.txt"
            scores: dict[str, list[float]] = {method: [] for method in METHODS}
            seconds = []
            for seed in range(seeds):
                for method, command in METHODS.items():
                    file = rules.with_stem(method)
                    if command != ["derive"] or seed == 0:
                        search = [] if command == ["derive"] else ["--seed", seed, "--half", "first"]
                        aims = [] if method == "No cap" else [*users, *search, "--size", SIZE]
                        made = traipse("invariants", *command, model, *aims, "-o", file)
                        seconds += [made.seconds] if method == "Default" else []
                    unseen = ["--seed", seed, "--half", "second", "--sample", 300, "--format", "json"]
                    score = traipse("mutate", model, "--invariants", file, *users, *unseen, statuses=(0,)).json()
                    scores[method].append(100 * score["score"])
        paper, default = mean(scores["Paper"]), mean(scores["Default"])
        cells = [f"{mean(own):.1f} ± {stdev(own):.1f}" for own in scores.values()]
        yield [short(model), *cells, default / paper, (100 - default) / (100 - paper), mean(seconds)]


def brokers(folder: Path) -> Iterator[Row]:
    """Logs come from AALpy's reading of the models, in one long session and in sessions of 20 events."""
    with scratch() as work:
        rules, log = work / "rules.txt", work / "log.jsonl"
        made = traipse("invariants", "derive", *named(folder, "mosquitto"), "-o", rules)
        print(f"{made.err.strip()} {made.seconds:.2f} s", file=sys.stderr)
        for model in named(folder, "mosquitto", "ActiveMQ", "emqtt", "hbmqtt", "VerneMQ"):
            machine, row = load_automaton_from_file(model, "mealy"), [short(model)]
            inputs = sorted(machine.get_input_alphabet())
            for length in (20_000, 20):
                counts = []
                for seed in range(5):
                    chance, lines = random.Random(seed), []
                    for event in range(20_000):
                        if event % length == 0:
                            machine.reset_to_initial()
                        name = chance.choice(inputs)
                        fields = {
                            "session": event // length,
                            "input": name.strip(),
                            "output": machine.step(name).strip(),
                        }
                        lines.append(json.dumps(fields))
                    log.write_text("\n".join(lines))
                    report = traipse("monitor", log, "--invariants", rules, "--format", "json").json()
                    counts.append(sum(each["violations"] > 0 for each in report["invariants"]))
                row.append(f"{min(counts):,} to {max(counts):,}")
            yield row


class Counted(SUL):  # type: ignore[misc]
    """A machine as the system under test. The oracle counts the inputs."""

    def __init__(self, machine: Any) -> None:
        super().__init__()
        self.machine = machine

    def pre(self) -> None:
        self.machine.reset_to_initial()

    def post(self) -> None:
        pass

    def step(self, letter: Any) -> Any:
        return self.machine.step(letter)


def beside_wp(models: Sequence[Path]) -> Iterator[Row]:
    for model in models:
        machine, system = (load_automaton_from_file(model, "mealy", compute_prefixes=True) for _ in range(2))
        oracle = WpMethodEqOracle(machine.get_input_alphabet(), Counted(system), len(machine.states))
        with stopwatch() as lap:
            assert oracle.find_cex(machine) is None
        run = traipse("generate", model, "--cover", "mutants", "--format", "json", statuses=(0,))
        summary = run.json()["summary"]
        ours = [summary["covered"], len(summary["infeasible"]), summary["steps"], summary["tests"], run.seconds]
        yield [
            short(model),
            *ours,
            oracle.num_steps,
            oracle.num_queries,
            lap.seconds,
            summary["steps"] / oracle.num_steps,
        ]


def speed(models: Sequence[Path]) -> Iterator[Row]:
    for model in models:
        with scratch() as folder:
            rules, suite, log = folder / "rules.txt", folder / "suite.json", folder / "log.csv"
            traipse("generate", model, "-o", suite)
            runs = [
                traipse("invariants", "derive", model, "-o", rules),
                traipse("invariants", "verify", rules, "--model", model, statuses=(0,)),
                traipse("mutate", model, "--suite", suite),
                traipse("users", "--simulate", model, "-o", log),
            ]
            yield [short(model), len(rules.read_text().splitlines()) - 1, *(run.seconds for run in runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["evolve", "brokers", "wp", "speed"])
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--mealy", type=Path)
    arguments = parser.parse_args()
    parts, folder = arguments.parts, arguments.mealy
    models = [EXAMPLES / f"{name}.yaml" for name in ("passive", "breaker", "inres", "library")]
    models += named(folder, "OpenSSL", "mosquitto", "TCP_Linux_Client")
    if "evolve" in parts:
        header = ["Model", *METHODS, "Detected, default / paper", "Undetected, default / paper", "Seconds"]
        table(f"Percent of unseen mutants detected by {SIZE} invariants", header, evolved(models, arguments.seeds))
    if "brokers" in parts and folder:
        table(
            "Invariants of Mosquitto that a broker violates",
            ["Broker", "One session", "1,000 sessions"],
            brokers(folder),
        )
    if "wp" in parts and folder:
        header = ["Model", "Killed", "Equivalent", "Inputs", "Tests", "Seconds", "Wp inputs", "Wp tests", "Wp seconds"]
        # AALpy cannot read the labels of its own JSSE model.
        protocols = ("NSS", "OpenSSL", "RSA", "miTLS", "Active", "Verne", "emqtt", "hbmqtt", "mosq", "TCP", "tcp")
        table("Killing every mutant", [*header, "Inputs / Wp"], beside_wp(named(folder, *protocols)))
    if "speed" in parts:
        header = ["Model", "Invariants", "`derive`", "`verify` of those", "`mutate --suite`", "1,000 sessions"]
        table("Seconds", header, speed([*sorted(EXAMPLES.glob("*.yaml")), *named(folder, "mosq", "tcp_server_ubuntu")]))


if __name__ == "__main__":
    main()
