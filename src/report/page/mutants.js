// What `mutate` found: the score for each kind of fault, and the mutants that were not killed.

import { data } from "./data.js";
import { h } from "./dom.js";
import { badge, bar, card, prose, table } from "./parts.js";
import { number, percent, plural } from "./words.js";

/**
 * @param {string} title
 * @param {Mutant[]} list
 */
function mutantsCard(title, list) {
  const rows = table(
    list,
    [
      ["Transition", (it) => it.transition, "name"],
      ["From", (it) => it.from, "name"],
      ["Fault", (it) => it.fault],
      ["Change", (it) => [prose(it.change), h("p", { class: "hint" }, prose(it.reason))]],
    ],
    { size: 15, text: (it) => Object.values(it).join(" ") },
  );
  return list.length > 0 && card(title, rows);
}

/** @param {Score} score */
function scoreInFull(score) {
  const tallies = table(
    [...Object.entries(score.faults).map(([fault, tally]) => ({ fault, ...tally })), { ...score, fault: "all" }],
    [
      ["Fault", (it) => it.fault],
      ["Mutants", (it) => number(it.mutants), "figure"],
      ["Killed", (it) => number(it.killed), "figure"],
      ["Survived", (it) => number(it.survived), "figure"],
      ["Equivalent", (it) => number(it.equivalent), "figure"],
      [
        "",
        (it) =>
          bar([
            ["covered", it.killed],
            ["survived", it.survived],
            ["infeasible", it.equivalent],
          ]),
        "wide",
      ],
      ["Score", (it) => h("b", {}, percent(it.score)), "figure"],
    ],
  );
  const sample =
    score.possible > score.mutants &&
    h("p", { class: "hint" }, `Drawn at random from ${plural(score.possible, "mutant")}.`);
  return [
    score.false_alarms?.map((name) =>
      h("p", { class: "note" }, badge("warn", "false alarm"), `The model's own traffic violates ${name}.`),
    ),
    card("Mutants by fault", tallies, sample),
    mutantsCard("Survivors", score.survivors),
    mutantsCard("Proved equivalent, and set aside", score.set_aside),
  ];
}

/** @type {View} */
export const mutants = {
  name: "mutants",
  title: "Mutants",
  isShown: data.scores.length > 0,
  show: () => data.scores.map(scoreInFull),
};
