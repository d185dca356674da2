#!/usr/bin/env python3
"""Installs traipse in each of its four ways, outside the checkout, and tests a project with each.

It needs cargo, git, npm and maturin. The git install takes the last commit; the others take the files as they are.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def call(*command: str | Path, cwd: Path = ROOT) -> str:
    """The standard output of a command that must succeed."""
    clean = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NODE_PATH")}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\nexit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def assert_passes(traipse: Path, project: Path, adapter: str) -> None:
    options = ["--command", adapter, "--format", "json", "--report", "report.html"]
    results = json.loads(call(traipse, "run", "model.yaml", *options, cwd=project))
    if len(results["covered"]) < results["transitions"] or "<svg" not in (project / "report.html").read_text("utf-8"):
        sys.exit(f"the run in {project} fell short: {results}")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    target: Path
    debug: bool

    def cargo_install(self, name: str, *source: str | Path) -> None:
        # The dependencies keep their profile, so that a target folder that has them already serves.
        profile = ["--debug", "--config", "profile.dev.package.traipse.opt-level=0"] if self.debug else []
        places = ["--root", str(self.scratch / name), "--target-dir", str(self.target)]
        call("cargo", "install", "--locked", *source, *places, *profile, cwd=self.scratch)
        traipse, project = self.scratch / name / "bin" / "traipse", self.scratch / f"{name}-project"
        call(traipse, "init", project)
        assert_passes(traipse, project, f'"{sys.executable}" adapter.py')

    def crate(self) -> None:
        call("cargo", "package", "--locked", "--allow-dirty", "--no-verify", "--target-dir", self.scratch)
        with tarfile.open(next(self.scratch.glob("package/*.crate"))) as archive:
            archive.extractall(self.scratch / "unpacked", filter="data")
        self.cargo_install("crate", "--path", next(self.scratch.glob("unpacked/*")))

    def git(self) -> None:
        clone = self.scratch / "clone"
        call("git", "clone", "--quiet", ROOT, clone)
        call("git", "checkout", "--quiet", "-B", "main", cwd=clone)
        self.cargo_install("git", "--git", clone.as_uri(), "traipse")

    def wheel(self) -> None:
        profile = ["--profile", "dev" if self.debug else "release"]
        call("maturin", "build", *profile, "--target-dir", self.target, "--out", self.scratch / "wheels")
        venv.create(self.scratch / "venv", with_pip=True)
        programs, project = self.scratch / "venv" / "bin", self.scratch / "wheel-project"
        call(programs / "pip", "install", "--no-index", next(self.scratch.glob("wheels/*.whl")))
        call(programs / "traipse", "init", project)
        shutil.rmtree(project / "traipse")  # The wheel's library must serve, not the project's own copy.
        assert_passes(programs / "traipse", project, f'"{programs / "python"}" adapter.py')

    def npm(self) -> None:
        source, project = self.scratch / "node", self.scratch / "npm-project"
        shutil.copytree(ROOT / "adapters" / "node", source, ignore=shutil.ignore_patterns("node_modules", "types"))
        call("npm", "ci", cwd=source)
        call("npm", "pack", "--pack-destination", self.scratch, cwd=source)
        shutil.copytree(ROOT / "templates" / "node", project)
        shutil.copy(ROOT / "templates" / "model.yaml", project)
        (project / "package.json").write_text("{}")
        call("npm", "install", "--offline", next(self.scratch.glob("*.tgz")), cwd=project)
        if not (project / "node_modules" / "traipse" / "types" / "index.d.ts").is_file():
            sys.exit("the npm package has no types")
        assert_passes(self.scratch / "venv" / "bin" / "traipse", project, "node adapter.mjs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debug", action="store_true", help="build with the dev profile, which is quicker")
    parser.add_argument("--target-dir", type=Path, default=ROOT / "target", help="cargo's, shared by all builds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.target_dir.resolve(), options.debug)
        checks: list[Callable[[], None]] = [bench.crate, bench.git, bench.wheel, bench.npm]
        for check in checks:
            began = time.monotonic()
            check()
            print(f"{check.__name__}: installs and runs ({time.monotonic() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
