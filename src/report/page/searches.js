// What `invariants evolve` found: how the search converged, its front, and the invariants at any point of that.

import { data } from "./data.js";
import { fill, h, svg } from "./dom.js";
import { badge, card, table, tile } from "./parts.js";
import { number, percent, plural } from "./words.js";

const PLOT = { width: 620, height: 300, left: 56, right: 18, top: 14, bottom: 46 };

/**
 * Round values from 0 to just past `most`.
 * @param {number} most
 * @param {number} least The smallest step.
 */
function ticks(most, least) {
  const power = 10 ** Math.floor(Math.log10(most / 5 || 1));
  const step = Math.max(least, [1, 2, 5, 10].map((it) => it * power).find((it) => 5 * it >= most) ?? power);
  return Array.from({ length: Math.max(1, Math.ceil(most / step - 1e-9)) + 1 }, (_, index) => index * step);
}

/**
 * A line through some points. `marks` may add to it, given the place of a point.
 * @param {number[][]} points
 * @param {{x: string, y: string, spell: (y: number) => string}} axes
 * @param {(place: (point: number[]) => number[]) => Child} [marks]
 */
function plot(points, { x, y, spell }, marks) {
  const { width, height, left, right, top, bottom } = PLOT;
  const [xs, ys] = [0, 1].map((axis) =>
    ticks(
      points.reduce((most, it) => Math.max(most, it[axis]), 0),
      1 - axis,
    ),
  );
  const place = (/** @type {number[]} */ point) => [
    left + ((width - left - right) * point[0]) / xs[xs.length - 1],
    height - bottom - ((height - top - bottom) * point[1]) / ys[ys.length - 1],
  ];
  const rules = ys.map((tick) => {
    const [, at] = place([0, tick]);
    const label = svg("text", { x: left - 8, y: at + 4, "text-anchor": "end" }, spell(tick));
    return [svg("path", { class: "rule", d: `M${left},${at}H${width - right}` }), label];
  });
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `${y} by ${x}` },
    rules,
    xs.map((tick) => svg("text", { x: place([tick, 0])[0], y: height - bottom + 18 }, number(tick))),
    svg("text", { x: (left + width) / 2, y: height - 6 }, x),
    svg("path", { class: "curve", d: `M${points.map(place).join(" ")}h0` }),
    marks?.(place),
  );
}

/** @param {Search} search */
function convergence({ generations }) {
  const hasFitness = generations.every(({ fitness }) => fitness !== undefined);
  const [y, spell] = hasFitness ? ["fitness", number] : ["faults found", (/** @type {number} */ it) => percent(it)];
  const points = generations.map(({ faults, fitness }, index) => [index, fitness ?? faults]);
  return generations.length > 0 && card(`Convergence: ${y}`, plot(points, { x: "generation", y, spell }));
}

/** @param {Search} search */
function searchInFull(search) {
  const { front, chosen, users, mutants, generations, stop, algorithm } = search;
  const [chart, detail] = [h("div"), h("div")];
  const best = new Map(
    [...front].sort((a, b) => a.size - b.size || a.faults - b.faults).map((it) => [it.size, it.faults]),
  );
  const pick = (/** @type {number} */ picked) => {
    const dots = (/** @type {(point: number[]) => number[]} */ place) =>
      front.map(({ size, faults }, index) => {
        const [[cx, cy], r] = [place([size, faults]), index === picked ? 7 : 4];
        const title = svg("title", {}, `${plural(size, "invariant")}, ${percent(faults)}`);
        return svg("circle", { cx, cy, r, class: index === picked && "here", onclick: () => pick(index) }, title);
      });
    fill(chart, plot([...best], { x: "invariants", y: "faults found", spell: (it) => percent(it) }, dots));
    const { size, faults, representativity, invariants } = front[picked];
    const shares = representativity.map((share, user) => `${percent(share)} of the traffic of “${users[user]}” users`);
    const title = [
      `${plural(size, "invariant")}, finding ${percent(faults)} of the faults`,
      picked === chosen && badge("good", "chosen"),
    ];
    const list = h(
      "div",
      { class: "headless" },
      table(invariants, [["Invariant", (it) => it, "name"]], { text: (it) => it }),
    );
    fill(detail, card(title, list, h("p", { class: "hint" }, `They judge ${shares.join(", ")}.`)));
    slider.value = String(picked);
  };
  const slider = h("input", { type: "range", min: 0, max: front.length - 1, "aria-label": "Point of the front" });
  slider.oninput = () => pick(slider.valueAsNumber);
  pick(chosen);
  const tiles = [
    tile("Faults found", percent(front[chosen].faults), `of ${plural(mutants, "mutant")} that the search saw`),
    tile("Invariants", number(front[chosen].size), "each proved on the model"),
    tile("Generations", number(Math.max(0, generations.length - 1)), `${algorithm}, stopped by: ${stop}`),
  ];
  const frontCard = card(
    "Front: faults found by size",
    chart,
    front.length > 1 && h("div", { class: "tools" }, "Show another set", slider),
  );
  return [h("div", { class: "tiles" }, tiles), h("div", { class: "columns" }, convergence(search), frontCard), detail];
}

/** @type {View} */
export const searches = {
  name: "search",
  title: "Search",
  isShown: data.searches.length > 0,
  show: () => data.searches.map(searchInFull),
};
