"""Runs every benchmark, each beside its peers, and prints the tables of docs/benchmarks/.

Usage: python bench/all.py [--mealy FOLDER]     docs/benchmarks/README.md says what it needs.
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = ["commands", "readers", "tours", "guards", "search", "run", "monitor", "invariants", "pictures"]

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n# {name}", flush=True)
        arguments = sys.argv[1:] if name == "invariants" else []
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments], check=True)
