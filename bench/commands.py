"""Times every command on a small input, a large one and ten times that, to show how each grows.

Usage: python bench/commands.py [TEXT]     Only the jobs whose name holds TEXT. Needs Python alone.
"""

import json
import os
import random
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness import ROOT, scratch, table, traipse

Edge = dict[str, object]
ADAPTER = (
    "from traipse import Adapter, serve\nclass Idle(Adapter):\n    def apply(self, name, args): pass\nserve(Idle())"
)


def save(path: Path, transitions: Sequence[Edge], **keys: object) -> None:
    path.write_text(json.dumps({"initial": "s0", **keys, "transitions": transitions}))


def plain_edges(transitions: int) -> list[Edge]:
    """A Mealy machine with five inputs, the first of which leads round a ring."""
    draw, states = random.Random(transitions), transitions // 5
    ends = ((a, n, draw.randrange(states) if n else (a + 1) % states) for a in range(states) for n in range(5))
    return [{"from": f"s{a}", "input": f"i{n}", "output": f"o{draw.randrange(4)}", "to": f"s{b}"} for a, n, b in ends]


def plain(path: Path, transitions: int) -> None:
    save(path, plain_edges(transitions))


def chain(path: Path, states: int) -> None:
    save(path, [{"from": f"s{a}", "to": f"s{b}"} for n in range(states - 1) for a, b in ((n, n + 1), (n + 1, n))])


def star(path: Path, edges: int) -> None:
    save(path, [{"from": "s0", "to": f"s{n % 7}"} for n in range(edges)])


def guarded(path: Path, states: int) -> None:
    """Off the ring, a third of the transitions test or change six flags and a level."""
    draw, edges = random.Random(states), plain_edges(5 * states)
    for edge in (edge for edge in edges if edge["input"] != "i0"):
        flag, limit = f"f{draw.randrange(6)}", draw.randrange(1, 5)
        rules: list[Edge] = [{"guard": flag}, {"guard": f"!{flag}"}, {"guard": f"level == {limit}"}]
        rules += [{"action": f"{flag} = !{flag}"}, {"action": "level = (level + 1) % 6"}, *[{}] * 10]
        edge |= draw.choice(rules)
    save(path, edges, variables={f"f{n}": False for n in range(6)} | {"level": 0})


def log(path: Path, sessions: int) -> None:
    """Ten events in each session."""
    draw = random.Random(sessions).randrange
    with path.open("w") as file:
        file.write("session,input,output,duration\n")
        file.writelines(f"u{draw(sessions)},i{draw(5)},o{draw(4)},{draw(99)}\n" for _ in range(10 * sessions))


INPUTS: dict[Callable[[Path, int], None], tuple[str, str]] = {
    plain: ("transitions", "json"),
    chain: ("states in a chain", "json"),
    star: ("exits of one state", "json"),
    guarded: ("guarded states", "json"),
    log: ("sessions", "csv"),
}
EXPORTS = ("text", "json", "csv", "markdown", "pytest", "playwright")

# The command, what writes its input, and the large size. `;` ends a command that only prepares for the next.
JOBS: list[tuple[str, Callable[[Path, int], None], int]] = [
    *((f"generate IN --format {kind}", plain, 10_000) for kind in EXPORTS),
    ("generate IN", chain, 10_000),
    ("generate IN", star, 10_000),
    ("generate IN --cover states", plain, 10_000),
    ("generate IN --max-steps 30", plain, 10_000),
    ("generate IN --max-steps 30 -o old.json; generate IN --extend old.json -k 2", plain, 10_000),
    ("generate IN --cover mutants", plain, 1000),
    ("generate IN --report report.html", plain, 10_000),
    ("generate IN", guarded, 1000),
    ("generate IN -k 2", guarded, 100),
    ("generate IN --cover conditions,boundaries", guarded, 100),
    ("check IN", plain, 10_000),
    ("check IN", chain, 10_000),
    ("check IN", star, 10_000),
    ("check IN", guarded, 1000),
    ("solve IN --reach 'level == 5 && f0'", guarded, 1000),
    ("paths IN --length 20", guarded, 1000),
    ("run IN --command ADAPTER", chain, 10_000),
    ("generate IN -o suite.json; mutate IN --suite suite.json", plain, 1000),
    ("invariants derive IN", plain, 1000),
    ("invariants verify -e 'i1/o1, *, i2 -> !o9' --model IN", plain, 10_000),
    ("invariants evolve IN --size 20", plain, 100),
    ("users --simulate IN", plain, 10_000),
    *((f"convert IN --format {kind}", plain, 10_000) for kind in ("yaml", "json")),
    *((f"draw IN --format {kind}", plain, 10_000) for kind in ("svg", "dot", "mermaid")),
    ("monitor IN -e 'i0/o0, *, i1 -> !o3'", log, 100_000),
    ("monitor IN -e 'i0/o0, *, i1 -> !o3' --report report.html", log, 100_000),
    ("monitor IN --model MACHINE --unknown-start", log, 100_000),
    ("users IN", log, 100_000),
    ("invariants derive --log IN", log, 10_000),
]


def rows(folder: Path, only: str) -> Iterator[Sequence[object]]:
    (folder / "adapter.py").write_text(ADAPTER)
    plain(folder / "machine.json", 50)
    for job, write, large in JOBS:
        (noun, extension), name = INPUTS[write], job.split("; ")[-1]
        if only not in f"{name} {noun}":
            continue
        runs = []
        for size in (20, large, 10 * large):
            path = folder / f"{write.__name__}-{size}.{extension}"
            if not path.exists():
                write(path, size)
            words = {"IN": path, "ADAPTER": f"{shlex.quote(sys.executable)} adapter.py", "MACHINE": "machine.json"}
            *before, last = ([words.get(word, word) for word in shlex.split(part)] for part in job.split("; "))
            for command in before:
                traipse(*command, cwd=folder)
            runs.append(traipse(*last, "-o", "result", cwd=folder, repeat=3 if size == 20 else 1))
        times = (run.seconds for run in runs)
        yield f"`{name.replace(' IN', '')}`", f"{large:,} {noun}", *times, *(round(run.megabytes) for run in runs[1:])


def growth(only: str = "") -> None:
    os.environ["PYTHONPATH"] = str(ROOT / "adapters" / "python")
    header = ["Command", "Large is", "20, s", "Large, s", "Ten times, s", "Large, MB", "Ten times, MB"]
    with scratch() as folder:
        table("Every command", header, rows(folder, only))


if __name__ == "__main__":
    growth(*sys.argv[1:])
