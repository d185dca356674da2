// The glue between a traipse model and a system: extend `Adapter`, give it a method for each input, and `serve` it.

export { Adapter } from "./adapter.js";
export { FakeClock, RealClock } from "./clock.js";
export { serve } from "./protocol.js";
export { Session } from "./session.js";

/** @typedef {import("./adapter.js").Reply} Reply */
/** @typedef {import("./adapter.js").Request} Request */
/** @typedef {import("./clock.js").Clock} Clock */
