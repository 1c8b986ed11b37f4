// After any edits, the screen, the printout, the Markdown, the link and the command agree.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { CLIPBOARD, copyWithButton, DESKTOP, runPlanCommand } from "./planner-page.js";
import { openPage } from "../../../tests/browser/setup.js";

const EDITS = Object.entries(JSON.parse(readFileSync("tests/support/edits.json", "utf8")));
const TEXT_SELECTOR = "main section :is(.verdict, .text, .note:not(.source), data, pre[id], td)";

/** Returns a seeded function that picks an item from a list. */
const createPicker = (seed) => (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];

/** Sets a field as an edit does, whether or not its disclosure is open. */
const editField = (page, id, text) =>
  page.locator(`#${id}`).evaluate((field, text) => {
    field.value = text;
    for (const type of ["input", "change", "blur"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }, text);

/** The texts of a printout, which has every file. */
async function readTexts(page) {
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  return page.locator("main :is(section > :not(.visually-hidden), .printed, summary)").allTextContents();
}

async function assertAgreement(page) {
  const shown = await readTexts(page);
  const link = await copyWithButton(page, "Copy link");
  const reopened = await openPage(link, DESKTOP);
  assert.deepEqual(shown, await readTexts(reopened), link);
  await reopened.context().close();

  const printed = (await page.locator(".printed").textContent()).split("\n");
  const invalid = await page.locator("[aria-invalid]").count();
  assert.equal(printed.filter((line) => line.endsWith("not valid")).length, invalid, link);
  if (invalid) return false;

  const texts = [await copyWithButton(page, "Copy as Markdown"), runPlanCommand(link, "--all")].map((text) =>
    text.replace(/\*\*|`/g, ""),
  );
  for (const pageText of [...printed, ...(await page.locator(TEXT_SELECTOR).allTextContents())])
    for (const text of texts)
      assert.ok(text.includes(pageText.replace(/\*\*|`/g, "")), `${pageText}\n${link}`);

  const json = JSON.parse(runPlanCommand(link, "--json"));
  const results = await page
    .locator("data, pre[id]")
    .evaluateAll((elements) => elements.map((element) => [element.id, element.value ?? element.textContent]));
  for (const [id, value] of results) assert.equal(String(json[id.replaceAll("-", "_")]), value, id);
  return true;
}

test("outputs agree for saved links", async () => {
  for (const { link } of JSON.parse(readFileSync("tests/data/links.json", "utf8")))
    assert.ok(await assertAgreement(await openPage(link, { ...CLIPBOARD, ...DESKTOP })));
});

test("outputs agree after an edit makes another field valid", async () => {
  const page = await openPage("planner.html?v=2&rate=2400&peak-rate=2000", { ...CLIPBOARD, ...DESKTOP });
  await editField(page, "rate", "1200");
  assert.ok(await assertAgreement(page));
});

test("outputs agree after random edits", async () => {
  let completeCount = 0;
  for (let seed = 1; seed <= 4; seed++) {
    const [page, pick] = [await openPage("planner.html", { ...CLIPBOARD, ...DESKTOP }), createPicker(seed)];
    for (let round = 0; round < 4; round++) {
      for (let count = 0; count < 5; count++) {
        const [id, texts] = pick(EDITS);
        await editField(page, id, pick(texts));
      }
      if (await assertAgreement(page)) completeCount++;
    }
  }
  assert.ok(completeCount >= 6, `only ${completeCount} plans were complete`);
});
