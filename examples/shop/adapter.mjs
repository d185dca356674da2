// The glue: clicks for each input. `run.mjs` and `fixtures.mjs` each give it a page.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";

import { Adapter } from "traipse";

/** The system's own Chromium if it has one, and otherwise Playwright's. */
export const launchOptions = {
  executablePath: (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((file) => existsSync(file)),
};

export class Shop extends Adapter {
  /** @param {import("@playwright/test").Page} page */
  constructor(page) {
    super();
    this.page = page;
    page.setDefaultTimeout(5000);
  }

  async reset() {
    await this.page.goto(process.env.SHOP_URL ?? "http://127.0.0.1:8000");
  }

  /** @param {{product: string}} args */
  add({ product }) {
    return this.press(`Add ${product}`);
  }

  openCart() {
    return this.press("Open the cart");
  }

  back() {
    return this.press("Back");
  }

  clear() {
    return this.press("Empty the cart");
  }

  /** @param {{card: string}} args */
  async pay({ card }) {
    await this.page.getByLabel("Card").fill(card);
    return this.press("Pay");
  }

  /** @param {{number: string}} args */
  async track({ number }) {
    await this.page.getByLabel("Order number").fill(number);
    return this.press("Track");
  }

  /**
   * Presses a button, and reads the page.
   * @param {string} name
   */
  async press(name) {
    const { page } = this;
    await page.getByRole("button", { name, exact: true }).click();
    const parts = [
      page.locator("h1"),
      page.locator("[role=alert]"),
      ...["items", "total", "order"].map((id) => page.getByTestId(id)),
    ];
    const [heading, alert, items, total, order] = await Promise.all(parts.map((part) => part.textContent()));
    return { output: heading ?? "", returns: { alert, items: Number(items), total: Number(total), order } };
  }
}
