"""The `expect` of an exported step: a tree of `[operator, operands...]` that means what JavaScript means."""

import json
import math
import operator
from collections.abc import Callable
from typing import Any

UNDEFINED: Any = object()


class Thrown(Exception):
    """Where JavaScript would throw."""


def holds(tree: Any, leaf: Callable[[list[Any]], Any]) -> bool:
    """`leaf` gives the values of `got`, `value`, `clock` and `between`."""
    try:
        return truthy(evaluate(tree, leaf))
    except Thrown:
        return False


def evaluate(tree: Any, leaf: Callable[[list[Any]], Any]) -> Any:
    match tree:
        case ["got" | "value" | "clock" | "between", *_]:
            return leaf(tree)
        case ["&&" | "||" | "??" as logic, left, right]:
            first = evaluate(left, leaf)
            is_decided = not nullish(first) if logic == "??" else truthy(first) == (logic == "||")
            return first if is_decided else evaluate(right, leaf)
        case ["?:", condition, yes, no]:
            return evaluate(yes if truthy(evaluate(condition, leaf)) else no, leaf)
        case [name, *operands]:
            return OPERATORS[name](*(evaluate(operand, leaf) for operand in operands))
    return leaf(["value", tree])


def nullish(value: Any) -> bool:
    return value is None or value is UNDEFINED


def truthy(value: Any) -> bool:
    return isinstance(value, list | dict) or (not nullish(value) and bool(value) and not is_nan(value))


def is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def number(value: Any) -> float:
    try:
        return float((text(value).strip() or 0) if isinstance(value, str | list) else 0 if value is None else value)
    except (TypeError, ValueError):
        return math.nan


def text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join("" if nullish(item) else text(item) for item in value)
    if isinstance(value, str | dict) or value is UNDEFINED:
        return value if isinstance(value, str) else "undefined" if value is UNDEFINED else "[object Object]"
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def same(a: Any, b: Any) -> bool:
    """`===`, except that lists and maps are compared by their contents."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def equal(a: Any, b: Any) -> bool:
    if nullish(a) or nullish(b):
        return nullish(a) and nullish(b)
    if isinstance(a, list | dict) and isinstance(b, list | dict):
        return same(a, b)
    a, b = primitive(a), primitive(b)
    return a == b if isinstance(a, str) and isinstance(b, str) else number(a) == number(b)


def primitive(value: Any) -> Any:
    return text(value) if isinstance(value, list | dict) else value


def differs(are_equal: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """In JavaScript, a list or map in a reply is never the very one that the model holds."""
    return lambda a, b: (isinstance(a, list | dict) and isinstance(b, list | dict)) or not are_equal(a, b)


def ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda a, b: compare(a, b) if isinstance(a, str) and isinstance(b, str) else compare(number(a), number(b))


def numeric(function: Callable[..., float]) -> Callable[..., float]:
    def apply(*operands: Any) -> float:
        numbers = [number(operand) for operand in operands]
        try:
            return math.nan if any(map(math.isnan, numbers)) else function(*numbers)
        except (ValueError, OverflowError):
            return math.nan

    return apply


def bitwise(function: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    def word(value: float) -> int:
        return (int(value) + 2**31) % 2**32 - 2**31 if math.isfinite(value) else 0

    return lambda a, b: word(function(word(number(a)), word(number(b))))


def add(a: Any, b: Any) -> Any:
    return text(a) + text(b) if any(isinstance(it, str | list | dict) for it in (a, b)) else number(a) + number(b)


def element(container: Any, key: Any) -> Any:
    if nullish(container):
        raise Thrown
    if isinstance(container, dict):
        return container.get(text(key), UNDEFINED)
    if isinstance(container, str | list) and key == "length":
        return (
            len(container.encode("utf-16-le", "surrogatepass")) // 2 if isinstance(container, str) else len(container)
        )
    is_inside = isinstance(container, str | list) and text(key).isdecimal() and int(text(key)) < len(container)
    return container[int(text(key))] if is_inside else UNDEFINED


def index_of(container: Any, sought: Any) -> int:
    if isinstance(container, str):
        return container.find(text(sought))
    if isinstance(container, list):
        return next((index for index, item in enumerate(container) if same(item, sought)), -1)
    raise Thrown


def has(key: Any, container: Any) -> bool:
    if not isinstance(container, list | dict):
        raise Thrown
    return element(container, key) is not UNDEFINED


def throw() -> None:
    raise Thrown


OPERATORS: dict[str, Callable[..., Any]] = {
    "undefined": lambda: UNDEFINED,
    "number": float,
    "throw": throw,
    "list": lambda *items: list(items),
    "map": lambda *parts: dict(zip(map(text, parts[::2]), parts[1::2], strict=True)),
    ",": lambda *values: values[-1],
    "!": lambda value: not truthy(value),
    ".": element,
    "length": lambda container: element(container, "length"),
    "indexOf": index_of,
    "includes": lambda container, sought: index_of(container, sought) >= 0,
    "in": has,
    "==": equal,
    "===": same,
    "!=": differs(equal),
    "!==": differs(same),
    "<": ordering(operator.lt),
    "<=": ordering(operator.le),
    ">": ordering(operator.gt),
    ">=": ordering(operator.ge),
    "+": add,
    "-": numeric(operator.sub),
    "*": numeric(operator.mul),
    "/": numeric(lambda a, b: a / b if b else a * math.copysign(math.inf, b)),
    "%": numeric(math.fmod),
    "**": numeric(math.pow),
    "&": bitwise(operator.and_),
    "|": bitwise(operator.or_),
    "^": bitwise(operator.xor),
    "<<": bitwise(lambda a, b: a << (b & 31)),
    ">>": bitwise(lambda a, b: a >> (b & 31)),
    ">>>": lambda a, b: bitwise(lambda a, b: (a % 2**32) >> (b & 31))(a, b) % 2**32,
    "abs": numeric(abs),
    "min": numeric(lambda *numbers: min(numbers)),
    "max": numeric(lambda *numbers: max(numbers)),
    "floor": numeric(math.floor),
    "ceil": numeric(math.ceil),
    "round": numeric(lambda value: math.floor(value + 0.5)),
}
