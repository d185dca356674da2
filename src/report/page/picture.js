// The picture of the whole model, which `draw` laid out: coloured, zoomed and dragged.

import { STATUSES, data, hasCoverage, worst } from "./data.js";
import { h, reveal, svg } from "./dom.js";
import { button } from "./parts.js";

/** Missing for a model that is too large to draw whole. */
export const drawing = /** @type {HTMLTemplateElement} */ (document.getElementById("picture")).content.querySelector(
  "svg",
);
/** Below this scale, the labels cannot be read. */
const LEGIBLE = 0.72;

/** @param {Element} element */
function transitionsOf(element) {
  const arrows = (element.getAttribute("data-arrows") ?? "").split(" ").map(Number);
  return arrows.filter((arrow) => arrow < data.transitions.length);
}

/** @param {SVGSVGElement} picture */
function colour(picture) {
  for (const element of picture.querySelectorAll("[data-arrows]")) {
    const transitions = transitionsOf(element);
    const status = worst(transitions);
    if (!transitions.length) continue;
    const box = element.querySelector("rect");
    // A line that is in use is not drawn as idle for the sake of one of its labels.
    const isIdle = status === "infeasible" || status === "untested";
    const isUsed = !box && transitions.some((it) => data.transitions[it].status === "covered");
    if (hasCoverage || status !== "untested") element.classList.add(isIdle && isUsed ? "covered" : status);
    if (!box) continue;
    const place = { x: box.x.baseVal.value + 9.5, y: box.y.baseVal.value + 15 };
    const mark = hasCoverage || status !== "untested" ? STATUSES[status].mark : "•";
    element.append(svg("text", { class: "sign", ...place }, mark));
    const href = `#transitions/${transitions.find((it) => data.transitions[it].status === status)}`;
    // The list of transitions has the same links, for the keyboard.
    const link = svg("a", { href, tabindex: -1 });
    element.replaceWith(link);
    link.append(element);
  }
}

/**
 * @param {SVGSVGElement} original
 * @param {boolean} isOverview It may then be taller than the window.
 */
export function wholePicture(original, isOverview) {
  const picture = document.importNode(original, true);
  const { width, height } = picture.viewBox.baseVal;
  colour(picture);
  const box = h("div", { class: "picture", tabindex: 0, role: "group", "aria-label": "The diagram" }, picture);
  box.onpointermove = (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") box.scrollBy(-event.movementX, -event.movementY);
  };
  const tallest = isOverview ? 1100 : Math.max(360, innerHeight - 230);
  box.style.maxHeight = `${tallest}px`;
  let scale = 0;
  const fitting = () => Math.min(1.1, (box.clientWidth - 8) / width, (tallest - 8) / height);
  const zoom = (/** @type {number} */ to) => {
    const middle = [box.scrollLeft + box.clientWidth / 2, box.scrollTop + box.clientHeight / 2].map(
      (it) => it / (scale || 1),
    );
    scale = Math.min(3, Math.max(0.05, to));
    picture.style.width = `${width * scale}px`;
    picture.style.height = `${height * scale}px`;
    box.scrollTo(middle[0] * scale - box.clientWidth / 2, middle[1] * scale - box.clientHeight / 2);
  };
  const tools = [
    button("−", "Zoom out", () => zoom(scale / 1.25)),
    button("+", "Zoom in", () => zoom(scale * 1.25)),
    button("Fit", "Fit the whole diagram", () => zoom(fitting())),
  ];
  /** @param {{states: number[], transitions: number[]}} here */
  const point = ({ states, transitions }) => {
    if (!scale) zoom(Math.max(LEGIBLE, fitting()));
    picture.querySelectorAll(".here").forEach((element) => element.classList.remove("here"));
    const parts = [
      ...transitions.map((it) => `[data-arrows~="${it}"]`),
      ...states.map((it) => `[data-node="${it}"]`),
    ].flatMap((selector) => [...picture.querySelectorAll(selector)]);
    parts.forEach((element) => element.classList.toggle("here", !isOverview));
    reveal(
      box,
      parts.find((element) => element.matches(".label, .node")),
    );
  };
  return { element: box, tools, point };
}
