// The requirements matrix: which tests exercise which requirement, and how it stands.

import { BY_URGENCY, data, entering, failsAt, hasCoverage, worst } from "./data.js";
import { h } from "./dom.js";
import { card, paged, statusBadge, table, transitionLink } from "./parts.js";
import { number } from "./words.js";

const TESTS_AT_A_TIME = 20;
const MOST_PLACES = 6;

/** @typedef {{name: string, transitions: number[], states: number[], uses: Map<number, {step: number, fails: boolean}>}} Requirement */

/** @type {Map<string, Requirement>} */
const named = new Map();
for (const kind of /** @type {const} */ (["transitions", "states"])) {
  data[kind].forEach(({ requirements = [] }, index) => {
    for (const name of requirements) {
      if (!named.has(name)) named.set(name, { name, transitions: [], states: [], uses: new Map() });
      named.get(name)?.[kind].push(index);
    }
  });
}

/** Notes where each test first exercises each requirement, or else where it fails at it. Gives the visited states. */
function trace() {
  const of = (/** @type {(State | Transition)[]} */ parts) =>
    parts.flatMap((it) => it.requirements ?? []).flatMap((it) => named.get(it) ?? []);
  const statesOf = (/** @type {Move} */ move) => [...(move.passes ?? []), ...move.reaches];
  const byMove = data.moves.map((move) =>
    of([...move.transitions.map((it) => data.transitions[it]), ...statesOf(move).map((it) => data.states[it])]),
  );
  const isPassed = data.moves.map(() => false);
  data.tests.forEach((test, index) => {
    for (const { uses } of of(data.start.map((it) => data.states[it]))) uses.set(index, { step: 0, fails: false });
    test.steps.forEach((move, position) => {
      const fails = failsAt(test, position + 1);
      isPassed[move] ||= !fails && (test.outcome !== undefined || !data.runs.length);
      for (const { uses } of byMove[move])
        if (fails || !uses.has(index)) uses.set(index, { step: position + 1, fails });
    });
  });
  return new Set([
    ...(data.tests.length ? data.start : []),
    ...data.moves.filter((_, it) => isPassed[it]).flatMap(statesOf),
  ]);
}

/**
 * A requirement is covered only if every place that names it is.
 * @param {Requirement} requirement
 * @param {Set<number>} visited
 */
function standing({ transitions, states }, visited) {
  const isVisited = (/** @type {number} */ it) =>
    visited.has(it) || entering[it].some((it) => data.transitions[it].status === "covered");
  /** @type {Status[]} */
  const statuses = [
    ...transitions.map((it) => worst([it])),
    ...states.map((it) => (isVisited(it) ? "covered" : "untested")),
  ];
  const covered = statuses.filter((status) => status === "covered").length;
  const status = BY_URGENCY.find((status) => statuses.includes(status)) ?? "untested";
  const isPartial = covered > 0 && covered < statuses.length && status !== "failed";
  return isPartial
    ? { status: /** @type {Status} */ ("unknown"), text: `${covered} of ${statuses.length} covered` }
    : { status, text: undefined };
}

/** @param {Requirement} requirement */
function places({ transitions, states }) {
  const all = [
    ...transitions.map(transitionLink),
    ...states.map((it) => h("span", { class: "name" }, data.states[it].name)),
  ];
  return [
    all.slice(0, MOST_PLACES).map((place, at) => [at > 0 && ", ", place]),
    all.length > MOST_PLACES && ` and ${number(all.length - MOST_PLACES)} more`,
  ];
}

/**
 * @param {number} index
 * @returns {[Child, (requirement: Requirement) => Child, string]}
 */
function testColumn(index) {
  const { name, outcome } = data.tests[index];
  const cell = (/** @type {Requirement} */ { uses }) => {
    const use = uses.get(index);
    const title = use && `${use.fails ? "fails" : "exercised"} at step ${number(use.step)} of ${name}`;
    const [tone, mark] = use?.fails ? ["bad", "✕"] : outcome ? ["good", "✓"] : ["good", "●"];
    return (
      use &&
      h(
        "a",
        { href: `#tests/${data.failures.length + index}/${use.step}`, class: tone, title, "aria-label": title },
        mark,
      )
    );
  };
  return [h("span", { title: name }, name), cell, "cell"];
}

/** @type {View} */
export const requirements = {
  name: "requirements",
  title: "Requirements",
  count: named.size,
  isShown: hasCoverage && named.size > 0,
  show() {
    const visited = trace();
    const rows = [...named.values()].map((it) => ({ ...it, ...standing(it, visited) }));
    rows.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const matrix = (/** @type {number[]} */ tests) =>
      table(
        rows,
        [
          ["Requirement", (it) => it.name, "name"],
          ["Status", (it) => statusBadge(it.status, it.text), "narrow"],
          ["Named by", places],
          ["Tests", (it) => number(it.uses.size), "figure"],
          ...tests.map(testColumn),
        ],
        { size: 40, text: (it) => `${it.name} ${it.status}` },
      );
    return card(
      "Requirements by test",
      data.tests.length > TESTS_AT_A_TIME &&
        h("p", { class: "hint" }, `The columns show ${TESTS_AT_A_TIME} tests at a time.`),
      paged([...data.tests.keys()], matrix, { size: TESTS_AT_A_TIME }),
    );
  },
};
