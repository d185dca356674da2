// The verdict, the headline figures, and what needs attention.

import { BY_URGENCY, STATUSES, byUrgency, data, hasCoverage } from "./data.js";
import { diagram } from "./diagram.js";
import { h } from "./dom.js";
import { badge, bar, card, prose, statusBadge, statusMark, table, tile, transitionLink } from "./parts.js";
import { number, percent, plural, sum } from "./words.js";

const invariants = data.logs.flatMap((log) => log.invariants);
const violated = invariants.filter(({ verdict }) => verdict === "violated");
const unexplained = sum(data.logs, (log) => log.model?.unexplained ?? 0);

/** @param {Status} status */
function having(status) {
  return data.transitions.filter((transition) => transition.status === status).length;
}

/** @param {Test["outcome"]} outcome */
function ended(outcome) {
  return data.tests.filter((test) => test.outcome === outcome).length;
}

/** What the results come to. */
export function verdicts() {
  const unknown = data.runs.length ? having("unknown") : sum(data.suites, (suite) => suite.unknown.length);
  const [survived, idle] = [
    sum(data.scores, (it) => it.survived),
    invariants.filter((it) => it.verdict !== "passed").length,
  ];
  /** @type {[unknown, Tone, string][]} */
  const findings = [
    [data.failures.length, "bad", plural(data.failures.length, "failure")],
    [violated.length, "bad", `${plural(violated.length, "invariant")} violated`],
    [unexplained, "bad", `${plural(unexplained, "session")} unexplained`],
    [data.notes.length, "warn", "incomplete"],
    [ended("inconclusive"), "warn", `${number(ended("inconclusive"))} inconclusive`],
    [unknown, "warn", `${number(unknown)} unknown`],
    [idle - violated.length, "warn", `${plural(idle - violated.length, "invariant")} undecided`],
    [survived, "warn", `${plural(survived, "mutant")} survived`],
  ];
  /** @type {[unknown, string][]} */
  const successes = [
    [data.runs.length, "every test passed"],
    [data.logs.length, "no violation"],
    [data.scores.length, "no mutant survived"],
    [data.suites.length, "every feasible target covered"],
  ];
  const found = findings.filter(([applies]) => applies).map(([, tone, text]) => badge(tone, text));
  return found.length ? found : successes.filter(([applies]) => applies).map(([, text]) => badge("good", text));
}

function tiles() {
  const [steps, explored] = [sum(data.tests, (test) => test.length), sum(data.runs, (run) => run.explored)];
  const outcomes = /** @type {const} */ (["passed", "failed", "inconclusive", "stopped"]).filter(ended);
  const all = data.transitions.length;
  const shards = data.runs.filter((run) => run.shard).length;
  return [
    hasCoverage
      ? tile(
          data.runs.length ? "Transitions passed" : "Transitions covered",
          percent(having("covered"), all),
          `${number(having("covered"))} of ${number(all)}`,
          "transitions",
        )
      : all > 0 && tile("Transitions", number(all), `among ${plural(data.states.length, "state")}`, "transitions"),
    data.tests.length > 0 && [
      tile(
        "Tests",
        number(data.tests.length),
        outcomes.map((it) => `${number(ended(it))} ${it}`).join(", ") || "planned",
        "tests",
      ),
      tile("Steps", number(steps), [
        shards > 0 && `in ${plural(shards, "shard")} `,
        explored > 0 && `and ${number(explored)} exploring`,
      ]),
    ],
    data.failures.length > 0 && tile("Failures", number(data.failures.length), "each with a reproduction", "failures"),
    data.suites.map(({ cost, lower_bound, covered, targets }) => [
      tile(
        "Cost",
        number(cost),
        cost <= lower_bound ? "proved optimal" : `no suite costs less than ${number(lower_bound)}`,
      ),
      (targets !== all || covered !== having("covered")) &&
        tile("Targets covered", percent(covered, targets), `${number(covered)} of ${number(targets)}`),
    ]),
    data.logs.map((log) => tile("Events", number(log.events), `in ${plural(log.sessions, "session")}`, "logs")),
    invariants.length > 0 &&
      tile("Invariants", number(invariants.length), `${number(violated.length)} violated`, "logs"),
    data.scores.map((it) =>
      tile(
        "Mutation score",
        percent(it.score),
        `${number(it.killed)} killed, ${number(it.survived)} survived`,
        "mutants",
      ),
    ),
  ];
}

function coverage() {
  const parts = [...BY_URGENCY].reverse().map((status) => /** @type {[Status, number]} */ ([status, having(status)]));
  const figures = parts.map(
    ([status, count]) => count > 0 && statusBadge(status, `${number(count)} ${STATUSES[status].word}`),
  );
  return card("Transitions", bar(parts), h("div", { class: "legend" }, figures));
}

/** @param {number[]} troubled */
function troubles(troubled) {
  const of = (/** @type {number} */ index) => data.transitions[index];
  const describe = (/** @type {number} */ index) => [
    transitionLink(index),
    h("p", { class: "hint" }, prose(of(index).reason)),
  ];
  const text = (/** @type {number} */ index) => `${of(index).id} ${of(index).status} ${of(index).reason}`;
  const list = table(
    troubled,
    [
      ["", (it) => statusMark(of(it).status), "narrow"],
      ["Transition", describe],
    ],
    { size: 8, text },
  );
  return card("Needs attention", h("div", { class: "headless" }, list));
}

/** The targets that no test covers, unless they are transitions, which have their own list. */
function otherTargets() {
  const told = new Set(data.transitions.filter(({ reason }) => reason).map(({ id }) => id));
  const kinds = /** @type {const} */ (["unknown", "infeasible"]);
  const targets = kinds
    .flatMap((status) => data.suites.flatMap((suite) => suite[status].map((it) => ({ ...it, status }))))
    .filter(({ target }) => !told.has(target));
  const describe = (/** @type {(typeof targets)[0]} */ it) => [
    h("span", { class: "name" }, it.target),
    h("p", { class: "hint" }, prose(it.reason)),
  ];
  const list = table(
    targets,
    [
      ["", (it) => statusBadge(it.status), "narrow"],
      ["Target", describe],
    ],
    { size: 8, text: (it) => it.target },
  );
  return targets.length > 0 && card("Targets not covered", h("div", { class: "headless" }, list));
}

/** @type {View} */
export const overview = {
  name: "overview",
  title: "Overview",
  isShown: data.states.length > 0,
  show() {
    const troubled = byUrgency([...data.transitions.keys()].filter((index) => data.transitions[index].reason));
    const side = [hasCoverage && coverage(), troubled.length > 0 && troubles(troubled), otherTargets()];
    const { element, point } = diagram({ isOverview: true });
    const failed = troubled.find((index) => data.transitions[index].status === "failed");
    if (failed !== undefined)
      point({ states: [data.transitions[failed].from ?? data.transitions[failed].to], transitions: [] });
    return [
      data.notes.map((note) => h("p", { class: "note" }, badge("warn", "incomplete"), note)),
      h("div", { class: "tiles" }, tiles()),
      side.some(Boolean) ? h("div", { class: "columns wide" }, element, h("div", { class: "stack" }, side)) : element,
    ];
  },
};
