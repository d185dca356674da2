"""The projects that `traipse init` writes, run by the command that it prints."""

import json
import subprocess

import pytest
from conftest import TRAIPSE

LANGUAGES = ["python", "node", "rust"]
AWKWARD = [
    "add to cart",
    "add-to-cart",
    "addToCart",
    "+",
    "-",
    "class",
    "reset",
    "2fa",
    "größe",
    "$x",
    'a"\n\\b',
    "__x",
]


def follow_advice(project, arguments):
    """Runs init and then its commands, with no adapter library within reach. Gives the results."""
    (project.folder / "node_modules").unlink()
    done = project.call(f"traipse init 'a project' {arguments}")
    assert done.returncode == 0, done.stderr
    script = "\n".join(line for line in done.stderr.splitlines() if line.startswith("  ")) + " --format json"
    env = project.env | {"PYTHONPATH": "", "PATH": f"{TRAIPSE.parent}:{project.env['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=project.folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 1) and "warning" not in done.stderr, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_first_run_passes(project, language):
    results = follow_advice(project, f"--language {language}")
    assert (results["failures"], results["missed"], len(results["covered"])) == ([], [], results["transitions"])
    assert "<svg" in project.read("a project/report.html")


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_input_reaches_a_stub_of_its_own(project, language):
    transitions = [{"id": name, "from": "s", "output": name} for name in AWKWARD] + [{"from": "s", "after": "200ms"}]
    inputs = {"class": {"lambda": "1..5"}, "2fa": {"code": ["a\nb", "c"], "sure": "bool"}}
    project.write("m.json", {"initial": "s", "inputs": inputs, "transitions": transitions})
    failures = follow_advice(project, f"--language {language} --model m.json")["failures"]
    errors = {failure["observed"]["error"] for failure in failures}
    assert len(errors) == len(transitions) and all("write " in error for error in errors), errors
