#!/usr/bin/env python3
"""Runs the `sh` blocks of Markdown files, each file in a fresh folder that holds a copy of examples/ and
templates/. The built program stands in for `cargo run --release --`.

Every command must end with status 0, or with the one that its comment gives: `# exit status 1`. If the very next thing
is a `text` block, each of its lines must be in the output, whatever its spacing, except `...`. A block that follows
`<!-- not run -->` is passed over.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(
    r"(?P<skip><!-- not run -->\s*)?^```(?:sh|bash)\n(?P<script>.*?)^```$(?:\s*^```text\n(?P<shown>.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
STATUS = re.compile(r"#.*\bexit status (\d+)")


def commands(script: str) -> Iterator[str]:
    """A command is the fewest lines in which bash finds no fault, so quotes and here-documents may span several."""
    command = ""
    for line in script.splitlines(keepends=True):
        command += line
        complaint = subprocess.run(["bash", "-n"], input=command, capture_output=True, text=True, check=False).stderr
        if not complaint and not line.endswith("\\\n"):
            yield command
            command = ""
    if command:
        yield command


def check(page: Path, programs: Path) -> int:
    """How many commands were run. Ends the process at the first fault."""
    text, count = page.read_text("utf-8"), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder, trail = Path(scratch, "work"), Path(scratch, "folder")
        for name in ("examples", "templates"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("node_modules"))
        environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "TRAIL": str(trail)}
        for block in (block for block in BLOCK.finditer(text) if not block["skip"]):
            place, output = f"{page}:{text.count(chr(10), 0, block.start()) + 1}", ""
            for command in commands(block["script"].replace("cargo run --release --", "traipse")):
                done = subprocess.run(
                    ["bash", "-o", "pipefail", "-c", f"trap 'pwd > \"$TRAIL\"' EXIT\n{command}"],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    check=False,
                )
                stated = STATUS.search(command)
                if done.returncode != (int(stated[1]) if stated else 0):
                    sys.exit(f"{place}: exit status {done.returncode} from\n{command}{done.stdout}")
                folder, output, count = Path(trail.read_text().rstrip("\n")), output + done.stdout, count + 1
            for line in (block["shown"] or "").splitlines():
                if line.strip() != "..." and " ".join(line.split()) not in " ".join(output.split()):
                    sys.exit(f"{place}: the output has no line\n{line}\nIt is:\n{output}")
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--programs", type=Path, default=ROOT / "target" / "debug", help="the folder of `traipse`")
    options = parser.parse_args()
    for page in options.pages:
        count = check(page, options.programs.resolve())
        if count == 0:
            sys.exit(f"{page} has no commands to run")
        print(f"{page}: {count} commands")


if __name__ == "__main__":
    main()
