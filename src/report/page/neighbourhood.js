// One state with the transitions into and out of it, and a map of all states. These stay legible at any size.

import { STATUSES, byUrgency, data, entering, hasCoverage, leaving, stateName, worst } from "./data.js";
import { fill, h } from "./dom.js";
import { statusMark } from "./parts.js";
import { number, plural } from "./words.js";

const FIRST_ROWS = 6;
const MORE_ROWS = 50;
const FEWEST_CELLS = 20;
const MOST_CELLS = 900;

/**
 * @param {number[]} transitions
 * @param {number[]} current
 * @param {(index: number) => Child} row
 */
function rows(transitions, current, row) {
  const isCurrent = (/** @type {number} */ it) => current.includes(it);
  const ordered = [...transitions.filter(isCurrent), ...byUrgency(transitions.filter((it) => !isCurrent(it)))];
  const list = h("ul");
  const show = (/** @type {number} */ count) => {
    const more = h(
      "button",
      { class: "plain", onclick: () => show(count + MORE_ROWS) },
      `${number(ordered.length - count)} more`,
    );
    fill(list, ordered.slice(0, count).map(row), count < ordered.length && h("li", { class: "more" }, more));
    if (count > FIRST_ROWS) list.children[count - MORE_ROWS].querySelector("a")?.focus();
  };
  show(FIRST_ROWS);
  return list;
}

/**
 * The states in the model's order. Where they are many, a cell stands for several.
 * @param {(state: number) => void} visit
 */
function stateMap(visit) {
  const each = Math.ceil(data.states.length / MOST_CELLS);
  const cells = Array.from({ length: Math.ceil(data.states.length / each) }, (_, cell) => {
    const transitions = leaving.slice(cell * each, (cell + 1) * each).flat();
    const status = worst(transitions.length ? transitions : entering[cell * each]);
    const state = data.transitions[byUrgency(transitions)[0]]?.from ?? cell * each;
    const title = `${stateName(state)}: ${STATUSES[status].word}`;
    const mark = status === "covered" ? "" : STATUSES[status].mark;
    return h("button", { class: status, title, "aria-label": title, tabindex: -1, onclick: () => visit(state) }, mark);
  });
  const caption = `Each square is ${each > 1 ? plural(each, "state") : "a state"}, marked by the worst transition that leaves it.`;
  return { cells, each, element: h("div", {}, h("div", { class: "map" }, cells), h("p", { class: "hint" }, caption)) };
}

/** @param {boolean} hasMap */
export function neighbourhood(hasMap) {
  const around = h("div", { class: "around" });
  const visit = (/** @type {number} */ state) => {
    show(state, []);
    /** @type {HTMLElement | null} */ (around.querySelector(".centre"))?.focus({ preventScroll: true });
  };
  const map = hasMap && hasCoverage && data.states.length >= FEWEST_CELLS ? stateMap(visit) : undefined;
  /**
   * @param {number} state
   * @param {number[]} current
   */
  function show(state, current) {
    /** @param {"from" | "to"} end */
    const row = (end) => (/** @type {number} */ index) => {
      const { [end]: other, label, id, status } = data.transitions[index];
      const name = stateName(other);
      const far = other === undefined ? h("span", {}, name) : h("button", { onclick: () => visit(other) }, name);
      const arrow = h(
        "a",
        { href: `#transitions/${index}`, title: id },
        hasCoverage && statusMark(status),
        label || id,
      );
      const kind = `${hasCoverage ? status : ""} ${current.includes(index) ? "here" : ""}`;
      return h("li", { class: kind }, end === "from" ? [far, h("i"), arrow, h("i")] : [h("i"), arrow, h("i"), far]);
    };
    const { name, graph, parent } = data.states[state];
    const outer =
      parent !== undefined && h("button", { class: "plain", onclick: () => visit(parent) }, `in ${stateName(parent)}`);
    // A jump, or a transition of an outer state, also leads here.
    const entries = [...new Set([...entering[state], ...current.filter((it) => !leaving[state].includes(it))])];
    fill(
      around,
      h("div", { class: "in" }, rows(entries, current, row("from"))),
      h("div", { class: "centre", tabindex: -1 }, h("strong", {}, name), graph && h("small", {}, graph), outer),
      h("div", { class: "out" }, rows(leaving[state], current, row("to"))),
    );
    map?.cells.forEach((cell, index) => cell.classList.toggle("here", index === Math.floor(state / map.each)));
  }
  const search = h("input", { type: "search", placeholder: "Find a state", "aria-label": "Find a state" });
  search.oninput = () => {
    const [wanted, names] = [search.value.toLowerCase(), data.states.map(({ name }) => name.toLowerCase())];
    const found = names.includes(wanted) ? names.indexOf(wanted) : names.findIndex((name) => name.includes(wanted));
    if (found >= 0) show(found, []);
  };
  /** @param {{states: number[], transitions: number[]}} here */
  const point = ({ states, transitions }) => {
    // Before a start edge there is no state yet, so show where that edge leads.
    const edge = data.transitions[transitions[0]] ?? data.transitions.find((it) => it.from === undefined);
    const innermost = states.findLast((state) => !states.some((other) => data.states[other].parent === state));
    show(innermost ?? edge?.from ?? edge?.to ?? 0, transitions);
  };
  return { element: h("div", { class: map ? "mapped" : undefined }, map?.element, around), tools: [search], point };
}
