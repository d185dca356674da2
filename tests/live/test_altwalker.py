"""AltWalker's test code runs unchanged, and the real AltWalker runs our steps file."""

import ast
import json
from pathlib import Path

import pytest

RECORDING = """
def record(label):
    def method(*arguments):
        with open("calls.txt", "a") as calls:
            print(label, arguments[-1]["name"], file=calls)
    return method

def as_function(method):
    return lambda data, step: method(step)

def as_method(method):
    return lambda self, data, step: method(step)

for name in "setUpRun tearDownRun beforeStep afterStep".split():
    globals()[name] = as_function(record(name))
names = "setUpModel tearDownModel beforeStep afterStep v_outside v_inside v_dark v_lit e_knock e_be_let_in "
names += "e_look_under_mat e_leave e_switch"
for model in ["Door", "Lamp"]:
    globals()[model] = type(model, (), {name: as_method(record(f"{model}.{name}")) for name in names.split()})
"""


@pytest.fixture(params=["library", "executor"])
def system(request, project):
    """The options that reach the test code, which is loaded when the run begins."""
    project.copy("altwalker")
    if request.param == "library":
        return "--command 'python -m traipse.altwalker tests'"
    url = project.start("EXECUTOR_URL", f"python '{Path(__file__).with_name('executor.py')}' PORT")
    return f"--url {url} --tests tests"


def test_the_test_code_reads_and_sets_data(project, system):
    results = project.run(f"door.json {system}")
    assert (results["failures"], len(results["covered"])) == ([], 7)


def test_a_vertex_that_fails_is_shrunk_to(project, system):
    project.change("tests/test.py", "house.is_lit = not house.is_lit", "house.is_lit = True")
    [failure] = project.run(f"door.json {system}")["failures"]
    assert [step["input"] for step in failure["steps"]][-2:] == ["e_switch", "e_switch"] and len(failure["steps"]) <= 5
    assert "assert not house.is_lit" in failure["observed"]["note"]


def test_a_teardown_that_fails_fails_its_test(project, system):
    project.write(
        "tests/test.py", project.read("tests/test.py") + "\ndef tearDownRun():\n    raise OSError('left open')"
    )
    [failure] = project.run(f"door.json {system}")["failures"]
    assert failure["kind"] == "end" and "left open" in failure["reason"]


def test_fixtures_and_methods_run_in_altwalkers_order(project, system):
    project.write("tests/test.py", RECORDING)
    project.succeed("traipse generate door.json --format altwalker -o steps.json")
    project.succeed("altwalker walk tests steps.json")
    theirs = project.read("calls.txt")
    assert theirs.count("\n") > 5 * len(json.loads(project.read("steps.json")))
    project.write("calls.txt", "")
    project.run(f"door.json {system}")
    assert project.read("calls.txt") == theirs


def test_an_edge_sees_its_own_actions_and_not_yet_its_targets(project, system):
    vertices = [{"id": "a", "name": "v"}, {"id": "b", "name": "v", "actions": ["n *= 10;"]}]
    edges = [{"id": "e", "name": "e", "sourceVertexId": "a", "targetVertexId": "b", "actions": ["n++; ok = true;"]}]
    model = {"name": "M", "startElementId": "a", "actions": ["n = 1;"], "vertices": vertices, "edges": edges}
    project.write("m.json", {"models": [model]})
    show = "(self, data): open('calls.txt', 'a').write(str(data)); data['own'] = 5"
    project.write("tests/test.py", f"class M:\n    def v{show}\n    def e{show}")
    project.run(f"m.json {system}")
    seen = [ast.literal_eval(f"{part}}}") for part in project.read("calls.txt").split("}")[:-1]]
    assert seen == [{"n": "1"}, {"n": "2", "ok": "true", "own": "5"}, {"n": "20", "ok": "true", "own": "5"}]
