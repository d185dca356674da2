// Each failure: its reproduction, and what was expected beside what was observed.

import { data, walks } from "./data.js";
import { h } from "./dom.js";
import { badge, card, paged, prose, table, transitionLink } from "./parts.js";
import { stepTable } from "./steps.js";
import { number, plural, span, time } from "./words.js";

/** How many of the last steps of a reproduction are shown here. */
const LAST_STEPS = 25;

/**
 * JSON in which equal values are spelled alike.
 * @param {unknown} value
 */
function spelled(value) {
  const sorted = (/** @type {string} */ _, /** @type {unknown} */ it) =>
    it && typeof it === "object" && !Array.isArray(it)
      ? Object.fromEntries(Object.entries(it).sort(([a], [b]) => (a < b ? -1 : 1)))
      : it;
  return JSON.stringify(value, sorted);
}

/**
 * The parts of the failing step. Only a part of the kind that the run found wrong is marked so.
 * @param {Failure} failure
 */
function comparison({ kind, expected = {}, observed }) {
  const outputs = (/** @type {string[] | undefined} */ all) => all && (all.join(" and ") || "silence");
  const returned = new Map(
    observed.returns && typeof observed.returns === "object" ? Object.entries(observed.returns) : [],
  );
  const fields = Object.entries(expected.returns ?? {}).map(([part, value]) => {
    const [wanted, got] = [spelled(value), spelled(returned.get(part))];
    return { part, wanted, got, isWrong: kind === "returns" && wanted !== got && !wanted.includes('"$ref"') };
  });
  const hasMore = expected.expect || returned.size === 0 || returned.size > fields.length;
  return [
    {
      part: "output",
      wanted: outputs(expected.outputs) ?? [expected.output ?? []].flat().join(" or "),
      got: outputs(observed.outputs) ?? observed.output,
      isWrong: kind.startsWith("output"),
    },
    ...fields,
    {
      part: "reply",
      wanted: expected.expect,
      got: hasMore && spelled(observed.returns),
      isWrong: ["expect", "capture"].includes(kind),
    },
    {
      part: "time",
      wanted: expected.takes && span(expected.takes),
      got: observed.took !== undefined && time(observed.took),
      isWrong: kind === "takes",
    },
    { part: "error", wanted: observed.error && "none", got: observed.error, isWrong: true },
  ].filter(({ wanted, got }) => wanted || got);
}

/** @param {number} index */
function failureCard(index) {
  const failure = data.failures[index];
  const {
    reason,
    transition,
    length,
    observed,
    replay,
    reproduced: [failed, runs],
  } = failure;
  const first = Math.max(1, failure.steps.length - LAST_STEPS + 1);
  const got = (/** @type {ReturnType<typeof comparison>[0]} */ { got, isWrong }) =>
    isWrong ? h("mark", {}, h("span", { role: "img", "aria-label": "wrong" }, "✕ "), got || "nothing") : got || "–";
  const steadiness =
    runs > 0 &&
    badge(
      failed < runs ? "warn" : "quiet",
      `${failed < runs ? "flaky" : "steady"}: failed ${failed} of ${runs} reruns`,
    );
  const reproduction = h(
    "div",
    {},
    h(
      "h3",
      {},
      `Reproduction, ${plural(length, "step")}`,
      h("a", { href: `#tests/${index}/${length}` }, "Step through it"),
    ),
    length > 0 && h("div", { class: "scroll" }, stepTable(walks[index], first, length)),
  );
  const lastStep = h(
    "div",
    {},
    h("h3", {}, "The failing step"),
    table(comparison(failure), [
      ["", (it) => it.part, "term"],
      ["Expected", (it) => it.wanted || "anything", "name"],
      ["Observed", got, "name"],
    ]),
  );
  return card(
    [badge("bad", `failure ${index + 1}`), transition !== undefined && transitionLink(transition), steadiness],
    h("p", { class: "reason" }, prose(reason)),
    h("div", { class: "columns" }, reproduction, lastStep),
    observed.note && [h("h3", {}, "The adapter's note"), h("pre", { tabindex: 0 }, observed.note)],
    replay && [h("h3", {}, "Run it again"), h("pre", { class: "command" }, replay)],
    h("p", { class: "hint" }, `Found at step ${number(failure.step)} of ${failure.test}.`),
  );
}

/** @type {View} */
export const failures = {
  name: "failures",
  title: "Failures",
  count: data.failures.length,
  isShown: data.failures.length > 0,
  show(first = 0) {
    const order = [...data.failures.keys()].sort((a, b) => Number(b === first) - Number(a === first));
    const show = (/** @type {number[]} */ page) => h("div", { class: "stack" }, page.map(failureCard));
    return paged(order, show, { size: 10, text: (index) => data.failures[index].reason });
  },
};
