// An adapter: a method for each input of the model.

import process from "node:process";

import { RealClock } from "./clock.js";

/**
 * One step to take.
 * @typedef {object} Request
 * @property {string} transition
 * @property {string} to The state that the system should reach.
 * @property {number} wait
 * @property {string} [input] Missing for a timeout.
 * @property {Record<string, any>} [args]
 * @property {string[]} [assume]
 * @property {{model: string, vertex: string, id: string, before?: boolean}[]} [visits]
 */

/**
 * What the system did. A method may also return just the output, or nothing for silence.
 * @typedef {object} Reply
 * @property {string | number} [output]
 * @property {(string | number)[]} [outputs]
 * @property {unknown} [returns] The data that the system gave back.
 * @property {number} [took] The response time in milliseconds. By default, how long the method ran.
 * @property {string} [note] Shown if the step fails.
 * @property {Record<string, unknown>} [set] New values for external variables.
 */

/** @typedef {Reply | string | number | null | void} Result */

const FIELDS = ["output", "outputs", "returns", "took", "note", "set"];

/**
 * Drives one system.
 *
 * The input `add to cart` calls `onAddToCart`, `addToCart` or `add_to_cart`, with its arguments in one object. After
 * that, `inState` is called, if there is such a method for the state that should be reached. An exception in either
 * fails the step. Any method may be `async`.
 */
export class Adapter {
  /** @type {import("./clock.js").Clock} */
  clock = new RealClock();
  /** @type {Request | undefined} The step that is being taken. */
  request;
  /** Which of the parallel adapters this is, from 0. */
  worker = Number(process.env.TRAIPSE_WORKER ?? 0);

  /**
   * Puts the system in its initial state. A reply may `set` variables.
   * @returns {Result | Promise<Result>}
   */
  reset() {}

  /**
   * Tells what the system emitted during the wait of a timeout.
   * @returns {Result | Promise<Result>}
   */
  after() {}

  /**
   * Arranges a condition that a diagram states in prose.
   * @param {string} condition
   * @returns {void | Promise<void>}
   */
  assume(condition) {
    throw new Error(`${this.constructor.name} needs a method assume() that arranges ${JSON.stringify(condition)}`);
  }

  /**
   * Tidies up after the last test.
   * @returns {void | Promise<void>}
   */
  close() {}

  /**
   * Calls the method of an input. Override it to treat all inputs alike.
   * @param {string} name
   * @param {Record<string, any>} args
   * @returns {Result | Promise<Result>}
   */
  apply(name, args) {
    const upper = capitalised(name);
    const plain = [upper.charAt(0).toLowerCase() + upper.slice(1), name.replace(/[^\p{L}\p{N}$]+/gu, "_")];
    const free = plain.filter((method) => !(method in Adapter.prototype));
    const found = methodOf(this, [`on${upper}`, ...free]);
    if (!found) throw new Error(`${this.constructor.name} needs a method ${free[0] ?? `on${upper}`}()`);
    return found.call(this, args);
  }
}

/**
 * `add to cart` and `add_to_cart` as `AddToCart`.
 * @param {string} name
 */
function capitalised(name) {
  const words = name.split(/[^\p{L}\p{N}$]+/u);
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/**
 * @param {object} adapter
 * @param {string[]} names
 * @returns {((args?: object) => Result | Promise<Result>) | undefined}
 */
function methodOf(adapter, names) {
  return names.map((name) => Reflect.get(adapter, name)).find((method) => typeof method === "function");
}

/**
 * Takes a step. The reply always has its response time.
 * @param {Adapter} adapter
 * @param {Request} request
 * @returns {Promise<Reply & {took: number}>}
 */
export async function take(adapter, request) {
  adapter.request = request;
  for (const condition of request.assume ?? []) await adapter.assume(condition);
  if (request.wait) await adapter.clock.sleep(request.wait);
  const began = adapter.clock.now();
  const result = await (request.input === undefined
    ? adapter.after()
    : adapter.apply(request.input, request.args ?? {}));
  const took = Math.round((adapter.clock.now() - began) * 1000) / 1000;
  await methodOf(adapter, [`in${capitalised(request.to)}`])?.call(adapter);
  if (typeof result !== "object" || result === null) return { output: result ?? undefined, took };
  const stray = Object.keys(result).find((field) => !FIELDS.includes(field));
  if (stray !== undefined) throw new TypeError(`a reply has no field \`${stray}\`; data belongs under \`returns\``);
  return { ...result, took: result.took ?? took };
}
