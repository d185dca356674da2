// traipse run shop.yaml --command "node run.mjs"

import { chromium } from "@playwright/test";
import { serve } from "traipse";

import { Shop, launchOptions } from "./adapter.mjs";

const browser = await chromium.launch(launchOptions);
const shop = new Shop(await browser.newPage());
shop.close = () => browser.close();
await serve(shop);
