// The diagram: the whole picture while that is legible, and otherwise the neighbourhood of one state.

import { BY_URGENCY, data, hasCoverage } from "./data.js";
import { fill, h } from "./dom.js";
import { neighbourhood } from "./neighbourhood.js";
import { statusBadge } from "./parts.js";
import { drawing, wholePicture } from "./picture.js";

/** A picture with more square pixels than this starts as a neighbourhood. */
const LARGEST_LEGIBLE = 2_500_000;

/** The reader's choice holds for every tab. */
let showsWhole = drawing !== null && drawing.viewBox.baseVal.width * drawing.viewBox.baseVal.height < LARGEST_LEGIBLE;

/** `point` brings states and transitions into view and, except in the overview, marks them. */
export function diagram({ isOverview = false } = {}) {
  let here = { states: data.start, transitions: /** @type {number[]} */ ([]) };
  /** @type {{element: HTMLElement, tools: Child, point: (to: typeof here) => void}} */
  let view;
  const [body, tools] = [h("div"), h("span", { class: "group" })];
  const modes = ["Whole", "Neighbourhood"].map((name) =>
    h("button", { onclick: () => choose(name === "Whole") }, name),
  );
  /** @param {boolean} isWhole */
  function choose(isWhole) {
    showsWhole = isWhole;
    view = drawing && isWhole ? wholePicture(drawing, isOverview) : neighbourhood(isOverview);
    modes.forEach((mode, index) => mode.setAttribute("aria-pressed", String(isWhole === (index === 0))));
    fill(tools, view.tools);
    fill(body, view.element);
    // The view measures itself, so it must be on the page.
    queueMicrotask(() => view.point(here));
  }
  choose(showsWhole);
  const isUsed = (/** @type {Status} */ status) =>
    (hasCoverage || status !== "untested") && data.transitions.some((it) => it.status === status);
  const element = h(
    "section",
    { class: "card diagram" },
    h(
      "div",
      { class: "tools" },
      h("h2", {}, "Diagram"),
      drawing && h("span", { class: "switch" }, modes),
      h("span", { class: "spacer" }),
      tools,
    ),
    body,
    h(
      "div",
      { class: "legend" },
      BY_URGENCY.filter(isUsed).map((status) => statusBadge(status)),
    ),
  );
  const point = (/** @type {typeof here} */ to) => {
    here = to;
    if (element.isConnected) view.point(here);
  };
  return { element, point };
}
