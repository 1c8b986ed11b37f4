// The planner's layout, scrolling and focus order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { retryUntilSuccess } from "../../../tools/harness/js/wait.js";
import { clickButton, DESKTOP, isInViewport, openHostTable, readValue } from "./planner-page.js";
import { openPage } from "../../../tests/browser/setup.js";

const PHONE = { viewport: { width: 320, height: 640 } };
const FULL_PLAN =
  "planner.html?v=2&retries=stripe&peak-rate=500&library=unknown&headroom=40&host=elasticache&shards=2&budget-mb=r7g.large";
const getBoxes = (page, ...selectors) =>
  Promise.all(selectors.map((item) => page.locator(item).boundingBox()));

test("on a desktop, the answer is in the viewport from every field", async () => {
  const page = await openPage(FULL_PLAN, DESKTOP);
  const answer = page.locator("#summary");
  const parts = [
    answer.locator(".verdict"),
    ...["#maxmemory-bytes", "#node", "#longest-hours", "#highest-rate"].map((id) => answer.locator(id)),
    answer.getByRole("table", { name: "What a failure can lose" }),
    answer.getByRole("button", { name: "Copy link" }),
  ];
  for (const field of await page.locator("fieldset :is(input, select, textarea)").all()) {
    await field.focus();
    for (const part of [field, ...parts]) assert.ok(await isInViewport(part), `${part} from ${field}`);
  }
});

test("results are beside their fieldset on a desktop, and below it on a phone", async () => {
  const [wide, phone] = [await openPage(FULL_PLAN, DESKTOP), await openPage(FULL_PLAN, PHONE)];
  for (const [field, result] of [
    ["hours", "Shortest safe TTL"],
    ["rate", "Keys alive at once"],
    ["response-bytes", "Memory for all the keys"],
    ["host", "Node type"],
    ["budget-mb", "Longest TTL that fits"],
  ]) {
    const selectors = [`fieldset:has(#${field})`, `fieldset:has(#${field}) + .results`];
    const [left, right] = await getBoxes(wide, ...selectors);
    assert.ok(right.x >= left.x + left.width && right.y === left.y, field);
    const [above, below] = await getBoxes(phone, ...selectors);
    assert.ok(Math.abs(below.y - above.y - above.height) < 30, field);
    for (const page of [wide, phone])
      assert.ok(await page.locator(selectors[1]).getByText(result).isVisible(), result);
  }
});

test("on a phone, the answer bar shows the verdict and scrolls to the answer", async () => {
  const page = await openPage("planner.html?retries=svix&budget-mb=512", PHONE);
  const bar = page.getByRole("button", { name: "See the answer" });
  assert.match(await bar.textContent(), /^This plan is not safe\.\nmaxmemory: \d+ MB/);
  assert.ok(await isInViewport(bar));
  await bar.click();
  assert.ok(await isInViewport(page.locator("#maxmemory-bytes")));
  assert.equal(await page.locator("input[inputmode]").count(), 0, "every field can take a unit");
});

test("on a phone, a library setting does not wrap inside its number", async () => {
  const page = await openPage("planner.html?v=2&library=powertools-python&hours=30d", PHONE);
  const lines = await page
    .locator(".group:has(#library) code", { hasText: "2592000" })
    .evaluate(({ firstChild: text }) => {
      const [range, index] = [new Range(), text.data.indexOf("2592000")];
      range.setStart(text, index);
      range.setEnd(text, index + 7);
      return range.getClientRects().length;
    });
  assert.equal(lines, 1);
});

test("the answer's buttons jump to the most severe problem, an invalid field and the setup", async () => {
  const page = await openPage("planner.html?v=2&budget-mb=1", DESKTOP);
  await clickButton(page, "Show the problem");
  assert.ok(await isInViewport(page.locator("section:focus [data-severity=bad]")));
  await clickButton(page, "Setup");
  assert.ok(await isInViewport(page.getByRole("button", { name: "Download all files" })));
  await page.locator("#rate").fill("x");
  await page.locator("#rate").blur();
  await clickButton(page, "Show the problem");
  assert.equal(await page.evaluate("document.activeElement.id"), "rate");
});

test("tab order is top to bottom, and the keyboard selects a host row", async () => {
  const page = await openPage(FULL_PLAN, DESKTOP);
  const tops = await page
    .locator("fieldset :is(input, textarea)")
    .evaluateAll((all) => all.map((field) => field.getBoundingClientRect().top));
  assert.deepEqual(
    tops,
    tops.toSorted((a, b) => a - b),
  );
  await openHostTable(page);
  await page.getByRole("button", { name: "Self-hosted" }).focus();
  for (const key of ["Tab", "Tab", "Tab", "Space"]) await page.keyboard.press(key);
  assert.equal(await page.locator("#host").inputValue(), "memorystore-valkey");
  assert.ok(await isInViewport(page.locator("#hosts [aria-pressed=true]:focus")));
});

test("a control keeps its viewport position when results above it resize", async () => {
  for (const [options, anchoring] of [
    [DESKTOP, "auto"],
    [DESKTOP, "none"],
    [PHONE, "auto"],
    [PHONE, "none"],
  ]) {
    const page = await openPage(FULL_PLAN, options);
    await openHostTable(page);
    await page.addStyleTag({ content: `* { overflow-anchor: ${anchoring} }` });
    const waitForFrames = () =>
      page.evaluate(
        () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
      );
    for (const [selector, action] of [
      ["#replicas", (field) => field.fill("")],
      ["#replicas", (field) => field.press("2")],
      ["#host", (field) => field.selectOption("self-hosted")],
      ["[data-host=azure-managed] button", (button) => button.click()],
    ]) {
      const control = page.locator(selector);
      await control.evaluate((item) => item.scrollIntoView({ block: "center" }));
      await waitForFrames();
      const { y } = await control.boundingBox();
      await action(control);
      await waitForFrames();
      const shiftPx = (await control.boundingBox()).y - y;
      assert.ok(
        Math.abs(shiftPx) < 2,
        `${selector} shiftPx by ${shiftPx} index ${options.viewport.width}, ${anchoring}`,
      );
    }
  }
});

test("at 1,280 px, the default page and a typical plan are at most 4,000 px tall", async () => {
  const typicalQuery = "?v=2&retries=stripe&hours=90&rate=400&library=powertools-python&response-bytes=1214";
  for (const query of ["", typicalQuery]) {
    const page = await openPage(`planner.html${query}`, DESKTOP);
    const heightPx = await page.evaluate("document.documentElement.scrollHeight");
    assert.ok(heightPx <= 4000, `${heightPx} px for "${query}"`);
  }
});

test("on a phone, each error is directly below its input and above the answer bar", async () => {
  const page = await openPage(FULL_PLAN, { viewport: { width: 360, height: 740 } });
  const ids = await page.locator("fieldset input").evaluateAll((inputs) => inputs.map(({ id }) => id));
  assert.ok(ids.length >= 15);
  for (const id of ids) {
    const [input, originalText] = [page.locator(`#${id}`), await readValue(page, id)];
    await input.evaluate((element) => element.scrollIntoView({ block: "end" }));
    await input.fill("1 x ?");
    await input.press("Enter");
    await page.locator(`#${id}-error:not(:empty)`).waitFor();
    await retryUntilSuccess(async () => {
      const [field, error, bar] = await getBoxes(page, `#${id}`, `#${id}-error`, ".answer-bar");
      const gapPx = error.y - field.y - field.height;
      assert.ok(gapPx >= 0 && gapPx <= 8, `${id}: a gap of ${gapPx} px`);
      assert.ok(
        field.y >= 0 && error.y + error.height <= bar.y,
        `${id}: ${JSON.stringify({ field, error, bar })}`,
      );
    });
    await input.fill(originalText);
  }
});

test("the library's setting and the daily total are next to their fields", async () => {
  const query = "?v=2&hours=90&rate=40000 a day&peak-rate=20/s&peak-hours=2&library=powertools-python";
  for (const options of [DESKTOP, PHONE]) {
    const page = await openPage(`planner.html${query}`, options);
    await page.locator("#library").evaluate((select) => select.scrollIntoView({ block: "center" }));
    const setting = page.locator(".group:has(#library) code", { hasText: "expires_after_seconds=324000" });
    assert.ok(await isInViewport(setting));
    assert.ok(await page.locator(".group:has(#rate) tr", { hasText: "180,667" }).isVisible());
  }
});
