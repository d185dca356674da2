// The system under test. Put your own in its place.

const CAPACITY = 10;
const PRICE = 4;
const MILLISECONDS_TO_PAY = 15 * 60 * 1000;

export class Cart {
  items = 0;
  deadline = 0;

  /** @param {() => number} now */
  constructor(now) {
    this.now = now;
  }

  /** @param {number} quantity */
  add(quantity) {
    if (this.items + quantity > CAPACITY) return false;
    this.items += quantity;
    return true;
  }

  checkout() {
    this.deadline = this.now() + MILLISECONDS_TO_PAY;
    return this.items * PRICE;
  }

  hasExpired() {
    return this.now() >= this.deadline;
  }

  /** @param {string} card */
  pay(card) {
    return card === "valid";
  }

  ship() {
    this.items = 0;
  }
}
