import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertAccessible,
  readResults,
  openHostPage,
  measureLayoutShift,
  newPage,
  openPage,
  locatePart,
  consoleMessages,
  SCRIPT,
  hasHorizontalScroll,
  SITE,
  findOverflowingElements,
  TAG,
} from "./setup.js";

test("with scripts off, the article shows the default answer", async () => {
  const page = await newPage({ javaScriptEnabled: false });
  await page.goto(`${SITE}index.html`);
  assert.match(
    await page.locator("idempotency-calculator").innerText(),
    /144,000.*27\.47 MB.*Scripts are off/s,
  );
});

test("when the calculator cannot start, the article says why its figures are fixed", async () => {
  assert.equal(await (await openPage("index.html")).getByRole("alert").count(), 0);
  for (const file of ["widget_bg.wasm", "idempotency-calculator.js"]) {
    const page = await newPage();
    await page.route(`**/${file}`, (route) => route.fulfill({ status: 404 }));
    await page.goto(`${SITE}index.html`);
    await page.getByRole("alert").getByText("could not start, so the figures above are fixed").waitFor();
    await page.close();
  }
  consoleMessages.length = 0;
});

const readPlannerQueries = (page) =>
  page.evaluate(() =>
    [...document.links].filter(({ href }) => href.includes("planner")).map(({ search }) => search),
  );
const waitForQuery = (page, query) => page.waitForURL((url) => url.search === query);

test("the article opens with its address's values, and keeps the reader's there and in its links", async () => {
  const untouched = await openPage("index.html");
  await locatePart(untouched, "rate").click();
  const page = await openPage("index.html?hours=2d&rate=1000&from=feed#ttl");
  assert.deepEqual(await readResults(page), ["2,880,000", "549.32 MB"]);
  await locatePart(page, "rate").fill("2,500");
  await waitForQuery(page, "?hours=48&rate=2500&from=feed");
  assert.deepEqual([new URL(page.url()).hash, await page.evaluate("history.length")], ["#ttl", 2]);
  assert.equal(untouched.url(), `${SITE}index.html`);

  const staticPage = await newPage({ javaScriptEnabled: false });
  await staticPage.goto(`${SITE}index.html`);
  const parseQuery = (query) => Object.fromEntries(new URLSearchParams(query));
  assert.deepEqual(
    (await readPlannerQueries(page)).map(parseQuery),
    (await readPlannerQueries(staticPage)).map((query) => ({
      v: "2",
      hours: "48",
      rate: "2500",
      ...parseQuery(query),
    })),
  );
});

test("the article's address follows invalid text too, and Back from a section", async () => {
  const page = await openPage("index.html");
  await locatePart(page, "rate").fill("x");
  await page.getByRole("link", { name: "Capacity" }).click();
  await page.getByRole("button", { name: "48 h" }).click();
  await waitForQuery(page, "?hours=48&rate=x");
  await page.goBack();
  await page.waitForURL(`${SITE}index.html?hours=48&rate=x`);
  await locatePart(page, "rate").fill(`5${" ".repeat(9000)}x`);
  await waitForQuery(page, "?hours=48&rate=");
});

test("a reload or a link straight after typing has the value", async () => {
  const page = await openPage("index.html");
  await locatePart(page, "rate").selectText();
  await page.keyboard.type("2,500");
  await page.reload();
  assert.deepEqual(await readResults(page), ["3,600,000", "686.65 MB"]);
  assert.equal(await page.evaluate("sessionStorage.length"), 0);
  for (let step = 0; step < 60; step++) await locatePart(page, "rate").press("ArrowUp");
  await page.getByRole("link", { name: "Svix" }).press("Enter");
  await page.waitForURL(/planner.*rate=2560/);
  await page.goBack();
  await waitForQuery(page, "?hours=24&rate=2560");
});

test("a held key makes under 100 history updates in 30 seconds, and the last value lands", async () => {
  const page = await openPage("index.html");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.evaluate(() => {
    const replace = history.replaceState.bind(history);
    globalThis.updates = 0;
    history.replaceState = (...all) => (globalThis.updates++, replace(...all));
    const rate = document.querySelector("idempotency-calculator").shadowRoot.querySelector("#rate");
    for (let step = 0; step < 200; step++)
      setTimeout(() => rate.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp" })), step * 150);
  });
  await page.clock.runFor(30_500);
  assert.ok((await page.evaluate("updates")) < 100);
  await waitForQuery(page, "?hours=24&rate=300");
});

test("at 320 px, larger text grows the widget's hints and never scrolls the article sideways", async () => {
  const page = await openPage("index.html?hours=168&rate=10000", { viewport: { width: 320, height: 800 } });
  const hints = [];
  for (const percent of [100, 130, 150, 200]) {
    await page.evaluate((size) => (document.documentElement.style.fontSize = size), `${percent}%`);
    hints.push(
      await page.locator("#rate-hint").evaluate((hint) => parseFloat(getComputedStyle(hint).fontSize)),
    );
    assert.equal(await hasHorizontalScroll(page), false, `${percent}%`);
    assert.deepEqual(await findOverflowingElements(page), [], `${percent}%`);
  }
  assert.deepEqual(
    hints,
    hints.toSorted((a, b) => a - b),
  );
  assert.ok(hints.at(-1) >= 1.75 * hints[0], String(hints));
});

test("a reader changes both inputs in the article, and takes them to the planner", async () => {
  const page = await openPage("index.html");
  assert.deepEqual(await readResults(page), ["144,000", "27.47 MB"]);
  await page.getByLabel("Retry window (hours)").fill("168");
  await page.getByLabel("Unique keys per minute").fill("");
  await page.keyboard.type("10,000");
  assert.deepEqual(await readResults(page), ["100,800,000", "19,226.07 MB"]);
  const measured = await locatePart(page, "measured").textContent();

  await locatePart(page, "measured").getByRole("link").click();
  const used = (await page.locator("#used-bytes").getAttribute("value")) / 2 ** 20;
  assert.ok(measured.includes(`${used.toLocaleString("en", { maximumFractionDigits: 2 })} MB`));
  assert.equal(await page.locator("#rate").inputValue(), "10000");
});

test("the caret stays put, the wheel does nothing, and Shift steps by ten", async () => {
  const page = await openPage("index.html");
  const rate = locatePart(page, "rate");
  await rate.press("Home");
  await page.keyboard.type("2,");
  await rate.hover();
  await page.mouse.wheel(0, 120);
  assert.equal(await rate.inputValue(), "2,100");
  await rate.press("Shift+ArrowUp");
  assert.equal(await rate.inputValue(), "2110");
});

test("a preset can be clicked straight from a bad value", async () => {
  const page = await openPage("index.html", { viewport: { width: 320, height: 800 } });
  await locatePart(page, "hours").fill("x");
  await page.getByRole("button", { name: "48 h" }).click({ delay: 50 });
  assert.deepEqual(await readResults(page), ["288,000", "54.93 MB"]);
});

test("results are announced once for a run of keys", async () => {
  const page = await openPage("index.html");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const status = page.getByRole("status");
  for (const text of ["1", "12", "120"]) {
    await locatePart(page, "rate").fill(text);
    await page.clock.runFor(500);
    assert.equal(await status.textContent(), "");
  }
  await page.clock.runFor(500);
  assert.equal(await status.textContent(), "172,800 keys stored, 32.96 MB of memory");
});

const PATHS = ["index.html", "embed.html?hours=168&rate=10000", "embed.html?hours=0&rate=x"];

for (const address of PATHS) {
  test(`${address.slice(0, 40)} passes axe and fits, in light, dark and forced colours`, async () => {
    for (const [width, options] of [
      [320, { colorScheme: "light" }],
      [1280, { colorScheme: "dark" }],
      [320, { forcedColors: "active" }],
    ]) {
      const page = await openPage(address, { ...options, viewport: { width, height: 800 } });
      await assertAccessible(page);
      assert.equal(await hasHorizontalScroll(page), false);
    }
  });
}

test("nothing shifts as the article starts", async () => {
  for (const width of [320, 375, 480, 768, 1280]) {
    assert.equal(await measureLayoutShift(`${SITE}index.html`, width), 0, `at ${width} px`);
  }
});

async function listDownloads(page) {
  const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.ok(urls.every((url) => url.startsWith(SITE) || url.endsWith("favicon.ico")));
  return urls.filter((url) => url.startsWith(SITE)).map((url) => url.slice(SITE.length));
}

const waitForIdle = (page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 100))));

test("the article prefetches the planner, but only once the widget has started", async () => {
  const page = await newPage();
  const requested = [];
  page.on("request", (request) => requested.push(request.url().slice(SITE.length)));
  const wasmRoute = new Promise((resolve) => page.route("**/widget_bg.wasm", resolve));
  await page.goto(`${SITE}index.html`);
  await waitForIdle(page);
  assert.deepEqual(requested.splice(0).sort(), ["idempotency-calculator.js", "index.html", "widget_bg.wasm"]);
  const prefetch = page.waitForRequest("**/start-planner.js");
  await (await wasmRoute).continue();
  await prefetch;
  assert.deepEqual(requested, ["planner_bg.wasm", "start-planner.js"]);
});

test("nothing is prefetched for a reader who saves data, or in anyone else's page", async () => {
  const saving = await newPage();
  await saving.addInitScript("Object.defineProperty(navigator.connection, 'saveData', { value: true })");
  await saving.goto(`${SITE}index.html`);
  const linked = await openHostPage(SCRIPT + TAG.replace(">", ` planner="${SITE}planner.html">`));
  for (const page of [saving, linked, await openPage("embed.html")]) {
    await page.locator("#hours").waitFor();
    await waitForIdle(page);
    assert.equal(await page.locator("link[rel=prefetch]").count(), 0);
    assert.deepEqual((await listDownloads(page)).sort(), ["idempotency-calculator.js", "widget_bg.wasm"]);
  }
});
