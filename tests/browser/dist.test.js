// The size and the contents of the files in dist/.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";
import { brotliCompressSync } from "node:zlib";
import { readDirectory } from "../support/site.js";
import { openHostPage, openPage, SCRIPT, SITE, TAG } from "./setup.js";

async function listDownloads(page) {
  const urls = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.ok(urls.every((url) => url.startsWith(SITE) || url.endsWith("favicon.ico")));
  return urls.filter((url) => url.startsWith(SITE)).map((url) => url.slice(SITE.length));
}

const sumBrotliBytes = (names) =>
  names.reduce((sum, name) => sum + brotliCompressSync(readFileSync(`dist/${name}`)).length, 0);

test("one tag downloads at most 29,800 bytes", async () => {
  const files = await listDownloads(await openHostPage(SCRIPT + TAG));
  assert.deepEqual(files, ["idempotency-calculator.js", "widget_bg.wasm"]);
  assert.ok(sumBrotliBytes(files) <= 29_800, `${sumBrotliBytes(files)} bytes`);
});

test("the whole planner is at most 165,000 bytes", async () => {
  const files = ["planner.html", ...(await listDownloads(await openPage("planner.html")))];
  assert.equal(files.length, 3);
  assert.ok(sumBrotliBytes(files) <= 165_000, `${sumBrotliBytes(files)} bytes`);
});

test("the widget carries none of the planner, and no file names the machine that built it", () => {
  assert.doesNotMatch(readFileSync("dist/widget_bg.wasm", "latin1"), /valkey|maxmemory|sidekiq/i);
  // Cargo unpacks crates under registry/src. The standard library's own /cargo/registry is the same on every machine.
  const local = [`${homedir()}/`, process.cwd(), "/registry/src/", "crates.io"];
  for (const [name, { body }] of readDirectory("dist")) {
    assert.ok(!local.some((path) => body.includes(path)), name);
  }
});

test("no source of the pages formats with Debug, which their optimised builds leave out", () => {
  const paths = globSync("{.,plan,planner}/src/**/*.rs");
  assert.ok(paths.length > 50);
  // A shell's ${NAME:?} is no Rust placeholder.
  for (const path of paths) assert.doesNotMatch(readFileSync(path, "utf8"), /(?<![${])\{\w*:#?\?\}/, path);
});
