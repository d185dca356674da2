// Every transition, and one of them in full.

import { byUrgency, data, hasCoverage, stateName, walks } from "./data.js";
import { diagram } from "./diagram.js";
import { h } from "./dom.js";
import { card, prose, statusBadge, table, terms, transitionLink } from "./parts.js";
import { number, plural } from "./words.js";

const MOST_USES = 12;

/**
 * Links to the first step of each test that takes a transition.
 * @param {number} index
 */
function uses(index) {
  const takes = data.moves.map((move) => move.transitions.includes(index));
  const found = walks
    .map((test, at) => [at, test.steps.findIndex((move) => takes[move]) + 1])
    .filter(([, step]) => step > 0);
  const link = (/** @type {number[]} */ [at, step]) =>
    h("div", {}, h("a", { href: `#tests/${at}/${step}` }, `${walks[at].name}, step ${number(step)}`));
  return (
    found.length > 0 && [
      found.slice(0, MOST_USES).map(link),
      found.length > MOST_USES && `and ${plural(found.length - MOST_USES, "more test")}`,
    ]
  );
}

/** @param {number} index */
function transitionInFull(index) {
  const { id, from, to, label, status, reason, count, requirements } = data.transitions[index];
  const picture = diagram();
  picture.point({ states: [], transitions: [index] });
  const failure = data.failures.findIndex(({ transition }) => transition === index);
  /** @type {[string, Child][]} */
  const rows = [
    ["From", stateName(from)],
    ["To", stateName(to)],
    ["Label", label],
    ["Requirements", requirements?.join(", ")],
    ["Why", reason && (failure < 0 ? prose(reason) : h("a", { href: `#failures/${failure}` }, prose(reason)))],
    ["Taken", count > 0 && plural(count, "time")],
    ["In", uses(index)],
  ];
  const title = [h("span", { class: "name title" }, id), (hasCoverage || reason) && statusBadge(status)];
  return h("div", { class: "columns" }, picture.element, card(title, terms(rows)));
}

/** @type {View} */
export const transitions = {
  name: "transitions",
  title: "Transitions",
  count: data.transitions.length,
  isShown: data.transitions.length > 0,
  show(chosen) {
    const of = (/** @type {number} */ index) => data.transitions[index];
    const text = (/** @type {number} */ it) =>
      [of(it).id, of(it).status, of(it).label, stateName(of(it).from), stateName(of(it).to)].join(" ");
    const list = table(
      byUrgency([...data.transitions.keys()]),
      [
        ["", (it) => (hasCoverage || of(it).reason) && statusBadge(of(it).status), "narrow"],
        ["Transition", transitionLink],
        ["From", (it) => stateName(of(it).from), "name"],
        ["Label", (it) => of(it).label, "name"],
        ["To", (it) => stateName(of(it).to), "name"],
        [hasCoverage && "Taken", (it) => hasCoverage && number(of(it).count), "figure"],
      ],
      { text },
    );
    return [of(chosen) && transitionInFull(chosen), card("All transitions", list)];
  },
};
