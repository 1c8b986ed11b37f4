// Accessibility rules, horizontal overflow and layout shift, in each state of the planner.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertAccessible,
  hasHorizontalScroll,
  measureLayoutShift,
  openPage,
  SITE,
} from "../../../tests/browser/setup.js";

const STATES = [
  "planner.html",
  "planner.html?hours=168&rate=10000&key-bytes=512&response-bytes=65536&budget-mb=9999999&retries=sidekiq",
  "planner.html?retries=shopify&budget-mb=512&retires=x",
  "planner.html?v=2&hours=400d&rate=6M&response-bytes=8MB&library=unknown&headroom=500&peak-rate=6M",
  "planner.html?v=2&host=memorystore-valkey&library=asgi-idempotency-header&retries=stripe&hours=20s",
  `planner.html?hours=0&rate=x&server=x&key-bytes=&response-bytes=0&budget-mb=x&retries=${"W".repeat(50)}`,
];

for (const address of STATES) {
  test(`${address.slice(0, 40)} passes axe and fits, in light, dark and forced colours`, async () => {
    for (const [width, options] of [
      [320, { colorScheme: "light" }],
      [1280, { colorScheme: "dark" }],
      [320, { forcedColors: "active" }],
    ]) {
      const page = await openPage(address, { ...options, viewport: { width, height: 800 } });
      await page
        .locator("details")
        .evaluateAll((elements) => elements.forEach((element) => (element.open = true)));
      await assertAccessible(page);
      assert.equal(await hasHorizontalScroll(page), false);
    }
  });
}

test("the planner starts with no layout shift", async () => {
  const url = `${SITE}planner.html?retries=svix&budget-mb=20`;
  for (const width of [320, 375, 480, 768, 1280]) {
    assert.equal(await measureLayoutShift(url, width), 0, `at ${width} px`);
  }
});
