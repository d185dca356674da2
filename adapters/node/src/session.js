// One test that `traipse generate --format playwright` wrote. It checks what `traipse run` would, without the model.

import { take } from "./adapter.js";
import { holds, uncertain } from "./condition.js";

/** By how many milliseconds a response may miss its window on a real clock. */
const MEASURING_ERROR = 10;
/** How many milliseconds a timeout has to show itself on a real clock. */
const GRACE = 25;
/** How many readings of the clocks in a condition are tried. */
const SAMPLES = 4000;

/**
 * @typedef {object} Expectations
 * @property {number} [wait]
 * @property {string | string[]} [output]
 * @property {string[]} [outputs]
 * @property {Record<string, unknown>} [returns]
 * @property {Record<string, string>} [capture]
 * @property {string} [expect]
 * @property {unknown} [holds]
 * @property {number[]} [takes]
 * @property {Record<string, number>} [clocks] What the clocks that matter should show after the wait.
 * @property {Record<string, number>} [sets] What the clocks that the step sets show after it.
 */

/** @typedef {Omit<import("./adapter.js").Request, "wait"> & Expectations} Step */

/**
 * @typedef {object} Options
 * @property {number} [tolerance] By how many milliseconds a response may miss its window.
 * @property {(title: string, body: () => Promise<void>) => Promise<void>} [step] Wraps each step, as `test.step` does.
 */

/** Takes steps from a reset. A step that differs from the model throws. */
export class Session {
  #adapter;
  #options;
  #isReal;
  #began;
  #idleSince;
  #count = 0;
  /** Response times that were reported, and did not pass on a fake clock. */
  #unclocked = 0;
  /** @type {Map<string, unknown>} */
  #captured = new Map();
  /** @type {Map<string, number[]>} The earliest and the latest moment at which each clock may have shown 0. */
  #zeros = new Map();

  /**
   * Resets the system.
   * @param {import("./adapter.js").Adapter} adapter
   * @param {Options} [options]
   */
  static async start(adapter, options = {}) {
    await adapter.reset();
    return new Session(adapter, options);
  }

  /**
   * @private
   * @param {import("./adapter.js").Adapter} adapter
   * @param {Options} options
   */
  constructor(adapter, options) {
    this.#adapter = adapter;
    this.#options = options;
    this.#isReal = adapter.clock.kind === "real";
    this.#began = this.#idleSince = adapter.clock.now();
  }

  /** @param {Step} step */
  async step(step) {
    const title = `step ${++this.#count}, \`${step.transition}\``;
    const body = () => this.#take(step, title);
    await (this.#options.step?.(title, body) ?? body());
  }

  /**
   * @param {Step} step
   * @param {string} title
   */
  async #take(step, title) {
    const { transition, to, input, assume, visits } = step;
    const wait = this.#wait(step);
    const applied = this.#now() + wait;
    const args = this.#resolve(step.args ?? {});
    const reply = await take(this.#adapter, { transition, to, wait, input, args, assume, visits });
    if (Object.keys(reply.set ?? {}).length > 0) {
      throw new Error("the adapter set a variable, which only `traipse run` can follow");
    }
    if (!this.#isReal) this.#unclocked += applied + reply.took - this.#now();
    const now = (this.#idleSince = this.#now());
    const blur = this.#isReal ? now - applied : 0;
    for (const [clock, reading] of Object.entries(step.sets ?? {})) {
      this.#zeros.set(clock, [now - reading - blur, now - reading]);
    }
    const wrong = this.#mismatch(step, reply, blur);
    if (wrong) throw new Error(`${title} ${wrong}${reply.note ? `\n${reply.note}` : ""}`);
  }

  #now() {
    return this.#adapter.clock.now() + this.#unclocked;
  }

  /** @param {string} clock */
  #zero(clock) {
    return this.#zeros.get(clock) ?? [this.#began, this.#began];
  }

  /**
   * The planned wait, less the time that is already gone.
   * @param {Step} step
   */
  #wait({ wait = 0, clocks = {}, input }) {
    const rest = wait - (this.#now() - this.#idleSince);
    if (input === undefined) return Math.max(0, rest + (this.#isReal && wait > 0 ? GRACE : 0));
    const left = Object.entries(clocks).map(([clock, reading]) => reading - (this.#now() - this.#zero(clock)[1]));
    return Math.max(0, left.length > 0 ? Math.min(rest, Math.max(...left)) : rest);
  }

  /**
   * @param {Step} step
   * @param {import("./adapter.js").Reply & {took: number}} reply
   * @param {number} blur
   * @returns {string | undefined}
   */
  #mismatch(step, reply, blur) {
    const show = JSON.stringify;
    const returns = JSON.parse(show(reply.returns ?? {}));
    const field = (/** @type {string} */ name) => (Object.hasOwn(returns, name) ? returns[name] : undefined);
    const single = reply.output === undefined ? undefined : [String(reply.output)];
    const several = reply.outputs?.map(String) ?? single ?? [];
    const [allowed, one] = [[step.output ?? []].flat(), single ?? several];
    if (allowed.length > 0 && !(one.length === 1 && allowed.includes(one[0]))) {
      return `should output ${allowed.join(" or ")}, but the output was ${one.join(", ") || "none"}`;
    }
    if (step.outputs && show([...several].sort()) !== show([...step.outputs].sort())) {
      return `should output ${show(step.outputs)}, but the outputs were ${show(several)}`;
    }
    for (const [name, source] of Object.entries(step.capture ?? {})) {
      if ((field(source) ?? null) === null) return `captures \`${source}\`, but the reply has no such field`;
      this.#captured.set(name, field(source));
    }
    for (const [name, expected] of Object.entries(this.#resolve(step.returns ?? {}))) {
      const got = field(name) === undefined ? "the reply has no such field" : `it was ${show(field(name))}`;
      if (!matches(expected, field(name))) return `should return ${name} = ${show(expected)}, but ${got}`;
    }
    if ("holds" in step && !this.#mayHold(step.holds, returns, blur)) {
      return `expects \`${step.expect}\`, but got ${show(returns)}`;
    }
    const [least, most] = step.takes ?? [0, Infinity];
    const tolerance = this.#options.tolerance ?? (this.#isReal ? MEASURING_ERROR : 0);
    if (reply.took < least - tolerance || reply.took > most + tolerance) {
      return `should take ${least}ms to ${most}ms, but took ${reply.took}ms`;
    }
    return undefined;
  }

  /**
   * Whether the condition holds for any readings that its clocks may have had.
   * @param {unknown} tree
   * @param {unknown} returns
   * @param {number} blur
   */
  #mayHold(tree, returns, blur) {
    const leaves = [...new Map(uncertain(tree).map((leaf) => [String(leaf), leaf])).values()];
    const parts = Math.floor(SAMPLES ** (1 / Math.max(leaves.length, 1)));
    const known = new Map([["got", returns]]);
    /** @type {(position: number) => boolean} */
    const tryFrom = (position) => {
      const leaf = leaves[position];
      if (!leaf) return holds(tree, (it) => (it[0] === "value" ? this.#resolve(it[1]) : known.get(String(it))));
      const [earliest, latest] = this.#zero(leaf[1]).map((zero) => this.#idleSince - zero);
      const [low, high] = leaf[0] === "clock" ? [latest - blur, earliest] : leaf.slice(1);
      const readings = new Set(Array.from({ length: parts + 1 }, (_, part) => low + ((high - low) * part) / parts));
      return [...readings].some((reading) => known.set(String(leaf), reading) && tryFrom(position + 1));
    };
    return tryFrom(0);
  }

  /**
   * The value with what was captured in place of each reference.
   * @param {any} value
   * @returns {any}
   */
  #resolve(value) {
    if (Array.isArray(value)) return value.map((item) => this.#resolve(item));
    if (typeof value !== "object" || value === null) return value;
    if (String(Object.keys(value)) === "$ref") return this.#captured.get(value.$ref);
    const key = (/** @type {string} */ name) => (name.startsWith("$ref:") ? this.#captured.get(name.slice(5)) : name);
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [key(name), this.#resolve(item)]));
  }
}

/**
 * Equality as JSON, where fractions may differ by rounding.
 * @param {any} expected
 * @param {any} got
 * @returns {boolean}
 */
function matches(expected, got) {
  if (typeof expected === "number" && typeof got === "number" && (expected % 1 || got % 1)) {
    return Math.abs(expected - got) <= 1e-9 * Math.max(1, Math.abs(expected));
  }
  if (typeof expected !== "object" || typeof got !== "object" || !expected || !got) return expected === got;
  const keys = Object.keys(expected);
  const isAlike = Array.isArray(expected) === Array.isArray(got) && keys.length === Object.keys(got).length;
  return isAlike && keys.every((key) => matches(expected[key], got[key]));
}
