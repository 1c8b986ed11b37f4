// The text, links and listings of the article and the page of handlers.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runProgram, Sandbox } from "../../tools/harness/js/sandbox.js";
import { startServer } from "../../tools/harness/js/server.js";
import { assertAccessible, hasHorizontalScroll, newPage, SITE } from "./setup.js";

const PAGES = ["index.html", "handlers.html"];
const PHONE = { viewport: { width: 320, height: 700 } };

async function loadPage(path, options) {
  const page = await newPage(options);
  await page.goto(SITE + path);
  return page;
}

/** The distance from the top of the viewport to the element, once it has not changed for ten frames. */
const measureSettledTop = (locator) =>
  locator.evaluate(async (element) => {
    let top;
    for (let stableFrames = 0; stableFrames < 10; stableFrames++) {
      await new Promise(requestAnimationFrame);
      if (top !== element.getBoundingClientRect().top) stableFrames = 0;
      top = element.getBoundingClientRect().top;
    }
    return top;
  });

test("each file of examples/ is shown once, and is copied and downloaded unchanged", async () => {
  const shownNames = [];
  for (const path of PAGES) {
    const page = await loadPage(path, { permissions: ["clipboard-read", "clipboard-write"] });
    for (const listing of await page.locator(".listing.file").all()) {
      const name = await listing.locator("figcaption span").textContent();
      const source = readFileSync(join("examples", name), "utf8");
      shownNames.push(name);

      await listing.getByRole("button", { name: "Copy" }).click();
      await page.waitForFunction(() => document.activeElement.textContent === "Copied");
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), source);

      const downloading = page.waitForEvent("download");
      await listing.getByRole("link", { name: `Download ${name}` }).click();
      const download = await downloading;
      assert.deepEqual(
        [download.suggestedFilename(), readFileSync(await download.path(), "utf8")],
        [name, source],
      );
    }
  }
  const exampleNames = readdirSync("examples").filter((name) => /\.(lua|mjs|py)$/.test(name));
  assert.deepEqual(shownNames.sort(), exampleNames.sort());
});

test("without clipboard access, Copy selects the command without its prompt or reply", async () => {
  const page = await loadPage("handlers.html");
  await page.evaluate(() => delete Navigator.prototype.clipboard);
  await page.locator("section:has(#node) .command button").click();
  assert.equal(
    await page.evaluate(() => String(getSelection())),
    "npm install ioredis@6 && node example.mjs",
  );
});

for (const language of ["node", "python"]) {
  test(`the ${language} handler, downloaded into an empty directory, runs as its page says`, async (context) => {
    const sandbox = Sandbox.createForTest(context);
    const [cwd, server] = [sandbox.createDirectory(), await startServer(sandbox)];
    const page = await loadPage("handlers.html");
    const section = page.locator(`section:has(#${language})`);
    for (const link of await section.locator("a[download]").all()) {
      const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
      await download.saveAs(join(cwd, download.suggestedFilename()));
    }
    const [command, output] = await section.locator(".command :is(code, samp)").allTextContents();
    const env = { ...process.env, REDIS_PORT: String(server.port) };
    const { stdout } = await runProgram("sh", ["-c", command], { cwd, env });
    assert.ok(stdout.endsWith(`\n${output}\n`), stdout);
    assert.equal(await server.runCommand("DBSIZE"), "1");
  });
}

test("listings have syntax colours in light and dark, and scroll on a phone", async () => {
  for (const path of PAGES) {
    for (const colorScheme of ["light", "dark"]) {
      const page = await loadPage(`${path}#${path === "index.html" ? "pattern" : "source"}`, {
        ...PHONE,
        colorScheme,
      });
      for (const pre of await page.locator(".file pre").all()) {
        const [colorCount, scrolls] = await pre.evaluate((pre) => [
          new Set([...pre.querySelectorAll("span")].map((span) => getComputedStyle(span).color)).size,
          pre.scrollWidth > pre.clientWidth,
        ]);
        assert.ok(colorCount >= 4 && scrolls, `${path}: ${colorCount} colours`);
      }
      if (path === "index.html") await page.locator("#hours").waitFor();
      await assertAccessible(page, "color-contrast");
      assert.equal(await hasHorizontalScroll(page), false);
    }
  }
});

test("every link within the site has a target, and every planner link is valid", async () => {
  const urls = new Set();
  for (const path of PAGES) {
    const page = await loadPage(path);
    for (const href of await page.evaluate(() => [...document.links].map(({ href }) => href))) urls.add(href);
  }
  const page = await newPage();
  const localUrls = [...urls].filter((url) => url.startsWith(SITE));
  assert.ok(localUrls.length > 30);
  for (const url of localUrls) {
    assert.equal((await fetch(url)).status, 200, url);
    const { pathname, hash } = new URL(url);
    if (!pathname.endsWith(".html")) continue;
    await page.goto(url);
    if (hash) await page.locator(`[id="${hash.slice(1)}"]`).waitFor({ state: "attached" });
    if (!pathname.endsWith("planner.html")) continue;
    await page.locator("#hours").waitFor();
    assert.equal(await page.locator("[aria-invalid]").count(), 0, url);
  }
});

test("each link in the contents lands on its heading, although distant sections are not laid out", async () => {
  for (const options of [PHONE, { viewport: { width: 1280, height: 500 } }]) {
    const page = await loadPage("index.html", options);
    const ids = await page.locator("h2").evaluateAll((headings) => headings.map(({ id }) => id));
    assert.equal(await page.locator("nav a").count(), ids.length);
    for (const id of ids) {
      await page.goto(`${SITE}index.html`);
      await page.locator("#hours").waitFor();
      await page.waitForFunction(
        () => !document.querySelector("dl").checkVisibility({ contentVisibilityAuto: true }),
      );
      await page.locator(`nav a[href="#${id}"]`).click();
      const top = await measureSettledTop(page.locator(`#${id}`));
      assert.ok(top >= 0 && top <= 20, `${id} is ${top} px from the top`);
    }
  }
});

test("a reload returns to the same position in the article", async () => {
  const page = await loadPage("index.html", PHONE);
  const heading = page.locator("#capacity");
  // Scroll as a reader does, through every section above.
  await heading.evaluate(async (heading) => {
    while (heading.getBoundingClientRect().top > 300) {
      scrollBy(0, 250);
      await new Promise(requestAnimationFrame);
    }
  });
  const top = await measureSettledTop(heading);
  await page.reload();
  await page.locator("#hours").waitFor({ state: "attached" });
  assert.ok(Math.abs((await measureSettledTop(heading)) - top) <= 2);
});
