"""The two adapter libraries, and that their exported tests give the verdicts of `run`."""

import json

import pytest

from traipse import FakeClock

MODEL = """
initial: idle
inputs: {add to cart: {from: 1..9}}
transitions:
  - {id: add to cart, from: idle, output: 201, returns: {from: from}, takes: 40, to: full cart}
  - {id: reset, from: full cart, output: emptied, to: idle}
  - {id: forget, from: full cart, after: 1h, output: forgotten, to: idle}
"""

PYTHON = """
import subprocess
from traipse import Adapter, FakeClock, Reply, serve

class Cart(Adapter):
    def reset(self):
        self.clock, self.items, self.emitted = FakeClock(), 0, None

    async def add_to_cart(self, from_):
        print("stray")
        subprocess.run(["echo", "stray"])
        self.clock.sleep(40)
        self.items, self.timer = 1, self.clock.call_later(3_600_000, lambda: setattr(self, "emitted", "forgotten"))
        return Reply(201, {"from": from_})

    def in_full_cart(self):
        assert self.items == 1, "the cart is not full"

    def on_reset(self):
        self.timer.cancel()
        return "emptied"

    def after(self):
        return self.emitted

    def close(self):
        open("closed", "w").close()

serve(Cart())
"""

NODE = """
import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { Adapter, FakeClock, serve } from "traipse";

class Cart extends Adapter {
  reset() { Object.assign(this, { clock: new FakeClock(), items: 0, emitted: null }); }
  async addToCart({ from }) {
    console.log("stray");
    this.clock.sleep(40);
    [this.items, this.timer] = [1, this.clock.callLater(3_600_000, () => (this.emitted = "forgotten"))];
    return { output: 201, returns: { from } };
  }
  inFullCart() { assert(this.items == 1, "the cart is not full"); }
  onReset() { this.timer.cancel(); return "emptied"; }
  after() { return this.emitted; }
  close() { writeFileSync("closed", ""); }
}

await serve(new Cart());
"""


@pytest.mark.parametrize(("command", "source"), [("python cart.py", PYTHON), ("node cart.mjs", NODE)], ids=["py", "js"])
def test_an_adapter_is_a_method_for_each_input(project, command, source):
    file = command.split()[1]
    project.write("cart.yaml", MODEL)
    project.write(file, source)
    project.passes("cart.yaml", command)
    assert project.read("closed") == ""
    project.change(file, "items == 1", "items == 2")
    [failure] = project.run(f"cart.yaml --command '{command}'")["failures"]
    assert "the cart is not full" in failure["reason"] and file in failure["observed"]["note"]


def test_a_fake_clock_makes_its_calls_in_order_and_on_time():
    clock, calls = FakeClock(), []
    for delay in (30, 10, 31):
        clock.call_later(delay, lambda: calls.append(clock.now()))
    clock.call_later(5, lambda: clock.call_later(15, lambda: calls.append(clock.now())))
    clock.sleep(30)
    assert calls == [10, 20, 30]


REPLIES = [
    {"output": "ok", "took": 5, "returns": {"n": 3, "s": "ab", "list": [1, 2], "map": {"k": 0}, "id": "x1", "f": 0.3}},
    {"output": 200, "took": 6, "returns": {"n": "3", "s": "", "list": [], "map": None, "id": 7, "f": 0.31}},
    {"outputs": ["b", "ok"], "took": 0, "returns": {"n": -2.5, "s": "3", "list": [2, 1], "map": {}, "id": None}},
    {"outputs": ["ok"], "took": 2, "returns": {"n": True, "list": ["x1"]}},
    {"took": 1},
]
CONDITIONS = [
    "got.n == three", "got.n === three", "got.n != 3", "got.n !== 3", "got.n < three", "got.s >= 'ab'", "!got.s",
    "got.n + 1 == 4", "got.n + got.s == '3ab'", "got.n * 2 - 1 > 4", "got.n % 2 == -0.5", "got.n / 0 > 0",
    "got.n ** 2 == 9", "(got.n | 4) == 7", "(got.n << 1 >>> 0) > 6", "got.list.length", "got.list[1] == 2",
    "got.list.includes(2)", "got.list.indexOf(2) == 1", "got.s.includes('b')", "'k' in got.map", "got.map.k == 0",
    "got.f === undefined", "(got.map ?? 5) === 5", "got.map == 5 || got.list == 5 || got.n == 3", "got.s ? got.n == 3 : got.list",
    "got.s || got.n > 2", "Math.abs(got.n) == 2.5", "Math.round(got.n) == -2", "Math.max(got.n, 1) == 1",
    "Math.floor(got.n) < Math.ceil(got.n)", "got.id == kept", "got.list.includes(kept)", "kept.length == got.n - 1",
    "got.n + c == 8", "pair.includes(got.n - 1)", "got.n < Infinity",
]  # fmt: skip
CHECKS = [{"expect": condition} for condition in CONDITIONS] + [
    {"output": "ok"},
    {"output": [200, "no"]},
    {"outputs": {"ok": True, "b": True}},
    {"outputs": {"ok": True, "b": False}},
    {"outputs": {}},
    {"returns": {"n": "three"}},
    {"returns": {"n": "true"}},
    {"returns": {"f": "0.1 + 0.2", "list": "pair"}},
    {"returns": {"id": "kept"}},
    {"returns": {"map": {}}},
    {"returns": {"map": None}},
    {"capture": {"other": "id"}},
    {"takes": "2..5"},
]

REPLAYING_PYTHON = """
import json, pytest
from traipse import Adapter, FakeClock, Reply

class Canned(Adapter):
    def reset(self):
        self.clock = FakeClock()

    def apply(self, name, args):
        return Reply(**json.load(open("replies.json"))[name])

adapter = pytest.fixture(lambda: Canned())
"""

REPLAYING_NODE = """
import { readFileSync } from "node:fs";
import { Adapter, FakeClock } from "traipse";

const replies = JSON.parse(readFileSync("replies.json"));
const adapter = Object.assign(new Adapter(), { clock: new FakeClock(), apply: (name) => replies[name] });
export const test = (name, body) => body({ adapter }).catch((error) => console.log(error.message));
Object.assign(test, { setTimeout() {}, info: () => ({}) });
"""


def test_exported_tests_give_the_verdicts_of_run(project):
    cases = {f"c{i}r{j}": (check, reply) for i, check in enumerate(CHECKS) for j, reply in enumerate(REPLIES)}
    transitions = [{"id": "keep", "from": "start", "capture": {"kept": "id"}, "to": "ready"}]
    transitions += [{"id": name, "from": "ready", "to": "done", **check} for name, (check, _) in cases.items()]
    variables = {"three": 3, "pair": [1, 2]}
    project.write("m.json", {"initial": "start", "variables": variables, "clocks": ["c"], "transitions": transitions})
    project.write("replies.json", {"keep": {"returns": {"id": "x1"}}} | {name: it for name, (_, it) in cases.items()})
    project.write("conftest.py", REPLAYING_PYTHON)
    project.write("fixtures.mjs", REPLAYING_NODE)
    serve = "python -c 'import conftest, traipse; traipse.serve(conftest.Canned())'"
    failures = project.run(f'm.json --shrink 0 --command "{serve}"')["failures"]
    failed = {failure["transition"] for failure in failures}
    for position, check in enumerate(CHECKS):
        assert 0 < sum(name.startswith(f"c{position}r") for name in failed) < len(REPLIES), check
    for file, command in [("test_m.py", "python -m pytest --tb=line"), ("m.spec.mjs", "node m.spec.mjs")]:
        project.succeed(f"traipse generate m.json -o {file}")
        output = project.call(command).stdout
        differing = failed ^ {name for name in cases if f"step 2, `{name}`" in output}
        assert not differing, json.dumps([cases[name] for name in sorted(differing)], indent=1)
