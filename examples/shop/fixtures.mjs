// For the tests that `traipse generate shop.yaml -o shop.spec.mjs` writes.

import { test as base } from "@playwright/test";

import { Shop, launchOptions } from "./adapter.mjs";

export const test = base.extend({
  launchOptions: [launchOptions, { scope: "worker" }],
  adapter: ({ page }, use) => use(new Shop(page)),
});
