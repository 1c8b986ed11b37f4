// The planner's paste box.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  clickButton,
  CLIPBOARD,
  copyWithButton,
  pasteText,
  waitForParameter,
  readValue,
} from "./planner-page.js";
import { openPage } from "../../../tests/browser/setup.js";

const JAPANESE = readFileSync("tests/data/responses/japanese.json", "utf8");
const readSize = (page) => readValue(page, "response-bytes");

test("entering a size sets the library to unknown, unless it is none", async () => {
  for (const enterSize of [
    (page) => page.locator("#response-bytes").fill("1214"),
    (page) => pasteText(page, "{}"),
    (page) => clickButton(page, "Adyen payment"),
  ]) {
    const page = await openPage("planner.html", CLIPBOARD);
    await enterSize(page);
    await waitForParameter(page, "library", "unknown");
    await page.locator("#library").selectOption("none");
    await enterSize(page);
    assert.equal(await readValue(page, "library"), "none");
  }
});

test("undo after a paste restores the plan", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  const readPlan = () => Promise.all(["library", "maxmemory-bytes"].map((id) => readValue(page, id)));
  const before = await readPlan();
  await pasteText(page, JAPANESE);
  assert.notDeepEqual(await readPlan(), before);
  await page.keyboard.press("ControlOrMeta+Z");
  assert.deepEqual(await readPlan(), before);
});

test("a pasted response is retained after a preset and arrow keys", async () => {
  const page = await openPage("planner.html?v=2&library=django-idempotency-key", CLIPBOARD);
  await pasteText(page, JAPANESE);
  const used = await readValue(page, "used-bytes");
  await page.locator("#response-bytes").press("ArrowUp");
  await page.keyboard.press("ArrowDown");
  assert.equal(await readValue(page, "used-bytes"), used);
  await clickButton(page, "Adyen payment");
  assert.deepEqual([await readSize(page), await readValue(page, "paste")], ["343", JAPANESE]);
  await clickButton(page, "Use the pasted response again");
  assert.equal(await readValue(page, "used-bytes"), used);
  await page.locator("#response-bytes").fill("");
  await clickButton(page, "Use the pasted response again");
  assert.equal(await readValue(page, "used-bytes"), used);
});

test("JSON is measured minified, and a stored value verbatim", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  await pasteText(page, '{\r\n  "a": "€😀"\r\n}');
  await page.getByText("Counted 15 bytes once minified, from 20 bytes.").waitFor();
  await page.locator("#library").selectOption("none");
  assert.equal(await readSize(page), "20");
});

test("pasted text is never stored or sent, and the link reproduces the figures", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  const requests = [];
  page.on("request", (request) => requests.push([request.url(), request.postData()]));
  await pasteText(page, JSON.stringify({ canary: "ありがとう".repeat(50) }));
  await page.getByText("Key and headroom").click();
  await page.locator("#key-bytes").fill("canary-key-0001");
  await page.getByText("Counted as a key of 15 bytes.").waitFor();
  await waitForParameter(page, "key-bytes", "15");
  const persisted = await page.evaluate(() =>
    JSON.stringify([location, history.state, localStorage, sessionStorage, document.cookie]),
  );
  assert.doesNotMatch(persisted + (await copyWithButton(page, "Copy as Markdown")), /canary/);
  // The Markdown needs the module that renders the files, whose request carries no data.
  assert.deepEqual(requests, [[new URL("files_bg.wasm", page.url()).href, null]]);
  assert.equal(
    await readValue(await openPage(page.url()), "used-bytes"),
    await readValue(page, "used-bytes"),
  );
});

test("the text area supports editing and undo at any length", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  await pasteText(page, `id=0000\r\n${"line\r\n".repeat(3000)}`);
  assert.equal(await readSize(page), "15008");
  await page.keyboard.press("x");
  assert.equal(await readSize(page), "15009");
  await page.locator("#paste").evaluate((textarea) => textarea.setSelectionRange(3, 7));
  await pasteText(page, "123456");
  assert.equal(await readSize(page), "15011");
  await page.keyboard.press("ControlOrMeta+Z");
  assert.equal(await readSize(page), "15009");

  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.press("Backspace");
  assert.equal(await readSize(page), "164");
});

test("a paste over the limit is rejected without changing the plan", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  await pasteText(page, "{}");
  // Too many characters, and then few enough characters but too many bytes.
  for (const text of ["x".repeat(50e6), "€".repeat(3e6)]) {
    await pasteText(page, text);
    await page.getByText("That is over the limit of 8 MB, so it was not used.").waitFor();
    assert.deepEqual([await readSize(page), await readValue(page, "paste")], ["2", "{}"]);
  }
  await clickButton(page, "Adyen payment");
  assert.equal(await page.locator("[aria-invalid]").count(), 0);
});
