// Plain `trunk serve` runs debug builds, which check things that the optimised files do not.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { delimiter, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { readResults, openHostPage, openPage, locatePart, readCodeBlock } from "../browser/setup.js";
import { readDirectory, serveFiles } from "../support/site.js";

test("trunk serve serves every page, with a clean console", async (context) => {
  const { origin, close } = await serveFiles(new Map());
  close();
  const options = ["--port", new URL(origin).port, "--dist", "target/serve", "--no-autoreload"];
  const trunk = spawn("trunk", ["serve", ...options], { stdio: ["ignore", "pipe", "ignore"] });
  context.after(() => trunk.kill());
  for await (const line of createInterface(trunk.stdout)) if (line.includes(origin)) break;
  trunk.stdout.resume();

  for (const path of ["/", "/embed.html"]) {
    const page = await openPage(origin + path);
    assert.deepEqual(await readResults(page), ["144,000", "27.47 MB"]);
    await page.locator("idempotency-calculator").evaluate((widget) => (widget.hours += 144));
    await locatePart(page, "rate").fill("10,000");
    assert.deepEqual(await readResults(page), ["100,800,000", "19,226.07 MB"]);
    await page.getByRole("status").getByText("100,800,000").waitFor({ state: "attached" });
  }

  const snippet = readCodeBlock("README.md", "<script").replace('src="/', `src="${origin}/`);
  assert.deepEqual(
    await readResults(await openHostPage(snippet)),
    ["144,000", "27.47 MB"],
    "from another origin",
  );

  const planner = await openPage(`${origin}/planner.html?retries=svix`);
  await planner.getByRole("button", { name: "Use 42 hours" }).click();
  await planner.getByLabel("Paste a response").fill("{}");
  await planner.getByRole("button", { name: "Copy as Markdown" }).click();
  await planner
    .getByRole("status")
    .getByText("This plan needs attention. TTL: 42 hours. Keys alive")
    .waitFor({ state: "attached" });
  assert.match(planner.url(), /hours=42.*response-bytes=2&/);
});

test("our wasm-bindgen for Trunk writes the same files as the whole command", () => {
  const debugDirectory = resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug");
  const [files, expected] = [debugDirectory + delimiter + process.env.PATH, process.env.PATH].map(
    (PATH, index) => {
      const env = { ...process.env, PATH };
      const found = execFileSync("sh", ["-c", "command -v wasm-bindgen"], { env, encoding: "utf8" });
      assert.equal(found.startsWith(debugDirectory), index === 0);
      execFileSync("trunk", ["build", "--offline", "--dist", "target/serve"], { env, stdio: "pipe" });
      return readDirectory("target/serve");
    },
  );
  assert.ok(files.has("/widget_bg.wasm"));
  assert.deepEqual([...files.keys()], [...expected.keys()]);
  for (const [name, { body }] of files) assert.ok(body.equals(expected.get(name).body), name);
});
