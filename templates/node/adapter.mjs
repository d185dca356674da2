// The glue between model.yaml and the system: a method for each input, which tells what the system did.

import { Adapter, FakeClock, serve } from "traipse";

import { Cart } from "./cart.mjs";

class CartAdapter extends Adapter {
  clock = new FakeClock(); // Waits pass at once. Without this line they pass in real time.
  cart = new Cart(() => this.clock.now());

  reset() {
    this.cart = new Cart(() => this.clock.now());
  }

  /** @param {{quantity: number}} args */
  add({ quantity }) {
    return { output: this.cart.add(quantity) ? "added" : "full", returns: { items: this.cart.items } };
  }

  checkout() {
    return { output: "bill", returns: { total: this.cart.checkout() } };
  }

  /** @param {{card: string}} args */
  pay({ card }) {
    return this.cart.pay(card) ? "paid" : "declined";
  }

  ship() {
    this.cart.ship();
    return "sent";
  }

  /** What the system did by itself while the test waited. */
  after() {
    return this.cart.hasExpired() ? "expired" : null;
  }
}

await serve(new CartAdapter());
