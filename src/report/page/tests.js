// Stepping through a test on the diagram.

import { data, failsAt, walks } from "./data.js";
import { diagram } from "./diagram.js";
import { fill, h, reveal } from "./dom.js";
import { badge, button, card, prose, table, terms, transitionLink } from "./parts.js";
import { after, stepTable } from "./steps.js";
import { number, plural, span } from "./words.js";

/** How many steps the table holds at a time, and how many Page Up and Page Down skip. */
const STEPS_AT_A_TIME = 100;
const LOOK_AHEAD = 10;
const MOST_VARIABLES = 24;
/** @type {Record<string, Tone>} */
const OUTCOME_TONES = { passed: "good", failed: "bad", inconclusive: "warn", stopped: "warn", planned: "quiet" };

/** @param {Test} test */
function outcomeBadge({ outcome }) {
  return badge(OUTCOME_TONES[outcome ?? "planned"], outcome ?? "planned");
}

/**
 * @param {Test} test
 * @param {number} step
 */
function facts(test, step) {
  const [move, known] = [data.moves[test.steps[step - 1]], after(test, step)];
  /** @type {[string, Child][]} */
  const rows = [
    [
      "Transition",
      move ? move.transitions.map((it, at) => [at > 0 && ", ", transitionLink(it)]) : "none yet: this is the start",
    ],
    ["Do", move?.action],
    ["Expect", move?.expectation],
    ["Failure", failsAt(test, step) && h("a", { href: `#failures/${test.failure}`, class: "bad" }, prose(test.reason))],
    ["Model time", known && known.elapsed[1] > 0 && span(known.elapsed)],
  ];
  const list = terms(rows);
  if (!known) return [list, h("p", { class: "hint" }, "The data from here on was left out, to keep this file small.")];
  const isFew = data.variables.length <= MOST_VARIABLES;
  const chips = data.variables.map(({ name }, index) => {
    const old = known.replaced.get(index);
    const change = old !== undefined && [h("s", {}, old), " → "];
    return h(
      "li",
      { class: old !== undefined && "changed" },
      h("span", {}, name),
      " ",
      change,
      h("b", {}, known.values[index]),
    );
  });
  const variables = (/** @type {Child} */ chips) => h("ul", { class: "variables", "aria-label": "Variables" }, chips);
  if (isFew) return [list, variables(chips)];
  const all = h("details", {}, h("summary", {}, `All ${plural(chips.length, "variable")}`), variables(chips));
  return [
    list,
    variables(chips.filter((_, index) => known.replaced.has(index)).map((chip) => chip.cloneNode(true))),
    all,
  ];
}

/**
 * @param {number} index
 * @param {number} start
 * @param {Child} others The list of tests.
 */
function stepper(index, start, others) {
  const [test, picture] = [walks[index], diagram()];
  const last = test.steps.length;
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Step" });
  const field = h("input", { type: "number", min: 0, max: last, "aria-label": "Go to step" });
  const [detail, list] = [
    h("div", { class: "facts", "aria-live": "polite" }),
    h("div", { class: "scroll tall", tabindex: 0 }),
  ];
  let [step, first, timer] = [0, 0, 0];
  const go = (/** @type {number} */ to) => {
    step = Math.max(0, Math.min(last, Math.floor(to) || 0));
    slider.value = field.value = String(step);
    const page = Math.max(0, step - 1 - ((step - 1) % STEPS_AT_A_TIME)) + 1;
    if (page !== first) fill(list, stepTable(test, (first = page), page + STEPS_AT_A_TIME + LOOK_AHEAD - 1));
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const row = list.querySelector(`[data-step="${step}"]`);
    row?.setAttribute("aria-current", "step");
    fill(detail, facts(test, step));
    queueMicrotask(() => reveal(list, row));
    const move = data.moves[test.steps[step - 1]];
    picture.point({ states: move?.reaches ?? data.start, transitions: move?.transitions ?? [] });
    // Browsers limit how often the address may change.
    clearTimeout(timer);
    timer = setTimeout(() => list.isConnected && history.replaceState(null, "", `#tests/${index}/${step}`), 300);
  };
  slider.oninput = () => go(slider.valueAsNumber);
  field.onchange = () => go(field.valueAsNumber);
  list.onclick = ({ target }) => {
    const row = target instanceof Element && target.closest("[data-step]");
    if (row) go(Number(row.getAttribute("data-step")));
  };
  document.onkeydown = (event) => {
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -STEPS_AT_A_TIME,
      PageDown: STEPS_AT_A_TIME,
      Home: -last,
      End: last,
    };
    const isTaken = event.target instanceof Element && event.target.matches("input, .picture");
    const by = moves[event.key];
    if (!list.isConnected || isTaken || by === undefined || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    go(step + by);
  };
  go(start);
  const buttons = [button("‹", "Previous step", () => go(step - 1)), button("›", "Next step", () => go(step + 1))];
  const panel = card(
    [h("span", { class: "title" }, test.name), outcomeBadge(test)],
    test.reason && !failsAt(test, test.length) && h("p", {}, prose(test.reason)),
    h("div", { class: "tools" }, buttons, slider, field, `of ${number(last)}`),
    list,
    detail,
    last < test.length && h("p", { class: "hint" }, `The last ${plural(test.length - last, "step")} were left out.`),
    h(
      "p",
      { class: "hint" },
      h("kbd", {}, "←"),
      h("kbd", {}, "→"),
      " step, ",
      h("kbd", {}, "Home"),
      h("kbd", {}, "End"),
      " go to either end",
    ),
  );
  return h("div", { class: "columns" }, picture.element, h("div", { class: "stack" }, panel, others));
}

/** @type {View} */
export const tests = {
  name: "tests",
  title: "Tests",
  count: data.tests.length,
  isShown: walks.length > 0,
  show(chosen = 0, step = 0) {
    const index = chosen < walks.length ? chosen : 0;
    const isFine = (/** @type {number} */ it) => Number(walks[it].outcome === "passed");
    const link = (/** @type {number} */ it) =>
      h("a", { href: `#tests/${it}`, "aria-current": it === index }, walks[it].name);
    const list = table(
      [...walks.keys()].sort((a, b) => isFine(a) - isFine(b)),
      [
        ["Outcome", (it) => outcomeBadge(walks[it]), "narrow"],
        ["Test", (it) => [link(it), h("p", { class: "hint" }, prose(walks[it].reason))]],
        ["Steps", (it) => number(walks[it].length), "figure"],
      ],
      { size: 8, text: (it) => `${walks[it].name} ${walks[it].outcome} ${walks[it].reason ?? ""}` },
    );
    return stepper(index, step, walks.length > 1 && card("Pick a test", list));
  },
};
