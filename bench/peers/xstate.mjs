// Covers a model's transitions with the shortest paths of xstate's graph module.
// Usage: xstate.mjs MODEL.json SECONDS. Prints [transitions covered, steps].
// The model's scripts are run as JavaScript, so this is for the benchmark's own models only.
import fs from "node:fs";
import { assign, createMachine } from "xstate";
import { getShortestPaths } from "xstate/graph";

const model = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
// The traversal is breadth first. Once it is this large or late, it is told to open no more states.
const deadline = Date.now() + process.argv[3] * 250;
let allowance = 20000;

/** xstate leaves data to the tester, who lists the ends and the middle of each range. */
function samples(domain) {
  if (domain === "string") return ["a", "long enough"];
  const [low, high] = domain.split("..").map(Number);
  return [...new Set([low, Math.ceil((low + high) / 2), high])];
}

const states = {};
const events = {};
model.transitions.forEach((transition, number) => {
  const { from, to = from, guard = "true", action = "" } = transition;
  const [holds, act] = [`return ${guard.trim()}`, action].map((script) => new Function("$", `with ($) { ${script} }`));
  const next = ({ context, event }) => {
    const scope = { ...context, ...event.args };
    act(scope);
    return { ...Object.fromEntries(Object.keys(context).map((name) => [name, scope[name]])), taken: number };
  };
  states[to] ??= { on: {} };
  (states[from] ??= { on: {} }).on[number] = {
    target: to,
    guard: ({ context, event }) => holds({ ...context, ...event.args }),
    actions: assign(next),
  };
  const domains = Object.entries(model.inputs?.[transition.input ?? transition.id] ?? {});
  const combine = (all, [name, domain]) => all.flatMap((args) => samples(domain).map((v) => ({ ...args, [name]: v })));
  (events[from] ??= []).push(...domains.reduce(combine, [{}]).map((args) => ({ type: String(number), args })));
});

const machine = createMachine({ initial: model.initial, context: { ...model.variables, taken: null }, states });
const isOpen = () => allowance-- > 0 && Date.now() < deadline;
const paths = getShortestPaths(machine, { events: (state) => (isOpen() && events[state.value]) || [] });

// One shortest path for each transition, without those that a longer one already takes.
const shortest = new Map(paths.toSorted((a, b) => b.weight - a.weight).map((path) => [path.state.context.taken, path]));
shortest.delete(null);
const covered = new Set();
let steps = 0;
for (const [taken, path] of [...shortest].toSorted(([, a], [, b]) => b.weight - a.weight)) {
  if (covered.has(taken)) continue;
  path.steps.slice(1).forEach((step) => covered.add(step.state.context.taken));
  steps += path.weight;
}
console.log(JSON.stringify([covered.size, steps]));
