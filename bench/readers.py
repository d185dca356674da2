"""How long each reader takes on a large model. Needs: pip install aalpy pyyaml

Usage: python bench/readers.py
"""

import json
import random
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import yaml
from harness import scratch, stopwatch, table, traipse

DEGREE = 5
Arrows = list[tuple[str, str, str, str]]


def machine(transitions: int) -> Arrows:
    """Source, input, output and target. The first input of each state leads round a ring."""
    rng, states = random.Random(1), transitions // DEGREE
    return [
        (f"s{state}", f"i{n}", f"o{rng.randrange(9)}", f"s{rng.randrange(states) if n else (state + 1) % states}")
        for state in range(states)
        for n in range(DEGREE)
    ]


def as_yaml(arrows: Arrows) -> str:
    lines = (f"  - {{from: {a}, input: {i}, output: {o}, to: {b}}}\n" for a, i, o, b in arrows)
    return "initial: s0\ntransitions:\n" + "".join(lines)


def as_scripted_yaml(arrows: Arrows) -> str:
    lines = (
        f"  - from: {a}\n    input: {i}\n    guard: x < {n}\n    action: x = (x + {n}) % 7\n    to: {b}\n"
        for n, (a, i, _, b) in enumerate(arrows)
    )
    return "initial: s0\nvariables: {x: 0}\ntransitions:\n" + "".join(lines)


def as_json(arrows: Arrows) -> str:
    transitions = [{"from": a, "input": i, "output": o, "to": b} for a, i, o, b in arrows]
    return json.dumps({"initial": "s0", "transitions": transitions})


def as_graphwalker(arrows: Arrows) -> str:
    vertices = [{"id": a, "name": f"v_{a}"} for a, *_ in arrows[::DEGREE]]
    edges = [{"id": a + i, "name": i, "sourceVertexId": a, "targetVertexId": b} for a, i, _, b in arrows]
    return json.dumps({"models": [{"name": "M", "startElementId": "s0", "vertices": vertices, "edges": edges}]})


def as_graphml(arrows: Arrows) -> str:
    node = '<node id="{0}"><data><y:ShapeNode><y:NodeLabel>{0}</y:NodeLabel></y:ShapeNode></data></node>\n'
    edge = '<edge source="{0}" target="{3}"><data><y:ArcEdge><y:EdgeLabel>{1}</y:EdgeLabel></y:ArcEdge></data></edge>\n'
    nodes = (node.format(name) for name in ["Start", *(a for a, *_ in arrows[::DEGREE])])
    edges = (edge.format(*arrow) for arrow in [("Start", "init", "", "s0"), *arrows])
    return f'<graphml xmlns:y="y"><graph>{"".join(nodes)}{"".join(edges)}</graph></graphml>'


def as_dot(arrows: Arrows) -> str:
    nodes = "".join(f'{a} [label="{a}"];\n' for a, *_ in arrows[::DEGREE])
    edges = "".join(f'{a} -> {b} [label="{i}/{o}"];\n' for a, i, o, b in arrows)
    return f'digraph g {{\n{nodes}{edges}__start0 [label="", shape=none];\n__start0 -> s0 [label=""];\n}}\n'


def statements(arrows: Arrows) -> str:
    return "[*] --> s0\n" + "".join(f"{a} --> {b} : {i} / {o}\n" for a, i, o, b in arrows)


def pyyaml(path: Path) -> object:
    return yaml.load(path.read_text(), yaml.CSafeLoader)


def aalpy(path: Path) -> object:
    return import_module("aalpy.utils").load_automaton_from_file(path, "mealy")


FORMATS: list[tuple[str, str, Callable[[Arrows], str], Callable[[Path], object] | None]] = [
    ("YAML", "yaml", as_yaml, pyyaml),
    ("YAML, a guard and an action on each", "yaml", as_scripted_yaml, None),
    ("JSON", "json", as_json, None),
    ("GraphWalker JSON", "json", as_graphwalker, None),
    ("GraphML", "graphml", as_graphml, None),
    ("DOT", "dot", as_dot, aalpy),
    ("Mermaid", "mmd", lambda arrows: f"stateDiagram-v2\n{statements(arrows)}", None),
    ("PlantUML", "puml", lambda arrows: f"@startuml\n{statements(arrows)}@enduml\n", None),
]


def rows(folder: Path) -> Iterator[list[object]]:
    import_module("aalpy.utils")
    for name, extension, spell, peer in FORMATS:
        path, runs = folder / f"model.{extension}", []
        for transitions in (10_000, 100_000):
            path.write_text(spell(machine(transitions)))
            # These models have no requirements, so the command ends once it has read the file.
            runs.append(traipse("generate", path, "--cover", "requirements", repeat=3))
        beside = ""
        if peer:
            with stopwatch() as lap:
                peer(path)
            beside = f"{peer.__name__}: {lap.seconds:.2f} s ({lap.seconds / runs[1].seconds:.0f}x)"
        yield [name, runs[0].seconds, runs[1].seconds, path.stat().st_size / 1e6, runs[1].megabytes, beside]


if __name__ == "__main__":
    with scratch() as folder:
        header = ["Format", "10,000 (s)", "100,000 (s)", "File (MB)", "Memory (MB)", "Peer, 100,000"]
        table("Reading a model with this many transitions", header, rows(folder))
