// The report's data, and what follows from it.

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Record<Status, {mark: string, word: string}>} The most pressing first. */
export const STATUSES = {
  failed: { mark: "✕", word: "failed" },
  survived: { mark: "▲", word: "with survivors" },
  unknown: { mark: "?", word: "unknown" },
  infeasible: { mark: "⊘", word: "infeasible" },
  untested: { mark: "○", word: "not tested" },
  covered: { mark: "✓", word: "covered" },
};
export const BY_URGENCY = /** @type {Status[]} */ (Object.keys(STATUSES));

/** Whether anything says which transitions were taken. */
export const hasCoverage =
  data.suites.length + data.runs.length + data.tests.length > 0 || data.logs.some((log) => log.model);

/** The failures' reproductions, and then the tests: all that can be stepped through. */
export const walks = data.failures
  .map(({ steps, length, reason }, failure) => {
    const name = `reproduction of failure ${failure + 1}`;
    return /** @type {Test} */ ({ name, steps, length, reason, failure, outcome: "failed" });
  })
  .concat(data.tests);

/** By state: the transitions that leave it, and those that enter it from elsewhere. */
export const leaving = data.states.map(() => /** @type {number[]} */ ([]));
export const entering = data.states.map(() => /** @type {number[]} */ ([]));
data.transitions.forEach(({ from, to }, index) => {
  if (from !== undefined) leaving[from].push(index);
  if (from !== to) entering[to].push(index);
});

/** @param {number | undefined} state */
export function stateName(state) {
  return state === undefined ? "(start)" : data.states[state].name;
}

/**
 * The status of the most pressing of some transitions.
 * @param {number[]} transitions
 */
export function worst(transitions) {
  return BY_URGENCY.find((status) => transitions.some((it) => data.transitions[it].status === status)) ?? "untested";
}

/**
 * Orders transitions, the most pressing first.
 * @param {number[]} transitions
 */
export function byUrgency(transitions) {
  const rank = (/** @type {number} */ index) => BY_URGENCY.indexOf(data.transitions[index].status);
  return [...transitions].sort((a, b) => rank(a) - rank(b));
}

/**
 * Whether a step is the one at which its test failed.
 * @param {Test} test
 * @param {number} step From 1.
 */
export function failsAt(test, step) {
  return step === test.length && test.failure !== undefined && data.failures[test.failure].transition !== undefined;
}
