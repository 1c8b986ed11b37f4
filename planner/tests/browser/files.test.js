// The setup steps and their files, on screen, on disk and on paper.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { consoleMessages, openPage } from "../../../tests/browser/setup.js";
import { readDirectory } from "../../../tests/support/site.js";
import {
  clickButton,
  CLIPBOARD,
  copyWithButton,
  isInViewport,
  readValue,
  runPlanCommand,
} from "./planner-page.js";

const PLAN = "planner.html?v=2&retries=stripe&hours=90&library=article&response-bytes=1214&replicas=2";

async function downloadWithButton(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), clickButton(page, name)]);
  return { fileName: download.suggestedFilename(), path: await download.path() };
}

test("each file starts closed, and copies and downloads as it is shown", async () => {
  const page = await openPage(PLAN, CLIPBOARD);
  const fileNames = [];
  for (const listing of await page.locator("ol.steps > li .listing:has(.download)").all()) {
    const fileName = await listing.locator("summary b").textContent();
    const content = listing.locator("pre[id]");
    assert.equal(await content.isVisible(), false, fileName);
    const download = await downloadWithButton(page, `Download ${fileName}`);
    const copiedText = await copyWithButton(page, `Copy ${fileName}`);
    await listing.locator("summary").click();
    const shownText = await content.innerText();
    assert.deepEqual(
      [download.fileName, readFileSync(download.path, "utf8"), copiedText],
      [fileName, shownText, shownText],
    );
    fileNames.push(fileName);
  }
  for (const fileName of ["redis.conf", "compose.yaml", "apply.sh", "alerts.yml"])
    assert.ok(fileNames.includes(fileName), fileName);
});

test("the script and the config both follow the plan's maxmemory", async () => {
  const page = await openPage("planner.html", CLIPBOARD);
  await page.locator("#rate").fill("5,000");
  const maxmemoryBytes = await readValue(page, "maxmemory-bytes");
  for (const [fileName, setting] of [
    ["apply.sh", `maxmemory='${maxmemoryBytes}'`],
    ["redis.conf", `maxmemory ${maxmemoryBytes / 2 ** 20}mb`],
  ]) {
    const { path } = await downloadWithButton(page, `Download ${fileName}`);
    assert.ok(readFileSync(path, "utf8").includes(setting), fileName);
    assert.ok((await copyWithButton(page, `Copy ${fileName}`)).includes(setting), fileName);
  }
});

for (const host of ["self-hosted", "elasticache"]) {
  test(`on ${host}, the archive has the files that plan --out writes`, async () => {
    using directory = mkdtempDisposableSync(join(tmpdir(), "planner-files-"));
    const page = await openPage(`${PLAN}&host=${host}`, CLIPBOARD);
    const { fileName, path } = await downloadWithButton(page, "Download all files");
    assert.equal(fileName, "idempotency-plan.tar");
    execFileSync("tar", ["xf", path, "-C", directory.path]);
    runPlanCommand(await copyWithButton(page, "Copy link"), "--out", join(directory.path, "expected"));
    const [actual, expected] = ["idempotency-plan", "expected"].map((name) =>
      Object.fromEntries(
        [...readDirectory(join(directory.path, name))].map(([path, { body }]) => [path, String(body)]),
      ),
    );
    assert.ok("/plan.json" in actual && "/alerts.yml" in actual);
    assert.deepEqual(actual, expected);
  });
}

test("a failed download of the archive is reported", async () => {
  const page = await openPage(PLAN);
  await page.route("**/files_bg.wasm", (route) => route.abort(), { times: 1 });
  await clickButton(page, "Download all files");
  await page.locator(".download-all").getByText("The download failed.").waitFor();
  consoleMessages.length = 0;
  await downloadWithButton(page, "Download all files");
  await page.getByText("Unpack with").waitFor();
});

test("opening a file loads its text, which then follows the plan", async () => {
  const page = await openPage(PLAN);
  await page.locator("summary", { hasText: "join.sh" }).click();
  await page.locator("#join", { hasText: "node_count='3'" }).waitFor();
  await page.locator("#replicas").fill("3");
  await page.locator("#join", { hasText: "node_count='4'" }).waitFor();
});

test("printing loads the text of every file before the pages are laid out", async () => {
  const page = await openPage(PLAN);
  await page.evaluate(() =>
    addEventListener("beforeprint", () => {
      globalThis.printedTexts = [...document.querySelectorAll("pre[id]")].map((pre) => [
        pre.id,
        pre.textContent,
      ]);
    }),
  );
  await page.pdf();
  const printedTexts = await page.evaluate(() => globalThis.printedTexts);
  const json = JSON.parse(runPlanCommand(page.url(), "--json"));
  assert.ok(printedTexts.length >= 8);
  for (const [id, text] of printedTexts) assert.equal(text, json[id.replaceAll("-", "_")], id);
});

test("an incomplete plan has no archive", async () => {
  const page = await openPage("planner.html?v=2&retries=soon");
  assert.ok(await page.getByRole("button", { name: "Download all files" }).isDisabled());
  assert.ok(await page.getByText("Fix the marked fields first.").isVisible());
});

test("a URL fragment opens the listing that it names, and scrolls to it", async () => {
  const page = await openPage(`${PLAN}#failover`);
  await page.locator("#failover:focus").waitFor();
  assert.ok(await isInViewport(page.locator("details:has(#failover) summary")));
});

test("in print, every file shows in one column, in dark ink, with the whole schedule and a link", async () => {
  const waits = Array.from({ length: 40 }, (_, index) => `${index + 1} min`).join(", ");
  const page = await openPage(`planner.html?budget-mb=60&retries=${waits}`, {
    colorScheme: "dark",
    ...CLIPBOARD,
  });
  const link = await copyWithButton(page, "Copy link");
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.locator("button:visible:not(#hosts *)").count(), 0);
  assert.ok(await page.getByText(waits).isVisible());
  assert.equal(await page.getByRole("link", { name: link }).getAttribute("href"), link);
  const listings = await page
    .locator("pre[id]")
    .evaluateAll((elements) =>
      elements.map((pre) => [
        pre.checkVisibility(),
        getComputedStyle(pre).color,
        pre.offsetWidth > 0.8 * innerWidth,
      ]),
    );
  assert.ok(listings.length >= 5);
  for (const listing of listings) assert.deepEqual(listing, [true, "rgb(31, 29, 26)", true]);
});
