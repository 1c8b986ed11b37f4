// One browser for a test file, with dist/ under a sub-path of one origin and host pages on another.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach } from "node:test";
import { launchChromium, readDirectory, serveFiles, allowAnyOrigin } from "../support/site.js";

const hostFiles = new Map();
const [site, hosts, browser] = await Promise.all([
  serveFiles(allowAnyOrigin(readDirectory("dist", "/some/path/"))),
  serveFiles(hostFiles),
  launchChromium(),
]);

export const SITE = `${site.origin}/some/path/`;
export const SCRIPT = `<script type="module" src="${SITE}idempotency-calculator.js"></script>`;
export const TAG = "<idempotency-calculator></idempotency-calculator>";

/** Console messages and uncaught errors of all pages. A test that expects one must remove it. */
export const consoleMessages = [];

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(consoleMessages.splice(0), []);
});
after(() => Promise.all([browser.close(), site.close(), hosts.close()]));

export async function newPage(options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(15_000);
  page.on("console", (message) => consoleMessages.push(message.text()));
  page.on("pageerror", (error) => consoleMessages.push(error.message));
  return page;
}

/** Opens a page of dist/ and waits for its fields. */
export async function openPage(address, options) {
  const page = await newPage(options);
  await page.goto(new URL(address, SITE).href);
  await page.locator("#hours").waitFor();
  return page;
}

export function createDocumentUrl(html, headers) {
  const path = `/${hostFiles.size}.html`;
  hostFiles.set(path, { body: `<!doctype html><html lang="en"><title>Host</title>${html}`, headers });
  return hosts.origin + path;
}

export const createHostUrl = (body, headers) => createDocumentUrl(`<main>${body}</main>`, headers);

/** Opens a host page on another origin and waits for its first widget. */
export async function openHostPage(body, { headers, ...options } = {}) {
  const page = await newPage(options);
  await page.goto(createHostUrl(body, headers));
  await page.locator("#hours").first().waitFor({ state: "attached" });
  return page;
}

export const locatePart = (scope, name) => scope.locator(`[part=${name}]`);
export const readResults = (scope) =>
  Promise.all(["keys", "memory"].map((name) => locatePart(scope, name).textContent()));

/** The first code block that contains `needle` in the Markdown file at `path`. */
export function readCodeBlock(path, needle) {
  const blocks = [...readFileSync(path, "utf8").matchAll(/```\w*\n(.*?)```/gs)].map((match) => match[1]);
  return blocks.find((block) => block.includes(needle));
}

/** The same block, with its `src` resolved against `SITE`. */
export const readSiteCodeBlock = (path, needle) =>
  readCodeBlock(path, needle).replace('src="/', `src="${SITE}`);

/** `expectedRule` must be among the rules that ran, which shows that axe saw the content. */
export async function assertAccessible(page, expectedRule = "label") {
  await page.evaluate(readFileSync("node_modules/axe-core/axe.min.js", "utf8"));
  const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const { violations, passes } = await page.evaluate((runOnly) => globalThis.axe.run({ runOnly }), tags);
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    [],
  );
  assert.ok(passes.some(({ id }) => id === expectedRule));
}

export const hasHorizontalScroll = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** Loads a page with its wasm delayed until after the first paint, and measures it before and after. */
export async function measureAroundStartup(url, width, measure) {
  const page = await newPage({ viewport: { width, height: 1400 } });
  const waitForFrames = () =>
    page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
  const wasmRoute = new Promise((resolve) => page.route("**/*.wasm", resolve));
  await page.goto(url, { waitUntil: "domcontentloaded" });
  await waitForFrames();
  const before = await page.evaluate(measure);
  await (await wasmRoute).continue();
  await page.locator("#hours").waitFor();
  await waitForFrames();
  const after = await page.evaluate(measure);
  await page.context().close();
  return [before, after];
}

export async function measureLayoutShift(url, width) {
  const [, shift] = await measureAroundStartup(url, width, () => {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type: "layout-shift", buffered: true });
    return observer.takeRecords().reduce((sum, { value }) => sum + value, 0);
  });
  return shift;
}

/** The HTML of each element that overflows the widget's card, or is clipped. */
export const findOverflowingElements = (page) =>
  locatePart(page, "card").evaluate((card) => {
    const { left, right } = card.getBoundingClientRect();
    const isOutside = (box) => box.width > 1 && (box.left < left || box.right > right);
    const isClipped = (child) => child.matches("input, dd") && child.scrollWidth > child.clientWidth;
    return [...card.querySelectorAll("*")]
      .filter((child) => isOutside(child.getBoundingClientRect()) || isClipped(child))
      .map((child) => child.outerHTML);
  });
