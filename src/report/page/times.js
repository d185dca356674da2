// Response times against their bounds.

import { data } from "./data.js";
import { h } from "./dom.js";
import { badge, card, gauge, table } from "./parts.js";
import { number, percent, span, time } from "./words.js";

/**
 * How much of its window the worst response used. Above 1, it was outside.
 * @param {Times} times
 */
function strain({ worst, window: [low, high] }) {
  return worst < low ? 1 + (low - worst) / low : worst / high || 0;
}

/** A row for each transition. The medians of shards cannot be merged, so all are kept. */
function merged() {
  /** @type {Map<string, Times & {medians: number[]}>} */
  const rows = new Map();
  for (const times of data.times) {
    const old = rows.get(times.transition) ?? { ...times, count: 0, medians: [] };
    rows.set(times.transition, {
      ...(strain(times) > strain(old) ? times : old),
      count: old.count + times.count,
      least: Math.min(old.least, times.least),
      most: Math.max(old.most, times.most),
      medians: [...old.medians, times.median],
    });
  }
  return [...rows.values()].sort((a, b) => strain(b) - strain(a));
}

/** @param {Times} times */
function timeVerdict(times) {
  if (strain(times) <= 1) return badge("good", `${percent(strain(times))} of the bound`);
  const isBlamed = (/** @type {Failure} */ { kind, transition = -1 }) =>
    kind === "takes" && data.transitions[transition]?.id === times.transition;
  const word = times.worst < times.window[0] ? "too fast" : "too slow";
  return data.failures.some(isBlamed) ? badge("bad", word) : badge("warn", `${word}, but no failure`);
}

/** @type {View} */
export const times = {
  name: "times",
  title: "Response times",
  isShown: data.times.length > 0,
  show() {
    const list = table(
      merged(),
      [
        ["Transition", (it) => it.transition, "name"],
        ["Replies", (it) => number(it.count), "figure"],
        ["Median", (it) => span([Math.min(...it.medians), Math.max(...it.medians)]), "figure"],
        ["Worst", (it) => time(it.worst), "figure"],
        ["Its window", (it) => span(it.window), "figure"],
        ["", (it) => gauge(it.window, it), "wide"],
        ["", timeVerdict, "narrow"],
      ],
      { text: (it) => it.transition },
    );
    const key =
      "The box is the window, the line runs from the fastest reply to the slowest, the tick is the median and the dot is the worst.";
    return card("Response times against their bounds", list, h("p", { class: "hint" }, key));
  },
};
