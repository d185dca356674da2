// What `monitor` found: each invariant, a timeline of each violation, and the sessions that a model cannot explain.

import { data } from "./data.js";
import { h } from "./dom.js";
import { HEADROOM, badge, card, gauge, paged, prose, table, tile } from "./parts.js";
import { number, plural, span, sum, time } from "./words.js";

/** @type {Record<Invariant["verdict"], Tone>} The most pressing first. */
const VERDICT_TONES = { violated: "bad", unmatched: "warn", undecided: "warn", passed: "good" };

/** @param {Entry} event */
function eventName({ input, output }) {
  return output === undefined ? input : `${input} / ${output}`;
}

/**
 * The events along their timestamps or, without those, one after the other.
 * @param {Violation} violation
 */
function timeline({ events }) {
  const isStamped = events.every((event) => event.timestamp !== undefined);
  const isTimed = isStamped || events.every((event) => event.duration !== undefined);
  const origin = events.reduce((least, event) => Math.min(least, event.timestamp ?? 0), Infinity);
  let clock = 0;
  const rows = events.map((event, index) => {
    const start = isStamped ? (event.timestamp ?? 0) - origin : clock;
    clock += isTimed ? (event.duration ?? 0) : 1;
    return { event, start, isLast: index === events.length - 1 };
  });
  const end =
    HEADROOM *
      rows.reduce((most, { start, event }) => Math.max(most, start + (isTimed ? (event.duration ?? 0) : 0)), 0) || 1;
  const lane = (/** @type {(typeof rows)[0]} */ { event, start, isLast }) => {
    const style = `left: ${(100 * start) / end}%; width: ${isTimed ? (100 * (event.duration ?? 0)) / end : 0}%`;
    return h("div", { class: "lane", "aria-hidden": true }, h("span", { class: isLast && "bad", style }));
  };
  return table(rows, [
    ["Line", ({ event }) => h("span", { title: event.file }, number(event.line)), "figure narrow"],
    ["Event", ({ event, isLast }) => (isLast ? h("mark", {}, "✕ ", eventName(event)) : eventName(event)), "name event"],
    [isTimed && "At", ({ start }) => isTimed && `+${time(start)}`, "figure narrow"],
    [isTimed && "Took", ({ event }) => event.duration !== undefined && time(event.duration), "figure narrow"],
    ["Timeline", lane, "wide"],
  ]);
}

/** @param {Missed} missed */
function boundMissed(missed) {
  if (!("observed" in missed) || typeof missed.observed !== "number") return undefined;
  /** @type {[number, number]} */
  const window = missed.bound === "sequel" ? [0, missed.within] : [missed.low, missed.high ?? Infinity];
  const words = [h("b", {}, time(missed.observed)), `, allowed ${span(window)}`];
  return h("div", { class: "bound" }, h("span", {}, words), gauge(window, { worst: missed.observed }));
}

/** @param {Violation} violation */
function violationInFull(violation) {
  const { file, line, session, reason, missed } = violation;
  const place = h("p", { class: "hint" }, `${file}:${line}`, session && `, session ${session}`);
  return h(
    "div",
    { class: "violation" },
    h("p", { class: "reason" }, reason),
    place,
    timeline(violation),
    missed.map(boundMissed),
  );
}

/** @param {Invariant} invariant */
function violatedCard({ name, invariant, examples, violations, verdict }) {
  const count = badge(
    verdict === "violated" ? "bad" : "quiet",
    plural(violations, verdict === "violated" ? "violation" : "tolerated violation"),
  );
  return card(
    [h("span", { class: "name title" }, name), count],
    name !== invariant && h("pre", {}, invariant),
    paged(examples, (page) => page.map(violationInFull), { size: 5 }),
    examples.length < violations &&
      h("p", { class: "hint" }, `These are the first ${number(examples.length)}; --examples asks for more.`),
  );
}

/** @param {NonNullable<Log["model"]>} conformance */
function unexplainedCard({ unexplained, examples }) {
  return card(
    ["Not explained by the model", badge("bad", plural(unexplained, "session"))],
    table(
      examples,
      [
        ["Place", (it) => `${it.file}:${it.line}`, "name"],
        ["Session", (it) => it.session, "name"],
        ["Step", (it) => number(it.step), "figure"],
        ["Event", eventName, "name"],
        ["Why", (it) => prose(it.reason)],
      ],
      { text: (it) => `${it.session} ${it.input} ${it.reason}` },
    ),
  );
}

/** @param {Log} log */
function logInFull({ events, sessions, skipped, invariants, model, warnings }) {
  const rank = (/** @type {Invariant} */ it) => Object.keys(VERDICT_TONES).indexOf(it.verdict);
  const ordered = [...invariants].sort((a, b) => rank(a) - rank(b));
  const summary = table(
    ordered,
    [
      ["Verdict", (it) => badge(VERDICT_TONES[it.verdict], it.verdict), "narrow"],
      ["Invariant", (it) => [it.name !== it.invariant && h("b", {}, it.name, " "), it.invariant], "name"],
      ["Matches", (it) => number(it.matches), "figure"],
      ["Violations", (it) => number(it.violations), "figure"],
      ["Undecided", (it) => number(it.undecided), "figure"],
    ],
    { text: (it) => `${it.name} ${it.invariant} ${it.verdict}` },
  );
  const tiles = [
    tile("Events", number(events), skipped > 0 && `${plural(skipped, "line")} skipped`),
    tile("Sessions", number(sessions), model && `${number(model.unexplained)} not explained by the model`),
    invariants.length > 0 &&
      tile(
        "Violations",
        number(sum(invariants, (it) => it.violations)),
        `of ${plural(invariants.length, "invariant")}`,
      ),
  ];
  const show = (/** @type {Invariant[]} */ page) => h("div", { class: "stack" }, page.map(violatedCard));
  return [
    h("div", { class: "tiles" }, tiles),
    warnings.map((warning) => h("p", { class: "note" }, badge("warn", "warning"), prose(warning))),
    invariants.length > 0 && card("Invariants", summary),
    model && model.unexplained > 0 && unexplainedCard(model),
    paged(
      ordered.filter((it) => it.examples.length),
      show,
      { size: 10, text: (it) => it.name },
    ),
  ];
}

/** @type {View} */
export const logs = {
  name: "logs",
  title: "Logs",
  isShown: data.logs.length > 0,
  show: () => data.logs.map(logInFull),
};
