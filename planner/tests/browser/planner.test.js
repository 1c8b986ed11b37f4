import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  clickButton,
  CLIPBOARD,
  copyWithButton,
  DESKTOP,
  isInViewport,
  openHostTable,
  pasteText,
  readValue,
} from "./planner-page.js";
import { newPage, openPage, consoleMessages, SITE } from "../../../tests/browser/setup.js";

test("the main flow yields a TTL, shards, a node type, settings, alerts and a link", async () => {
  const page = await openPage("planner.html", { ...CLIPBOARD, ...DESKTOP });
  await page.getByLabel("Sender 1").selectOption({ label: "Stripe webhooks" });
  await page.locator("#summary").getByText("This plan is not safe.", { exact: true }).waitFor();
  await clickButton(page, "Use 90 hours");
  await page.getByText("before the key expires.").waitFor();
  assert.equal(await page.locator("section:focus h2").textContent(), "Retries");
  assert.equal(await page.getByRole("button", { name: "Use 90 hours" }).count(), 0);
  await page.getByLabel("Rate", { exact: true }).fill("400/s");
  await page.getByText("A daily peak").click();
  await page.getByLabel("Peak rate").fill("2,500/s");
  await page.getByLabel("Peak length").fill("4");
  assert.equal(await page.locator("#live-keys").textContent(), "250,560,000");

  await pasteText(page, readFileSync("tests/data/responses/nested.json", "utf8"));
  await page
    .getByLabel("Library", { exact: true })
    .selectOption({ label: "Powertools for AWS Lambda, Python" });
  await openHostTable(page);
  await clickButton(page, "Amazon ElastiCache");
  await page.locator("summary").getByText("Server: Valkey 9.0").waitFor();
  for (const id of ["live-keys", "used-bytes", "maxmemory-bytes", "node"])
    assert.ok(await isInViewport(page.locator(`#${id}`)), `${id} stays in view`);
  assert.match(await copyWithButton(page, "Copy app.py"), /expires_after_seconds=324000/);

  const [node, shards] = [await readValue(page, "node"), await readValue(page, "shards")];
  assert.match(
    await copyWithButton(page, "Copy create-store.sh"),
    new RegExp(`${node}.*groups ${shards} .*--durability sync`, "s"),
  );
  assert.match(await copyWithButton(page, "Copy alerts.yml"), /redis_memory_used_bytes\{.*?\} > \d+/);
  const reopened = await openPage(await copyWithButton(page, "Copy link"), DESKTOP);
  assert.equal(await page.getByText("Copied.").count(), 1);
  assert.deepEqual(
    await reopened.locator("#summary data").allTextContents(),
    await page.locator("#summary data").allTextContents(),
  );
  assert.ok(await isInViewport(reopened.locator("#summary")), "the whole answer is on the first screen");
});

test("the server list shows the host's substitute, and restores the requested server", async () => {
  const page = await openPage("planner.html?v=2&host=elasticache&server=redis-8.8");
  assert.equal(await readValue(page, "server"), "valkey-9.0");
  assert.ok(await page.locator("#server [value='redis-7.4']").evaluate((option) => option.disabled));
  await openHostTable(page);
  await clickButton(page, "Self-hosted");
  assert.equal(await readValue(page, "server"), "redis-8.8");
  assert.equal(await page.locator("#server option:disabled").count(), 0);
});

test("senders are added and removed beside the typed waits, which survive a reload", async () => {
  const page = await openPage("planner.html");
  await page.locator("#retries").fill("5s, 5m, 30m");
  await page.getByLabel("Sender 1").selectOption("shopify");
  await page.getByLabel("Sender 2").selectOption("stripe");
  await page.reload();
  assert.equal(await page.locator("#retries").inputValue(), "shopify, stripe, 5s, 5m, 30m");
  const readSenders = () =>
    page.locator(".senders select").evaluateAll((selects) => selects.map(({ value }) => value));
  assert.deepEqual(await readSenders(), ["shopify", "stripe", ""]);
  assert.match(await page.locator(".group .verdict").first().textContent(), /Stripe/);
  await page.getByLabel("Sender 1").selectOption("");
  assert.deepEqual(await readSenders(), ["stripe", ""]);
  await page.getByLabel("Sender 1").selectOption("");
  assert.equal(await readValue(page, "retries"), "5s, 5m, 30m");
});

test("the keyboard steps through the senders without losing the focus or the typed waits", async () => {
  const page = await openPage("planner.html");
  await page.locator("#retries").fill("5s, 5m, 30m");
  await page.locator("#retries").press("Tab");
  await page.keyboard.press("ArrowDown");
  assert.equal(await readValue(page, "retries"), "adyen, 5s, 5m, 30m");
  await page.keyboard.press("ArrowUp");
  assert.equal(await readValue(page, "retries"), "5s, 5m, 30m");
});

test("a host row that needs more shards selects its host and those shards", async () => {
  const page = await openPage(
    "planner.html?v=2&retries=stripe&hours=90&rate=3000/s&library=article&response-bytes=1214",
  );
  await openHostTable(page);
  const row = page.locator("[data-host=elasticache]");
  const [, nodeType, shardCount] = /(\S+), if you use (\d+) shards/.exec(await row.innerText());
  await row.click();
  assert.deepEqual([await readValue(page, "node"), await readValue(page, "shards")], [nodeType, shardCount]);
  assert.equal(await page.locator("#summary [data-severity=bad]").count(), 0);
});

test("a ceiling links to the measurement guide", async () => {
  const page = await openPage("planner.html?v=2&library=unknown");
  await clickButton(page, "How to measure your library");
  assert.ok(await isInViewport(page.locator("#measure:focus")));
  await page.locator("#library").selectOption("article");
  assert.equal(await page.getByRole("button", { name: "How to measure your library" }).count(), 0);
});

test("the stacked bar's segments are proportional to the parts of maxmemory", async () => {
  const page = await openPage("planner.html?v=2&rate=10000&headroom=50", DESKTOP);
  const labels = await page.locator(".memory-bar li").allTextContents();
  const widths = await page
    .locator(".memory-bar span")
    .evaluateAll((spans) => spans.map((span) => span.offsetWidth));
  assert.equal(widths.length, labels.length);
  const getWidth = (label) => widths[labels.findIndex((text) => text.startsWith(label))];
  assert.ok(Math.abs(getWidth("Live keys") - 2 * getWidth("Headroom")) <= 2, String(widths));
});

test("Enter separates waits, and changes no other text", async () => {
  const page = await openPage("planner.html");
  await page.locator("#retries").pressSequentially("1h\n30m\n\n10s\n");
  await page.getByText("● Replayed: 3 retries").waitFor();
  await page.locator("#retries").press("Shift+Home");
  await page.keyboard.press("Enter");
  assert.equal(await readValue(page, "retries"), "1h, 30m, 10s, ");
  for (const text of ["stripe", "5s, factor 2, 9 retries"]) {
    await page.locator("#retries").fill(text);
    const hours = await readValue(page, "safe-hours");
    await page.keyboard.press("Enter");
    assert.deepEqual([await readValue(page, "safe-hours"), hours !== null], [hours, true]);
  }
});

test("an invalid link value is shown escaped at its field, and fixing it restores the results", async () => {
  const page = await openPage("planner.html");
  const ids = await page
    .locator(".field :is(input, select):not(.senders *)")
    .evaluateAll((elements) => elements.map(({ id }) => id));
  assert.equal(ids.length, 18);
  for (const id of ids) {
    await page.goto(
      `${SITE}planner.html?${new URLSearchParams({ v: "2", utm_source: "x", [id]: "<img src=x>" })}`,
    );
    await page.locator(`#${id}-error:not(:empty)`).waitFor();
    assert.deepEqual(
      await page.locator("[aria-invalid], img").evaluateAll((elements) => elements.map(({ id }) => id)),
      [id],
    );
    const field = page.locator(`#${id}`);
    if (["server", "host", "library"].includes(id)) await field.selectOption({ index: 0 });
    else await field.fill({ retries: "1h", "attempt-timeout": "1s", "peak-rate": "200" }[id] ?? "2");
    assert.notEqual(await readValue(page, "maxmemory-bytes"), null, id);
  }
});

test("pasted lines are waits in the retries field, and an error in other fields", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  await pasteText(page, "1h\r\n30m\r\n", "retries");
  await page.getByText("● Replayed: 2 retries").waitFor();
  await page.locator("#rate").selectText();
  await pasteText(page, "5\n100", "rate");
  await page.getByText("That is two numbers.").waitFor();
  await pasteText(page, "5".repeat(20e6), "hours");
  await page.getByText("That text is too long.").waitFor();
});

test("the timeline draws markers only for published retry times", async () => {
  const page = await openPage("planner.html?retries=svix");
  const countMarkers = async (lane) =>
    (await page.locator(`path.${lane}`).getAttribute("d")).split("h").length - 1;
  assert.deepEqual([await countMarkers("replayed"), await countMarkers("repeated")], [6, 1]);
  await page.getByLabel("Sender 1").selectOption("stripe");
  assert.deepEqual([await countMarkers("replayed"), await countMarkers("repeated")], [0, 0]);
  await clickButton(page, "Plan for the longer schedule");
  await clickButton(page, "Use 900 hours");
  await page.getByText("● Replayed: every retry").waitFor();
});

test("the chart plots the daily cycle below maxmemory", async () => {
  const page = await openPage("planner.html?v=2&hours=2&peak-rate=1000&request-bytes=1024");
  const readYCoordinates = async (name) =>
    (await page.locator(`path.${name}`).getAttribute("d"))
      .match(/\d+/g)
      .filter((_, index) => index % 2)
      .map(Number);
  assert.ok((await readYCoordinates("limit"))[0] < Math.min(...(await readYCoordinates("memory"))));
  // Two hours hold from 12,000 to 66,000 keys.
  await page.getByText("moves between 11.7 MB and 64.5 MB").waitFor();
});

test("a plan with an invalid field is not copied as Markdown", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  assert.ok((await copyWithButton(page, "Copy as Markdown")).includes(`(<${page.url()}>)`));
  await page.locator("#retries").fill("soon");
  assert.equal(await page.getByText("Copied.").count(), 0);
  await clickButton(page, "Copy as Markdown");
  await page.getByText("Nothing was copied. Fix the marked fields first.").waitFor();
});

for (const [reason, clipboard] of [
  ["refuses", "{ writeText: () => Promise.reject(new Error()) }"],
  ["has no clipboard", "undefined"],
]) {
  test(`if the browser ${reason}, the text is shown for manual selection`, async () => {
    const page = await openPage("planner.html");
    await page.evaluate(`Object.defineProperty(navigator, "clipboard", { value: ${clipboard} })`);
    await clickButton(page, "Copy link");
    await page.getByText("The browser refused to copy.").waitFor();
    assert.ok(await page.locator("#summary").getByText(page.url()).isVisible());
  });
}

for (const [condition, prepare, message] of [
  ["its wasm is slow", (page) => page.route("**/*.wasm", () => {}), "the connection may be slow"],
  [
    "its wasm is missing",
    (page) => page.route("**/*.wasm", (route) => route.fulfill({ status: 404 })),
    "did not load",
  ],
  ["its script is missing", (page) => page.route("**/*.js", (route) => route.abort()), "did not load"],
  ["WebAssembly is off", (page) => page.addInitScript("delete globalThis.WebAssembly"), "blocks WebAssembly"],
]) {
  test(`a status message is shown when ${condition}`, async () => {
    const page = await newPage();
    await prepare(page);
    await page.goto(`${SITE}planner.html`, { waitUntil: "commit" });
    await page.getByText(message).waitFor();
    assert.equal(await page.locator("body > p:visible").count(), 1);
    await page.close();
    consoleMessages.length = 0;
  });
}
