// Numbers and times, for people.

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

/** @param {number} value */
export function number(value) {
  return NUMBERS.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Rounded down, so that 100% means all.
 * @param {number} part
 */
export function percent(part, whole = 1) {
  return `${whole ? Math.floor((1000 * part) / whole + 1e-9) / 10 : 100}%`;
}

/** @param {number} milliseconds */
export function time(milliseconds) {
  if (milliseconds >= 120_000) {
    const parts = [
      Math.floor(milliseconds / 3_600_000),
      Math.floor(milliseconds / 60_000) % 60,
      (milliseconds % 60_000) / 1000,
    ];
    return parts.flatMap((part, unit) => (part ? number(part) + ["h", "min", "s"][unit] : [])).join(" ");
  }
  return milliseconds >= 1000 ? `${number(milliseconds / 1000)}s` : `${number(milliseconds)}ms`;
}

/** @param {[number, number]} ends */
export function span([low, high]) {
  if (high === Infinity) return `${time(low)} or more`;
  return low === high ? time(low) : `${time(low)} to ${time(high)}`;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} of
 */
export function sum(items, of) {
  return items.reduce((total, item) => total + of(item), 0);
}
