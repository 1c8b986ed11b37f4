// The plan in the page's URL.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { waitForParameter, readValue } from "./planner-page.js";
import { newPage, openPage, SITE } from "../../../tests/browser/setup.js";

test("saved links restore their fields and results", async () => {
  for (const { link, fields, results } of JSON.parse(readFileSync("tests/data/links.json", "utf8"))) {
    const page = await openPage(link);
    for (const [id, expected] of Object.entries({ ...fields, ...results }))
      assert.equal(await readValue(page, id), expected, `${id} of ${link}`);
    assert.equal(await page.locator("[aria-invalid]").count(), 0);
  }
});

test("a misspelled parameter is reported, and a tracking parameter is ignored", async () => {
  const page = await openPage("planner.html?v=2&retires=paypal&amp;hours=90&utm_source=x&ref=y&fbclid=z");
  const names = (await page.getByRole("alert").textContent()).match(/“.*?”/g);
  assert.deepEqual(names, ["“retires”", "“retries”", "“amp;hours”", "“hours”"]);
  assert.equal(await (await openPage("planner.html?v=2&utm_source=x")).getByRole("alert").count(), 0);
});

test("a reload during startup restores the URL's plan, not the previous plan", async () => {
  const page = await openPage("planner.html");
  await page.locator("#rate").fill("77");
  await page.route("**/*.wasm", () => {}, { times: 1 });
  await page.goto(`${SITE}planner.html?v=2&rate=5`, { waitUntil: "commit" });
  await page.locator("#loading").waitFor();
  await page.reload();
  assert.equal(await page.locator("#rate").inputValue(), "5");
});

test("a link with a later version is rejected", async () => {
  const page = await newPage();
  await page.goto(`${SITE}planner.html?v=3&hours=1`);
  await page.getByText("This link is from a later release").waitFor();
  assert.ok(await page.getByRole("link", { name: "Start a new plan" }).isVisible());
  assert.match(page.url(), /v=3&hours=1$/);
});

test("key repeat throttles history updates, and a reload keeps the last value", async () => {
  const page = await openPage("planner.html");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  const historyLength = await page.evaluate(() => {
    const replace = history.replaceState.bind(history);
    globalThis.updates = 0;
    history.replaceState = (...args) => (globalThis.updates++, replace(...args));
    return history.length;
  });
  for (let tick = 0; tick < 300; tick++) {
    await page.clock.runFor(100);
    await page.locator("#rate").press("ArrowUp");
  }
  assert.ok((await page.evaluate("updates")) <= 100, "Safari's limit for 30 seconds");
  assert.doesNotMatch(page.url(), /rate=400/);
  await page.reload();
  assert.equal(await page.locator("#rate").inputValue(), "400");
  await page.clock.resume();
  await waitForParameter(page, "rate", "400");
  assert.deepEqual(await page.evaluate("[history.length, sessionStorage.length]"), [historyLength, 0]);
});

test("an edit during a slow reload is restored for that URL only", async () => {
  const page = await openPage("planner.html");
  await waitForParameter(page, "rate", "100");
  await page.route(/planner\.html/, (route) => setTimeout(() => route.continue(), 600));
  await page.evaluate(() =>
    setTimeout(() => {
      const rate = document.querySelector("#rate");
      rate.value = "77";
      rate.dispatchEvent(new Event("input"));
    }, 300),
  );
  await page.reload();
  assert.equal(await page.locator("#rate").inputValue(), "77");
  await page.goto(`${SITE}planner.html?v=2&rate=5`);
  assert.equal(await page.locator("#rate").inputValue(), "5");
});

test("1,000 waits are stored in the fragment, and 1,001 are rejected", async () => {
  const page = await openPage("planner.html");
  const waits = Array(1000).fill("100 seconds").join(", ");
  await page.locator("#retries").fill(waits);
  await page.waitForURL((url) => url.hash.includes("retries") && url.search === "");
  await page.reload();
  assert.equal(await page.locator("#retries").inputValue(), waits);
  assert.equal(await readValue(page, "first-unprotected-retry"), "864");

  await page.evaluate(() => (location.hash = location.hash.replace("retries=", "retries=1s%2C")));
  await page.getByText("That is more than 1,000 waits.").waitFor();
});
