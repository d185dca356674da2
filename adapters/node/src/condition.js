// The `expect` of an exported step: a tree of `[operator, operands...]`.

import { isDeepStrictEqual } from "node:util";

/** @typedef {(leaf: any[]) => unknown} Leaf Gives the values of `got`, `value`, `clock` and `between`. */

/**
 * Lists and maps are compared by their contents.
 * @type {(a: unknown, b: unknown) => boolean}
 */
const same = (a, b) => a === b || (typeof a === "object" && isDeepStrictEqual(a, b));

/** @type {(container: any, sought: any) => number} */
const indexOf = (container, sought) =>
  Array.isArray(container) ? container.findIndex((item) => same(item, sought)) : container.indexOf(sought);

/** @type {(container: any, key: any) => unknown} */
const element = (container, key) => (Object.hasOwn(container, key) ? container[key] : undefined);

/** @type {Record<string, (...operands: any[]) => unknown>} */
const OPERATORS = {
  undefined: () => undefined,
  number: Number,
  throw: () => element(undefined, ""),
  list: (...items) => items,
  map: (...parts) => Object.fromEntries(parts.flatMap((key, at) => (at % 2 ? [] : [[key, parts[at + 1]]]))),
  ",": (...values) => values.at(-1),
  "!": (value) => !value,
  ".": element,
  length: (container) => element(container, "length"),
  indexOf,
  includes: (container, sought) => indexOf(container, sought) >= 0,
  in: (key, container) => key in container && Object.hasOwn(container, key),
  "==": (a, b) => a == b || same(a, b),
  "===": same,
  "!=": (a, b) => a != b,
  "!==": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "<<": (a, b) => a << b,
  ">>": (a, b) => a >> b,
  ">>>": (a, b) => a >>> b,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
  floor: Math.floor,
  ceil: Math.ceil,
  round: Math.round,
};

/**
 * A condition that throws does not hold.
 * @param {unknown} tree
 * @param {Leaf} leaf
 */
export function holds(tree, leaf) {
  try {
    return Boolean(evaluate(tree, leaf));
  } catch {
    return false;
  }
}

/**
 * @param {unknown} tree
 * @param {Leaf} leaf
 * @returns {unknown}
 */
function evaluate(tree, leaf) {
  if (!Array.isArray(tree)) return leaf(["value", tree]);
  const [name, ...operands] = tree;
  const operand = (/** @type {number} */ position) => evaluate(operands[position], leaf);
  if (name === "&&") return operand(0) && operand(1);
  if (name === "||") return operand(0) || operand(1);
  if (name === "??") return operand(0) ?? operand(1);
  if (name === "?:") return operand(0) ? operand(1) : operand(2);
  return Object.hasOwn(OPERATORS, name) ? OPERATORS[name](...operands.map((_, at) => operand(at))) : leaf(tree);
}

/**
 * The clocks and ranges in a tree.
 * @param {unknown} tree
 * @returns {any[][]}
 */
export function uncertain(tree) {
  if (!Array.isArray(tree) || tree[0] === "value") return [];
  return tree[0] === "clock" || tree[0] === "between" ? [tree] : tree.slice(1).flatMap(uncertain);
}
