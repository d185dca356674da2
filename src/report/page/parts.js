// The pieces that the views are made of.

import { STATUSES, data } from "./data.js";
import { fill, h } from "./dom.js";
import { number, span, time } from "./words.js";

/** A scale of times runs on by this factor past the greatest. */
export const HEADROOM = 1.08;
const TONE_MARKS = { good: "✓", bad: "✕", warn: "?", quiet: "○" };

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, h("span", { "aria-hidden": true }, TONE_MARKS[tone]), text);
}

/** @param {Status} status */
export function statusBadge(status, text = STATUSES[status].word) {
  return h("span", { class: `badge ${status}` }, h("span", { "aria-hidden": true }, STATUSES[status].mark), text);
}

/** @param {Status} status */
export function statusMark(status) {
  const { mark, word } = STATUSES[status];
  return h("span", { class: `mark ${status}`, role: "img", "aria-label": word, title: word }, mark);
}

/**
 * A message, with what it quotes in backticks set as code.
 * @param {string | undefined} text
 */
export function prose(text = "") {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * Terms with their values. Those without one are left out.
 * @param {[string, Child][]} rows
 */
export function terms(rows) {
  return h(
    "dl",
    {},
    rows.map(([term, value]) => value && [h("dt", {}, term), h("dd", { class: "name" }, value)]),
  );
}

/** @param {number} index */
export function transitionLink(index) {
  return h("a", { href: `#transitions/${index}`, class: "name" }, data.transitions[index].id);
}

/**
 * @param {Child} title
 * @param {Child[]} children
 */
export function card(title, ...children) {
  return h("section", { class: "card" }, title && h("h2", {}, title), children);
}

/**
 * A headline figure.
 * @param {string} title
 * @param {string} figure
 * @param {Child} detail
 * @param {string} [view] The tab that explains it.
 */
export function tile(title, figure, detail, view) {
  const parts = [h("span", {}, title), h("strong", {}, figure), h("small", {}, detail)];
  return view ? h("a", { class: "tile", href: `#${view}` }, parts) : h("div", { class: "tile" }, parts);
}

/**
 * A bar of parts. The figures must stand beside it.
 * @param {[Status, number][]} parts
 */
export function bar(parts) {
  const shown = parts.filter(([, size]) => size > 0);
  const pieces = shown.map(([status, size]) => h("span", { class: status, style: `flex-grow: ${size}` }));
  return h("div", { class: "bar", "aria-hidden": true }, pieces);
}

/**
 * Times against their window: a line from the least to the most, ticks at the medians, and a mark at the worst.
 * @param {[number, number]} window
 * @param {{worst: number, least?: number, most?: number, medians?: number[]}} times
 */
export function gauge([low, high], { worst, least = worst, most = worst, medians = [] }) {
  const end = HEADROOM * Math.max(most, low, high === Infinity ? 0 : high) || 1;
  const at = (/** @type {number} */ from, to = from) =>
    `left: ${(100 * from) / end}%; width: ${(100 * (Math.min(to, end) - from)) / end}%`;
  const isOutside = worst < low || worst > high;
  return h(
    "div",
    { class: "gauge", role: "img", "aria-label": `${time(worst)}, against ${span([low, high])}` },
    h("span", { class: "window", style: at(low, high) }),
    h("span", { class: "range", style: at(least, most) }),
    medians.map((median) => h("span", { class: "median", style: at(median) })),
    h("span", { class: `worst ${isOutside ? "bad" : "good"}`, style: at(worst) }, isOutside ? "✕" : "●"),
  );
}

/**
 * A list that shows a page at a time, and that can be searched once it is long.
 * @template T
 * @param {T[]} items
 * @param {(page: T[]) => Child} show
 * @param {{size?: number, text?: (item: T) => string}} options
 */
export function paged(items, show, { size = 25, text } = {}) {
  if (items.length <= size) return show(items);
  let [found, first] = [items, 0];
  const [body, place] = [h("div"), h("span", { role: "status" })];
  const turn = (/** @type {number} */ pages) => {
    const next = first + pages * size;
    if (next >= 0 && next < found.length) first = next;
    const last = Math.min(first + size, found.length);
    fill(place, found.length ? `${number(first + 1)}–${number(last)} of ${number(found.length)}` : "Nothing matches");
    fill(body, show(found.slice(first, last)));
  };
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const matches = (/** @type {string} */ text) => words.every((word) => text.includes(word));
    [found, first] = [items.filter((item) => matches(text?.(item).toLowerCase() ?? "")), 0];
    turn(0);
  };
  turn(0);
  const buttons = [button("‹", "Previous page", () => turn(-1)), button("›", "Next page", () => turn(1))];
  return [h("div", { class: "tools" }, text && search, h("span", { class: "spacer" }), place, buttons), body];
}

/**
 * @param {string} sign
 * @param {string} label
 * @param {() => void} onclick
 */
export function button(sign, label, onclick) {
  return h("button", { "aria-label": label, title: label, onclick }, sign);
}

/**
 * @template T
 * @param {T[]} rows
 * @param {[heading: Child, cell: (row: T) => Child, kind?: string][]} columns
 * @param {{size?: number, text?: (row: T) => string}} [options]
 */
export function table(rows, columns, options) {
  const head = () =>
    h(
      "tr",
      {},
      columns.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading)),
    );
  const row = (/** @type {T} */ row) =>
    h(
      "tr",
      {},
      columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
    );
  const show = (/** @type {T[]} */ page) =>
    h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head()), h("tbody", {}, page.map(row))));
  return paged(rows, show, options);
}
