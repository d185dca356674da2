// The clocks that waits pass on. All times are in milliseconds.

import { performance } from "node:perf_hooks";
import { setTimeout as delay } from "node:timers/promises";

/**
 * What lets a wait pass, and measures a response time.
 * @typedef {object} Clock
 * @property {"real" | "fake"} kind
 * @property {() => number} now
 * @property {(milliseconds: number) => void | Promise<void>} sleep
 */

/** The longest delay that a timer takes. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** Time that passes by itself. */
export class RealClock {
  /** @type {"real"} */
  kind = "real";

  now() {
    return performance.now();
  }

  /** @param {number} milliseconds */
  async sleep(milliseconds) {
    // A timer may fire up to a millisecond early.
    for (const end = this.now() + milliseconds; this.now() < end;)
      await delay(Math.min(end - this.now(), LONGEST_DELAY));
  }
}

/** Time that passes only in `sleep`, at once. Hand it to the system in place of its own clock. */
export class FakeClock {
  /** @type {"fake"} */
  kind = "fake";
  #now = 0;
  /** @type {{due: number, action: () => void}[]} */
  #timers = [];

  now() {
    return this.#now;
  }

  /**
   * Advances the time, and makes each call that falls due at its own moment.
   * @param {number} milliseconds
   */
  sleep(milliseconds) {
    const end = this.#later(milliseconds);
    while (this.#timers.length > 0 && this.#timers[0].due <= end) {
      const [{ due, action }] = this.#timers.splice(0, 1);
      this.#now = Math.max(this.#now, due);
      action();
    }
    this.#now = Math.max(this.#now, end);
  }

  /**
   * @param {number} milliseconds
   * @param {() => void} action
   * @returns {{cancel: () => void}}
   */
  callLater(milliseconds, action) {
    const timer = { due: this.#later(milliseconds), action };
    this.#timers = [...this.#timers, timer].sort((a, b) => a.due - b.due);
    return { cancel: () => void (this.#timers = this.#timers.filter((other) => other !== timer)) };
  }

  /** @param {number} milliseconds */
  #later(milliseconds) {
    return Math.round((this.#now + milliseconds) * 1e6) / 1e6;
  }
}
