// The element's main flow and all engine-specific behaviour, in each engine named in ENGINES.
import assert from "node:assert/strict";
import { test } from "node:test";
import { retryUntilSuccess } from "../../tools/harness/js/wait.js";
import { readDirectory, serveFiles } from "../support/site.js";
import { ARROW_UP, ENTER, startBrowser } from "./webdriver.js";

const HOST_HTML = `<!doctype html><title>Host</title>
  <script>
    events = [];
    for (const kind of ["ready", "estimate"]) addEventListener("idempotency-" + kind, ({ detail }) => events.push([kind, detail?.keys ?? null]));
    addEventListener("keydown", (event) => event.key === "/" && event.preventDefault());
  </script>
  <script type="module" src="/idempotency-calculator.js"></script>
  <body style="display: grid; width: 300px">
  <article><idempotency-calculator planner="/planner.html">Fallback</idempotency-calculator></article>
  <textarea>5\n100</textarea>`;

/** Runs in the page. */
function readWidget() {
  const root = document.querySelector("idempotency-calculator").shadowRoot;
  const [hours, rate] = root.querySelectorAll("input");
  const readText = (selector) =>
    [...root.querySelectorAll(selector)].map(({ textContent }) => textContent).join(" ");
  return {
    fields: [hours.value, rate.value],
    figures: readText("dd").trim(),
    message: readText("[part=error]"),
  };
}

/** Runs in the page. Leaves a frame just as the download that `script` began there is cancelled. */
async function leaveWhileLoading(script) {
  const frame = document.createElement("iframe");
  frame.srcdoc = `<script>fetch = () => new Promise((_, cancel) => parent.onFetch(cancel))</script>
    <script type="module" src="${script}"></script>`;
  const fetching = new Promise((resolve) => (window.onFetch = resolve));
  document.body.append(frame);
  const cancel = await fetching;
  await new Promise(requestAnimationFrame);
  cancel(new TypeError("Load failed"));
  frame.remove();
  await new Promise(requestAnimationFrame);
  return "responds";
}

for (const engine of (process.env.ENGINES ?? "Chromium").split(" ")) {
  test(engine, async (context) => {
    const site = await serveFiles(readDirectory("dist").set("/posts/host.html", { body: HOST_HTML }));
    context.after(site.close);
    const browser = await startBrowser(engine, context);
    const selectAll = (selector) => browser.click(selector).then(() => browser.control("a"));
    const enterText = (selector, text) => selectAll(selector).then(() => browser.type(text));
    const waitForState = (fields, figures, message = /^ $/) =>
      retryUntilSuccess(async () => {
        const shown = await browser.run(readWidget);
        assert.deepEqual([shown.fields, shown.figures], [fields, figures]);
        assert.match(shown.message, message);
      });
    const waitForUrl = (pattern) =>
      retryUntilSuccess(async () => assert.match(await browser.run(() => location.href), pattern));

    await context.test("mounts styled within its parent, and fires the ready event", async () => {
      await browser.open(`${site.origin}/posts/host.html`);
      await waitForState(["24", "100"], "144,000 27.47 MB");
      const found = await browser.run(() => {
        const card = document.querySelector("idempotency-calculator").shadowRoot.querySelector("[part=card]");
        return [globalThis.events, card.offsetWidth, getComputedStyle(card).display];
      });
      assert.deepEqual(found, [[["ready", 144000]], 300, "grid"]);
    });

    await context.test("handles typing, arrow keys and presets, and fires the estimate event", async () => {
      await enterText("#rate", `20/s${ARROW_UP}`);
      await browser.click("button:last-of-type");
      await waitForState(["168", "1201"], "12,106,080 2,309.05 MB");
      assert.deepEqual(await browser.run(() => globalThis.events.at(-1)), ["estimate", 12106080]);
    });

    await context.test("shows a debounced error for an invalid value", async () => {
      await enterText("#hours", "169");
      await waitForState(["169", "1201"], "", /out of range/);
      await enterText("#hours", "48");
    });

    await context.test("rejects two pasted lines", async () => {
      await selectAll("textarea");
      await browser.control("c");
      await selectAll("#rate");
      await browser.control("v");
      await waitForState(["48", "5\t100"], "", /two numbers/);
    });

    await context.test("truncates and rejects an oversized paste", async () => {
      await browser.run(() =>
        addEventListener("copy", (event) => {
          event.clipboardData.setData("text/plain", "5".repeat(50e6));
          event.preventDefault();
        }),
      );
      await selectAll("textarea");
      await browser.control("c");
      await selectAll("#rate");
      await browser.control("v");
      await retryUntilSuccess(async () => assert.match((await browser.run(readWidget)).message, /too long/));
      // Left to the browser, laying out all of it takes 15 seconds or more.
      assert.equal((await browser.run(readWidget)).fields[1].length, 64_000);
    });

    await context.test("restores the values after Back from the planner", async () => {
      await enterText("#rate", "2,500");
      await browser.click("a");
      await waitForUrl(/planner.*hours=48&rate=2500/);
      await browser.back();
      await waitForState(["48", "2,500"], "7,200,000 1,373.29 MB");
      assert.ok((await browser.run(() => globalThis.events.length)) <= 2, "the page was loaded again");
    });

    await context.test("the article restores the values after a reload", async () => {
      await browser.open(`${site.origin}/index.html?hours=48`);
      // More edits than the address may follow at once.
      await enterText("#rate", `2450${ARROW_UP.repeat(50)}`);
      await browser.reload();
      await waitForState(["48", "2500"], "7,200,000 1,373.29 MB");
      await waitForUrl(/index\.html\?hours=48&rate=2500$/);
    });

    await context.test(
      "the planner keeps waits, a host and a held key's last value over a reload",
      async () => {
        const readValues = (ids) => ids.map((id) => document.getElementById(id).value);
        await browser.open(`${site.origin}/planner.html`);
        await enterText("#retries", `1h${ENTER}30m`);
        await browser.click("details:has(#hosts) summary");
        await browser.click("[data-host=azure-managed] td");
        await enterText("#rate", `2450${ARROW_UP.repeat(50)}`);
        await browser.reload();
        await retryUntilSuccess(async () =>
          assert.deepEqual(await browser.run(readValues, ["retries", "host", "rate"]), [
            "1h, 30m",
            "azure-managed",
            "2500",
          ]),
        );
      },
    );

    await context.test("the planner keeps an edit that is saved just after a reload has begun", async () => {
      await browser.open(`${site.origin}/planner.html?hours=48`);
      await waitForUrl(/v=2.*hours=48/);
      await browser.run(() => {
        const rate = document.getElementById("rate");
        rate.value = "77";
        rate.dispatchEvent(new Event("input", { bubbles: true }));
        // The edit's save is then already due, and so runs before the reload goes on.
        queueMicrotask(() => location.reload());
        window.isOld = true;
      });
      await retryUntilSuccess(async () =>
        assert.deepEqual(await browser.run(() => [!window.isOld, document.getElementById("rate").value]), [
          true,
          "77",
        ]),
      );
    });

    await context.test("leaving while the wasm loads does not freeze the tab", async () => {
      await browser.open(`${site.origin}/posts/host.html`);
      await waitForState(["24", "100"], "144,000 27.47 MB");
      for (const script of ["/idempotency-calculator.js", "/start-planner.js"]) {
        assert.equal(await browser.run(leaveWhileLoading, script), "responds");
      }
    });
  });
}
