"""Runs an AltWalker test package under `traipse run`: `--command "python -m traipse.altwalker tests"`."""

import importlib
import inspect
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from .protocol import Message, claim_streams, converse, describe

Method = tuple[Callable[..., object], int]
"""A function, and how many of `data` and `step` it takes."""


class Suite:
    """The fixtures and methods of `test.py`, called in AltWalker's order."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.instances: dict[str, object] = {}
        self.methods: dict[tuple[str | None, str], Method | None] = {}
        self.around: dict[str, tuple[list[Method], list[Method]]] = {}
        """For each model that is set up, the fixtures before and after its steps."""
        self.data: dict[str, dict[str, str]] = {}
        self.changes: Message = {}
        """What the test code has set during this request."""

    def answer(self, message: Message) -> Message:
        self.changes = {}
        if "elements" in message:
            if message["wait"]:
                time.sleep(message["wait"] / 1000)
            for element in message["elements"]:
                self.visit(element)
            return {"set": self.changes} if self.changes else {}
        if "end" in message:
            return self.tear_down()
        self.instances, self.methods, self.around, self.data = {}, {}, {}, {}
        self.fixture(None, "setUpRun")
        return {"clock": "real", "wants": ["end", "elements"]}

    def visit(self, step: Message) -> None:
        model = step["modelName"]
        if "data" in step:
            fresh = {name: value for name, value in step.pop("data").items() if f"{model}.{name}" not in self.changes}
            self.data.setdefault(model, {}).update(fresh)
        if model not in self.around:
            self.fixture(model, "setUpModel")
            before = self.find(None, "beforeStep"), self.find(model, "beforeStep")
            after = self.find(model, "afterStep"), self.find(None, "afterStep")
            self.around[model] = list(filter(None, before)), list(filter(None, after))
        if not step["name"]:
            return
        opening, closing = self.around[model]
        for fixture in opening:
            self.call(fixture, model, step)
        try:
            step["status"] = False
            method = self.find(model, step["name"])
            if method is None:
                raise NotImplementedError(f"the test code has no method {model}.{step['name']}")
            self.call(method, model, step)
            step["status"] = True
        finally:
            for fixture in closing:
                self.call(fixture, model, step)

    def tear_down(self) -> Message:
        """Runs every teardown, and reports the first that fails."""
        errors = []
        for model in [*self.around, None]:
            try:
                self.fixture(model, "tearDownModel" if model else "tearDownRun")
            except Exception as error:  # noqa: BLE001 - it is the reply
                errors.append(describe(error))
        return errors[0] if errors else {}

    def fixture(self, model: str | None, name: str) -> None:
        if method := self.find(model, name):
            self.call(method, model, {"type": "fixture", "name": name} | ({"modelName": model} if model else {}))

    def find(self, model: str | None, name: str) -> Method | None:
        if (model, name) not in self.methods:
            owner = self.module if model is None else getattr(self.module, model, None)
            method = None
            if callable(getattr(owner, name, None)):
                if model is not None and model not in self.instances:
                    self.instances[model] = getattr(self.module, model)()
                function = getattr(owner if model is None else self.instances[model], name)
                method = function, len(inspect.signature(function).parameters)
            self.methods[model, name] = method
        return self.methods[model, name]

    def call(self, method: Method, model: str | None, step: Message) -> None:
        function, arity = method
        if arity == 0:
            function()
            return
        seen = self.data.setdefault(model or "", {})
        data: Message = dict(seen)
        function(*(data, step)[:arity])
        for name, value in data.items():
            if name not in seen or seen[name] != value:
                seen[name], self.changes[f"{model}.{name}"] = as_text(value), value


def as_text(value: Any) -> str:
    """GraphWalker hands every value to test code as a string."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def load(package: Path) -> ModuleType:
    """Imports `test.py` as part of its package, so that relative and absolute imports both work."""
    if not (package / "test.py").is_file():
        sys.exit(f"there is no {package / 'test.py'}")
    root = package.resolve()
    names = [root.name, "test"]
    while (root.parent / "__init__.py").is_file():
        root = root.parent
        names.insert(0, root.name)
    sys.path[:0] = [str(root.parent)]
    sys.path.append(str(package.resolve()))
    return importlib.import_module(".".join(names))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python -m traipse.altwalker PACKAGE")
    streams = claim_streams()
    converse(Suite(load(Path(sys.argv[1]))).answer, streams)


if __name__ == "__main__":
    main()
