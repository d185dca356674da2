// Compares traipse's flattening of random statecharts with xstate.
// Usage: node statecharts.mjs [TRAIPSE] [CHARTS]
//
// Each chart is written as Mermaid or PlantUML for `traipse convert`, and as a machine for xstate. Both then get the
// same random events. After each, they must agree on the active states, on the outputs, and on a variable that every
// action scrambles, which shows the order of exits, transitions and entries.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { assign, createActor, createMachine } from "xstate";

const [traipse = fileURLToPath(new URL("../../target/debug/traipse", import.meta.url)), charts = 300] =
  process.argv.slice(2);
const EVENTS = ["a", "b", "c", "d"];
const FACTS = ["it is wet", "ready()"];
const STEPS = 150;

/** Whole numbers below a bound, by the Lehmer generator. */
function generator(seed) {
  let state = 1 + ((seed * 7919 + 12345) % 2147483646);
  return (bound) => (state = (state * 48271) % 2147483647) % bound;
}

/** A tree of nodes, each with `regions` (lists of nodes) and `arrows`. */
function randomChart(random, hasHistory) {
  const pick = (list) => list[random(list.length)];
  const nodes = [];
  const effects = () => [
    ...(random(2) ? [{ scramble: random(7) }] : []),
    ...(random(3) ? [] : [{ output: `o${random(9)}` }]),
  ];
  const guard = () => (random(2) ? { below: 1 + random(6) } : { fact: pick(FACTS) });
  const node = (kind, parent, siblings) => {
    const made = { id: `${kind}${nodes.length}`, kind, parent, siblings, regions: [], arrows: [], entry: [], exit: [] };
    nodes.push(made);
    siblings.push(made);
    return made;
  };
  const region = (parent, depth, mayFinish) => {
    const siblings = [];
    for (let count = 2 + random(2); count > 0; count--) {
      const state = Object.assign(node("s", parent, siblings), { entry: effects(), exit: effects() });
      const regions = depth < 3 && nodes.length < 14 ? pick([0, 0, 1, 1, 2]) : 0;
      // xstate would return to a final state through a history, and UML would not.
      state.finishes = regions > 0 && mayFinish && !random(3);
      const remembers = regions === 1 && hasHistory && !state.finishes && !random(2);
      for (let i = 0; i < regions; i++) state.regions.push(region(state, depth + 1, mayFinish && !remembers));
      if (remembers) node(pick(["shallow", "deep"]), state, state.regions[0]);
    }
    if (parent?.finishes) node("final", parent, siblings);
    return siblings;
  };
  const top = region(undefined, 0, true);
  const around = (inner) => (inner ? [inner, ...around(inner.parent)] : []);
  const states = nodes.filter((it) => it.kind === "s");
  // An arrow between two regions of one state is not UML, and the two readings differ.
  const crosses = (a, b) =>
    around(a).some((x) => around(b).some((y) => x.parent && x.parent === y.parent && x.siblings !== y.siblings));
  const mayTarget = (from, to) =>
    !crosses(from, to) &&
    (to.kind === "final" ? to.siblings === from.siblings : to.kind === "s" || !around(from).includes(to.parent));
  const choice = node("choice", undefined, top);
  choice.arrows = [guard(), undefined].map((guard) => ({ guard, effects: effects(), to: pick(states) }));
  for (const from of states) {
    const targets = nodes.filter((to) => mayTarget(from, to));
    const near = targets.filter((to) => to.siblings === from.siblings);
    for (const event of EVENTS.filter(() => !random(3))) {
      for (const condition of pick([[undefined], [undefined], [guard()], [guard(), undefined]])) {
        const to = random(8) ? pick(random(3) ? near : targets) : undefined;
        from.arrows.push({ event, guard: condition, effects: to ? effects() : [{ scramble: 1 }], to });
      }
    }
    if (from.finishes) from.arrows.push({ effects: effects(), to: pick(near.filter((to) => to.kind === "s")) });
  }
  return { top, nodes };
}

function diagram({ top, nodes }, isMermaid) {
  const actions = (effects) => effects.map((it) => it.output ?? `x = (x * 3 + ${it.scramble}) % 7`).join(", ");
  const label = ({ event = "", guard, effects }) =>
    [event, guard && `[${guard.fact ?? `x < ${guard.below}`}]`, effects.length > 0 && `/ ${actions(effects)}`]
      .filter(Boolean)
      .join(" ");
  const name = ({ id, kind, parent }) =>
    ({ final: "[*]", shallow: `${parent?.id}[H]`, deep: `${parent?.id}[H*]` })[kind] ?? id;
  const line = (from) => (arrow) => `${from.id}${arrow.to ? ` --> ${name(arrow.to)}` : ""} : ${label(arrow)}`;
  const isInner = (arrow) => arrow.to?.kind === "final";
  const body = (siblings) => [
    `[*] --> ${siblings[0].id}${siblings === top ? " : / x = 0" : ""}`,
    ...siblings.flatMap((it) => {
      if (it.kind !== "s") return it.kind === "choice" ? [`state ${it.id} <<choice>>`] : [];
      const inside = it.regions.flatMap((region, i) => [...(i ? ["--"] : []), ...body(region)]);
      const declaration = inside.length ? [`state ${it.id} {`, ...inside, "}"] : [`state ${it.id}`];
      return [...declaration, ...it.arrows.filter(isInner).map(line(it))];
    }),
  ];
  const behaviour = nodes.flatMap((it) => [
    ...["entry", "exit"].filter((hook) => it[hook].length).map((hook) => `${it.id} : ${hook} / ${actions(it[hook])}`),
    ...it.arrows.filter((arrow) => !isInner(arrow)).map(line(it)),
  ]);
  const text = [...body(top), ...behaviour].join("\n");
  return isMermaid ? `stateDiagram-v2\n${text}` : `@startuml\n${text}\n@enduml`;
}

/** `world` holds the facts that guards in prose ask about, and collects the outputs. */
function machine({ top }, world) {
  const actions = (effects) =>
    effects.map(({ output, scramble }) =>
      output ? () => world.outputs.add(output) : assign({ x: ({ context }) => (context.x * 3 + scramble) % 7 }),
    );
  const transition = ({ guard, effects, to }) => ({
    guard: guard && (({ context }) => (guard.fact ? world.facts[guard.fact] : context.x < guard.below)),
    actions: actions(effects),
    ...(to && { target: `#${to.id}`, reenter: true }),
  });
  const region = (siblings) => ({
    initial: siblings[0].id,
    states: Object.fromEntries(siblings.map((it) => [it.id, { id: it.id, ...state(it) }])),
  });
  const state = (it) => {
    const on = (event) => it.arrows.filter((arrow) => arrow.event === event).map(transition);
    if (it.kind === "choice") return { always: on(undefined) };
    if (it.kind === "final") return { type: "final" };
    if (it.kind !== "s") return { type: "history", history: it.kind };
    const regions = Object.fromEntries(it.regions.map((siblings, i) => [`r${i}`, region(siblings)]));
    return {
      entry: actions(it.entry),
      exit: actions(it.exit),
      on: Object.fromEntries(EVENTS.map((event) => [event, on(event)])),
      ...(it.finishes && { onDone: on(undefined) }),
      ...(it.regions.length > 1 ? { type: "parallel", states: regions } : regions.r0),
    };
  };
  // Within a state of its own, since xstate would leave and enter the machine itself between its children.
  return createMachine({ context: { x: 0 }, initial: "all", states: { all: region(top) } });
}

const list = (value) => [value ?? []].flat();
const leaves = (value) => (typeof value === "string" ? [value] : Object.values(value).flatMap(leaves));

/** Walks one chart in both forms, and gives the number of transitions that were taken. */
function compare(seed) {
  const random = generator(seed);
  const isMermaid = seed % 2 === 0;
  let chart;
  // A final state that no arrow enters cannot be drawn.
  const isDrawn = (it) => it.kind !== "final" || chart.nodes.some((from) => from.arrows.some(({ to }) => to === it));
  do chart = randomChart(random, !isMermaid);
  while (!chart.nodes.every(isDrawn));
  const text = diagram(chart, isMermaid);
  const converted = execFileSync(traipse, ["convert", "-", "--format=json"], { input: text, maxBuffer: 1 << 30 });
  const model = JSON.parse(converted);
  const world = { facts: {}, outputs: new Set() };
  const actor = createActor(machine(chart, world)).start();
  let [state, x, taken] = [model.initial, model.variables.x, 0];
  const evaluate = (script) => new Function("x", `return ${script}`)(x);
  const isArranged = (fact) => world.facts[fact] ?? !world.facts[fact.replace(/^not (\((.*)\)|(.*))$/, "$2$3")];
  const events = [];
  for (let step = 0; step < STEPS; step++) {
    const event = EVENTS[random(EVENTS.length)];
    world.facts = Object.fromEntries(FACTS.map((fact) => [fact, !random(2)]));
    world.outputs.clear();
    events.push(event);
    actor.send({ type: event });
    const enabled = model.transitions
      .filter((it) => it.from === state && it.input === event)
      .filter((it) => list(it.assume).every(isArranged) && evaluate(it.guard ?? true));
    const [transition = {}] = enabled;
    for (const action of list(transition.action)) x = evaluate(action);
    state = transition.to ?? state;
    taken += enabled.length;
    const { value, context } = actor.getSnapshot();
    const ours = {
      isAmbiguous: enabled.length > 1,
      active: state.split(" & ").map((name) => (name.includes("(end)") ? "final" : name.replace(/#\d+$/, ""))),
      x,
      outputs: [...list(transition.output), ...Object.keys(transition.outputs ?? {})].sort(),
    };
    const active = leaves(value).map((name) => name.replace(/^final\d+/, "final"));
    const theirs = { isAmbiguous: false, active, x: context.x, outputs: [...world.outputs].sort() };
    try {
      assert.deepEqual(ours, theirs);
    } catch (error) {
      console.error(`${text}\nchart ${seed}, after ${events.join(" ")}, with`, world.facts, transition);
      throw error;
    }
  }
  return taken;
}

let taken = 0;
for (let seed = 0; seed < charts; seed++) taken += compare(seed);
assert(taken > charts * 10, "the walks hardly moved");
console.log(`${charts} charts agree with xstate on ${charts * STEPS} events, ${taken} of which took a transition`);
