"""`traipse monitor` beside DuckDB, RTLola and Reelay, and as logs, sessions and invariants grow.

Usage: python bench/monitor.py [peers] [growth] [formats] [--events N] [--only TEXT]
Needs `pip install duckdb reelay`, and `rtlola-cli` on the PATH (`cargo install rtlola-cli`).
"""

import argparse
import csv
import gzip
import importlib
import itertools
import json
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Run, run, scratch, stopwatch, table, traipse

duckdb: Any = importlib.import_module("duckdb")
INPUTS, OUTPUTS = 20, 4
PREFIXES = {1: (200_000, 2000), 100: (4000, 100)}
"""By number of invariants: how many events the slow peers get, in few sessions and in many."""
Counts = list[tuple[int, int]]


@dataclass(frozen=True)
class Rule:
    """`first/first_output, */[0, gap], last -> outputs/[0, takes] |> [0, total]`, or the parts that its kind has."""

    kind: str
    first: int
    first_output: int
    last: int
    forbidden: int
    takes: int
    gap: int
    total: int

    def __str__(self) -> str:
        outputs = ", ".join(f"o{output}" for output in range(OUTPUTS) if output != self.forbidden)
        end, start = f"i{self.last} -> {{{outputs}}}/[0, {self.takes}]", f"i{self.first}/o{self.first_output}"
        timed = f"{start}, */[0, {self.gap}], {end} |> [0, {self.total}]"
        return {"step": end, "pair": f"{start}, {end}", "gap": f"{start}, *, {end}", "timed": timed}[self.kind]


def rules(count: int) -> list[Rule]:
    """Of every ten: three pairs of steps, three single steps, two with `*`, and two with a bounded `*` and a total."""
    kinds, draw = ["pair"] * 3 + ["step"] * 3 + ["gap"] * 2 + ["timed"] * 2, random.Random(1)
    made = []
    for index in range(count):
        (first, last), gap = draw.sample(range(INPUTS), 2), draw.randrange(200, 2000)
        outputs = draw.randrange(OUTPUTS), draw.randrange(OUTPUTS)
        made.append(Rule(kinds[index % 10], first, outputs[0], last, outputs[1], draw.randrange(80, 101), gap, gap))
    return made


def rows(events: int, sessions: int) -> str:
    """A query for uniformly random events."""
    return f"""SELECT 's' || hash(n, 1) % {sessions} AS session, 'i' || hash(n + {1 << 40}) % {INPUTS} AS input,
        'o' || hash(n + {2 << 40}) % {OUTPUTS} AS output, (1 + hash(n + {3 << 40}) % 100)::INT AS duration
        FROM range({events}) AS numbers(n)"""


def write_log(path: Path, events: int, sessions: int) -> Path:
    duckdb.sql(f"COPY ({rows(events, sessions)}) TO '{path}' (FORMAT {'csv' if path.suffix == '.csv' else 'json'})")
    return path


def monitor(logs: list[Path], checked: list[Rule], *flags: str, repeat: int = 2) -> Run:
    file = logs[0].with_name("rules.txt")
    file.write_text("".join(f"{rule}\n" for rule in checked))
    return traipse("monitor", *logs, "--invariants", file, "--format", "json", *flags, repeat=repeat)


def counts(result: Run) -> Counts:
    return [(each["matches"], each["violations"]) for each in result.json()["invariants"]]


def query(log: Path, checked: list[Rule], sessions: int) -> str:
    """One pass for all the rules, which share their windows. A single session is neither partitioned nor sorted."""
    types = "columns = {session: VARCHAR, input: VARCHAR, output: VARCHAR, duration: INTEGER}"
    reader = f"read_csv('{log}', header = true, {types})" if log.suffix == ".csv" else f"read_json('{log}', {types})"
    part = "PARTITION BY session" if sessions > 1 else ""
    order = f"{part} ORDER BY n" if sessions > 1 else ""
    ends = sorted({rule.last for rule in checked if rule.kind in ("gap", "timed")})
    clock = f", (sum(duration) OVER ({order} ROWS UNBOUNDED PRECEDING))::BIGINT AS clock" if ends else ""
    # For each input that ends a `*`: the clock, duration and output of its next occurrence, packed in one number.
    packed = "clock * 512 + duration * 4 + output[2]::INT"
    later = f"{part} ORDER BY n DESC ROWS UNBOUNDED PRECEDING"
    nexts = "".join(f", min(CASE WHEN input = 'i{end}' THEN {packed} END) OVER ({later}) AS next{end}" for end in ends)
    totals = []
    for rule in checked:
        if rule.kind in ("step", "pair"):
            match = f"input = 'i{rule.last}'"
            if rule.kind == "pair":
                match += f" AND last_input = 'i{rule.first}' AND last_output = 'o{rule.first_output}'"
            count, wrong = "count(*)", f"output = 'o{rule.forbidden}' OR duration > {rule.takes}"
        else:
            end = f"next{rule.last}"
            match = f"input = 'i{rule.first}' AND output = 'o{rule.first_output}' AND {end} IS NOT NULL"
            count = f"count(DISTINCT {f'(session, {end})' if sessions > 1 else end})"
            wrong = f"{end} % 4 = {rule.forbidden} OR {end} % 512 // 4 > {rule.takes}"
            if rule.kind == "timed":
                match += f" AND {end} // 512 - {end} % 512 // 4 - clock <= {rule.gap}"
                wrong += f" OR {end} // 512 - clock + duration > {rule.total}"
        totals += [f"{count} FILTER ({match})", f"{count} FILTER ({match} AND ({wrong}))"]
    return f"""WITH events AS (SELECT *, row_number() OVER () AS n FROM {reader}),
        linked AS (SELECT *, lag(input) OVER ({order}) AS last_input, lag(output) OVER ({order}) AS last_output {clock}
                   FROM events)
        SELECT {", ".join(totals)} FROM (SELECT * {nexts} FROM linked)"""


def by_duckdb(log: Path, count: int, sessions: int) -> float:
    """Millions of events a second. Its counts must equal ours."""
    with stopwatch() as lap:
        found = duckdb.sql(query(log, rules(count), sessions)).fetchall()[0]
    ours = monitor([log], rules(count), repeat=1)
    assert list(zip(found[::2], found[1::2], strict=True)) == counts(ours), "DuckDB counts otherwise"
    return float(ours.json()["events"] / lap.seconds / 1e6)


def by_rtlola(log: Path, checked: list[Rule], sessions: int) -> tuple[float, int]:
    """Seconds and violations. Under a bounded `*` it follows only the newest attempt, which is less work."""
    key, spawn, when = ("(s)", "spawn with session", "when s == session") if sessions > 1 else ("", "", "")
    own = "(session)" if sessions > 1 else ""
    lines = [f"input {name}: String" for name in ("session", "op", "reply")] + ["input duration: Int64"]
    pace = "@(session && op && reply && duration)"

    def stream(name: str, kind: str, value: str) -> None:
        lines.append(
            f"output {name}{key}: {kind} {spawn and spawn.replace('with', f'{pace} with')} eval {pace} {when} with {value}"
        )

    def held(name: str, default: str) -> str:
        return f"{name}{own}.hold(or: {default})" if sessions > 1 else name

    if any(rule.kind == "timed" for rule in checked):
        stream("clock", "Int64", f"clock{key}.last(or: 0) + duration")
    for index, rule in enumerate(checked):
        starts = f'op == "i{rule.first}" && reply == "o{rule.first_output}"'
        match, wrong = f'op == "i{rule.last}"', f'reply == "o{rule.forbidden}" || duration > {rule.takes}'
        before = f"begun{index}{key}.last(or: -1)"
        if rule.kind != "step":
            stays = f"if {match} then -1 else {before}" if rule.kind != "pair" else "-1"
            stream(
                f"begun{index}",
                "Int64",
                f"if {starts} then {f'clock{key}' if rule.kind == 'timed' else 0} else {stays}",
            )
            match += f" && {before} >= 0"
        if rule.kind == "timed":
            match += f" && clock{key} - duration - {before} <= {rule.gap}"
            wrong += f" || clock{key} - {before} > {rule.total}"
        if rule.kind == "step":
            lines.append(f"trigger {match} && ({wrong})")
        else:
            stream(f"wrong{index}", "Bool", f"{match} && ({wrong})")
            lines.append(f"trigger {pace} {held(f'wrong{index}', 'false')}")
    spec, timed = log.with_name("spec.lola"), log.with_name("rtlola.csv")
    spec.write_text("\n".join(lines))
    events = log.read_text().splitlines()[1:]
    timed.write_text("time,session,op,reply,duration\n" + "".join(f"{n},{row}\n" for n, row in enumerate(events, 1)))
    result = run("rtlola-cli", "monitor", spec, "--csv-in", timed, "--offline", "relative", "-v", "violations")
    return result.seconds, len(result.out.splitlines())


def by_reelay(log: Path, checked: list[Rule], sessions: int) -> tuple[float, int]:
    """Seconds and violations. It cannot sum durations, so it leaves out the bounds on `*` and totals."""
    reelay: Any = importlib.import_module("reelay")
    patterns = []
    for rule in checked:
        starts, last = f"{{input: i{rule.first}, output: o{rule.first_output}}}", f"{{input: i{rule.last}}}"
        before = {"step": "", "pair": f" and pre {starts}"}.get(rule.kind, f" and pre ((not {last}) since {starts})")
        patterns.append(f"{last}{before} and ({{output: o{rule.forbidden}}} or {{duration > {rule.takes}}})")
    # A monitor for each rule and session, built before the clock starts.
    names = {row["session"] for row in csv.DictReader(log.open())}
    monitors = {name: [reelay.discrete_timed_monitor(pattern=it, condense=False) for it in patterns] for name in names}
    violations = 0
    with stopwatch() as lap:
        for row in csv.DictReader(log.open()):
            event = {**row, "duration": int(row["duration"])}
            violations += sum(each.update(event)["value"] for each in monitors[row["session"]])
    return lap.seconds, violations


def slow_peer(
    peer: Callable[[Path, list[Rule], int], tuple[float, int]], log: Path, count: int, sessions: int
) -> float:
    """Millions of events a second. Its violations are checked where it has the whole meaning."""
    seconds, violations = peer(log, rules(count), sessions)
    ours = monitor([log], rules(count), repeat=1)
    assert count > 1 or violations == counts(ours)[0][1], f"{peer.__name__} counts otherwise"
    return float(ours.json()["events"] / seconds / 1e6)


def peers(folder: Path, events: int, only: str) -> Iterator[list[object]]:
    for suffix, sessions in itertools.product(("csv", "jsonl"), (1, 10_000)):
        cases = [count for count in (1, 100) if f"{suffix},{sessions},{count},".startswith(only)]
        log, shorter = write_log(folder / f"log.{suffix}", events if cases else 0, sessions), folder / f"part.{suffix}"
        for count in cases:
            speed = events / monitor([log], rules(count)).seconds / 1e6
            speeds = [by_duckdb(log if count == 1 else write_log(shorter, events // 10, sessions), count, sessions)]
            if suffix == "csv":
                length = PREFIXES[count][sessions > 1]
                speeds.append(slow_peer(by_rtlola, write_log(shorter, length, sessions), count, sessions))
                few = min(sessions, 5)
                speeds.append(slow_peer(by_reelay, write_log(shorter, PREFIXES[count][0], few), count, few))
            yield [suffix, sessions, count, speed, *[*speeds, "", ""][:3], f"{speed / max(speeds):.1f}x"]


def growth(folder: Path, events: int) -> Iterator[list[object]]:
    def row(logs: list[Path], sessions: int, count: int, *flags: str) -> list[object]:
        result = monitor(logs, rules(count), *flags, repeat=1)
        read = result.json()["events"]
        return [read, sessions, count, " ".join(flags), result.seconds, read / result.seconds / 1e6, result.megabytes]

    short = write_log(folder / "short.csv", events // 10, 10_000)
    log = write_log(folder / "log.csv", events, 10_000)
    yield from (row(logs, 10_000, 100) for logs in ([short], [log], [log] * 10))
    yield from (row([short], 10_000, count) for count in (1000, 10_000))
    crowd = write_log(folder / "crowd.csv", events, 1_000_000)
    yield from (row([crowd], 1_000_000, count) for count in (1, 100))
    yield row([crowd], 1_000_000, 100, "--expire=10000events")


def formats(folder: Path, events: int) -> Iterator[list[object]]:
    """A web server's log, with paths, ids and timestamps, in each format."""
    visits = f"""SELECT '10.0.' || hash(n, 1) % 100 || '.' || hash(n, 2) % 97 AS host, 'GET' AS method,
        '/api/' || input || '/' || hash(n, 3) % 99991 AS path, 200 + 100 * output[2]::INT AS status, duration,
        TIMESTAMP '2024-01-31' + to_milliseconds(n) AS time FROM (SELECT *, row_number() OVER () AS n FROM ({rows(events, 1)}))"""
    line = """printf('%s - - [%s +0000] "GET %s HTTP/1.1" %d 512 "-" "Mozilla/5.0 (X11; Linux x86_64)" %.3f',
        host, strftime(time, '%d/%b/%Y:%H:%M:%S'), path, status, duration / 1000)"""
    nested = "host, time, duration, {method: method, path: path, status: status} AS http"
    duckdb.sql(f"COPY ({visits}) TO '{folder}/web.csv'")
    duckdb.sql(f"COPY (SELECT {nested} FROM ({visits})) TO '{folder}/web.jsonl' (FORMAT json)")
    duckdb.sql(f"COPY (SELECT {line} FROM ({visits})) TO '{folder}/web.log' (FORMAT csv, HEADER false, QUOTE '')")
    with (folder / "web.csv").open("rb") as plain, gzip.open(folder / "web.csv.gz", "wb", compresslevel=3) as packed:
        shutil.copyfileobj(plain, packed)
    model = folder / "web.json"
    inputs = [f"GET /api/i{index}/{{id}}" for index in range(INPUTS)]
    transitions = [
        {"from": "up", "input": name, "output": ["200", "300", "400", "500"], "takes": "0..100"} for name in inputs
    ]
    model.write_text(json.dumps({"initial": "up", "transitions": transitions}))
    pattern = r'^(?<host>\S+) - - \[(?<time>[^\]]+)\] "(?<method>\S+) (?<path>\S+) \S+ (?<status>\d+) .* (?<last>\S+)$'
    check = ["-e", '"GET /api/i0/*"/200, *, "GET /api/i1/*" -> !5xx/[0, 90] within 1min wall']
    cases: list[tuple[str, str, list[object]]] = [
        ("CSV", "web.csv", [*check]),
        ("CSV, gzip", "web.csv.gz", [*check]),
        ("JSON Lines, nested", "web.jsonl", [*check, "--map", "input=http.method+http.path,output=http.status"]),
        ("Combined access log", "web.log", [*check, "--map", "duration=last"]),
        (
            "The same by `--pattern`",
            "web.log",
            [*check, "--map", "duration=last", "--duration-unit=s", "--pattern", pattern],
        ),
        ("CSV, against a model", "web.csv", ["--model", model]),
    ]
    for name, file, flags in cases:
        result = traipse("monitor", folder / file, "--map", "session=host", "--ids", "--format=json", *flags, repeat=2)
        assert result.json()["events"] == events
        yield [name, events / result.seconds / 1e6, (folder / file).stat().st_size / result.seconds / 1e6]


def main() -> None:
    duckdb.sql("SET enable_progress_bar = false")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peers", "growth", "formats"])
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--only", default="", help="the rows of `peers` that begin so, such as `csv,10000,100,`")
    arguments = parser.parse_args()
    with scratch() as folder:
        if "peers" in arguments.parts:
            header = [
                "Format",
                "Sessions",
                "Invariants",
                "traipse",
                "DuckDB",
                "RTLola",
                "Reelay",
                "Against the fastest",
            ]
            table("Millions of events a second", header, peers(folder, arguments.events, arguments.only))
        if "growth" in arguments.parts:
            header = ["Events", "Sessions", "Invariants", "Flags", "Seconds", "M events/s", "Peak MB"]
            table("Growth", header, growth(folder, arguments.events))
        if "formats" in arguments.parts:
            table("Formats", ["Log", "M events/s", "MB/s"], formats(folder, arguments.events // 5))


if __name__ == "__main__":
    main()
