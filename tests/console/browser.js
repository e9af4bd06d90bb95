// Opens the console in Chromium, and holds every page to the same rules.

import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { eventually, PATIENCE_MS, stopAll } from "./rig.js";

/** @import {BrowserContextOptions, Locator, Page} from "playwright-core" */

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });

export async function finish() {
  await browser.close();
  stopAll();
}

/**
 * Fails if the page throws, breaks its security policy, or asks another origin for anything.
 * @param {string} address
 * @param {(page: Page) => Promise<void>} use
 * @param {BrowserContextOptions} options
 */
export async function visit(address, use, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => {
    // Chromium logs each refusal by the server too, and tests cause those.
    if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(address).origin) faults.push(`Asked for ${request.url()}`);
  });
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}

/**
 * @param {Locator} part
 * @param {RegExp} pattern
 */
export function shows(part, pattern) {
  return eventually(async () => assert.match(await part.innerText(), pattern));
}

/**
 * A connector's rows in the list.
 * @param {Page} page
 * @param {string} name
 */
export function rowOf(page, name) {
  return page.locator("tbody").filter({ has: page.getByRole("link", { name, exact: true }) });
}

/**
 * @param {Page} page
 * @param {string} name
 * @param {string} column
 */
export async function cellOf(page, name, column) {
  await rowOf(page, name).waitFor();
  const at = (await page.locator("thead th").allInnerTexts()).indexOf(column);
  assert.notEqual(at, -1, column);
  return rowOf(page, name).locator("tr").first().locator("th, td").nth(at);
}

/**
 * Has axe judge the page in light and in dark, contrast included. Nothing may stick out on a phone.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  const photograph = async (/** @type {string} */ look) => {
    const folder = process.env.MQFERRY_SCREENSHOTS;
    if (!folder) return;
    await page.evaluate(() => scrollTo(0, 0));
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
  };
  await page.evaluate(axe.source);
  const backgrounds = new Set();
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    await photograph(colorScheme);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    /** @type {import("axe-core").AxeResults} */
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, [], `${name} in ${colorScheme}`);
  }
  assert.equal(backgrounds.size, 2);
  await page.setViewportSize({ width: 390, height: 800 });
  await photograph("phone");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, `${name} on a phone`);
  await page.setViewportSize({ width: 1280, height: 800 });
}

/**
 * Presses Tab until that element has the focus.
 * @param {Locator} target
 */
export async function tabTo(target) {
  for (let presses = 0; presses < 150; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await target.page().keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${target}`);
}
