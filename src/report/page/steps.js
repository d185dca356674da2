// The steps of a test as a table, and what holds after one of them.

import { data, failsAt } from "./data.js";
import { h } from "./dom.js";
import { badge } from "./parts.js";
import { number } from "./words.js";

/**
 * The steps from `first` to `last`, counted from 1. Each has its number in `data-step`.
 * @param {Test} test
 * @param {number} first
 * @param {number} last
 */
export function stepTable(test, first, last) {
  const moves = test.steps.slice(first - 1, last).map((move) => data.moves[move]);
  const expects = moves.some((move) => move.expectation);
  const rows = moves.map(({ action, expectation, to, transitions }, offset) => {
    const [step, isFailing] = [first + offset, failsAt(test, first + offset)];
    return h(
      "tr",
      { "data-step": step, class: isFailing && "failing" },
      h("td", { class: "figure" }, number(step)),
      h(
        "td",
        { class: "name" },
        action || data.transitions[transitions[0]].id,
        isFailing && [" ", badge("bad", "failed")],
      ),
      expects && h("td", { class: "name" }, expectation),
      h("td", { class: "name" }, to),
    );
  });
  const headings = ["Do", expects && "Expect", "Reach"].map((it) => it && h("th", { scope: "col" }, it));
  const head = h("tr", {}, h("th", { scope: "col", class: "figure narrow" }, "#"), headings);
  return h("table", { class: "steps" }, h("thead", {}, head), h("tbody", {}, rows));
}

/**
 * The variables and the time after so many steps, unless the report left out that part of the data.
 * @param {Test} test
 * @param {number} count
 */
export function after(test, count) {
  const values = data.variables.map(({ initial }) => initial);
  /** @type {[number, number]} */
  const elapsed = [0, 0];
  /** @type {Map<number, string>} */
  const replaced = new Map();
  for (let step = 0; step < count; step++) {
    const { changes, time } = data.moves[test.steps[step]];
    if (!changes) return undefined;
    if (time) [elapsed[0], elapsed[1]] = [elapsed[0] + time[0], elapsed[1] + time[1]];
    for (const [variable, value] of changes) {
      if (step === count - 1) replaced.set(variable, values[variable]);
      values[variable] = value;
    }
  }
  return { values, replaced, elapsed };
}
