// The element's interface and life cycle, in a page on another origin.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readDirectory, serveFiles } from "../support/site.js";
import {
  readResults,
  openHostPage,
  createHostUrl,
  newPage,
  locatePart,
  readCodeBlock,
  consoleMessages,
  SCRIPT,
  SITE,
  TAG,
} from "./setup.js";

const locateElement = (page) => page.locator("idempotency-calculator").first();
const readResult = (page) => locateElement(page).evaluate((widget) => widget.result);
const setProperties = (page, values) =>
  locateElement(page).evaluate((widget, values) => void Object.assign(widget, values), values);
const EVENT_RECORDER = `<script>events = []; addEventListener("idempotency-estimate", (event) => events.push(event.detail))</script>`;

test("the README's snippet works verbatim in a page in a subdirectory", async (context) => {
  const files = [...readDirectory("dist")].filter(([path]) =>
    /idempotency-calculator\.js|widget_bg/.test(path),
  );
  const snippet = readCodeBlock("README.md", "<script");
  assert.equal(readCodeBlock("docs/embedding.md", "<script"), snippet);
  const site = await serveFiles(
    new Map(files).set("/posts/2026/keys.html", { body: `<!doctype html>${snippet}` }),
  );
  context.after(site.close);
  const page = await newPage();
  await page.goto(`${site.origin}/posts/2026/keys.html`);
  assert.deepEqual(await readResults(page), ["144,000", "27.47 MB"]);
});

test("attributes and properties are parsed like typed text", async () => {
  const page = await openHostPage(
    `${SCRIPT}<idempotency-calculator hours="2 days" rate="1,000"></idempotency-calculator>`,
  );
  assert.deepEqual(await readResult(page), {
    hours: 48,
    rate: 1000,
    keys: 2880000,
    bytes: 576000000,
    megabytes: 549.32,
  });
  assert.deepEqual(await locateElement(page).evaluate(({ hours, rate }) => [hours, rate]), [48, 1000]);

  await setProperties(page, { hours: 3, rate: "4096" });
  assert.deepEqual(await readResults(page), ["737,280", "140.63 MB"]);

  for (const hours of [0, 1.5, NaN, "", "<b>1</b>"]) {
    await setProperties(page, { hours });
    assert.equal(await readResult(page), null);
    assert.equal(await locatePart(page, "hours").getAttribute("aria-invalid"), "true");
    assert.match(await locatePart(page, "error").first().textContent(), /1 to 168/);
    assert.equal(await locatePart(page, "hours").inputValue(), String(hours));
  }

  await locateElement(page).evaluate((widget) => widget.removeAttribute("hours"));
  await setProperties(page, { rate: null });
  assert.deepEqual(await readResults(page), ["144,000", "27.47 MB"]);
});

test("a JavaScript number is never parsed as having a thousands separator", async () => {
  const page = await openHostPage(SCRIPT + TAG);
  for (const [rate, cause] of [
    [1620 / 1440, /not a whole number/],
    [1.001, /not a whole number/],
    [100 + 1e-13, /not a whole number/],
    [1e-7, /not a whole number/],
    [1e21, /out of range/],
  ]) {
    await setProperties(page, { rate });
    assert.equal(await readResult(page), null);
    assert.match(await locatePart(page, "error").last().textContent(), cause, String(rate));
  }
});

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

test("two spreadsheet cells are rejected, pasted or set, and one cell is accepted", async () => {
  const page = await openHostPage(SCRIPT + TAG, CLIPBOARD);
  const paste = async (text) => {
    await page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await locatePart(page, "rate").selectText();
    await page.keyboard.press("ControlOrMeta+V");
  };
  const insert = (text) => locatePart(page, "rate").fill(text);
  for (const enter of [paste, insert, (rate) => setProperties(page, { rate })]) {
    for (const cells of ["5\t100", "5\n100", "5\r\n100\r\n"]) {
      await enter(cells);
      assert.equal(await readResult(page), null);
      await locatePart(page, "error").getByText("two numbers").waitFor();
      // What the field shows must not read as one number after the next key.
      await locatePart(page, "rate").press("End");
      await page.keyboard.type(" ");
      assert.equal(await readResult(page), null);
    }
    await enter("5,100\r\n");
    assert.equal((await readResult(page)).rate, 5100);
  }
});

test("50 MB of text is truncated and rejected, pasted or set, even with a valid prefix", async () => {
  const page = await openHostPage(SCRIPT + TAG, CLIPBOARD);
  await page.evaluate(() => navigator.clipboard.writeText((globalThis.huge = `5${" ".repeat(50e6)}x`)));
  await locatePart(page, "rate").selectText();
  for (const [name, enter] of [
    ["rate", () => page.keyboard.press("ControlOrMeta+V")],
    ["hours", () => locateElement(page).evaluate((widget) => void (widget.hours = globalThis.huge))],
  ]) {
    await enter();
    await page.locator(`#${name}-error`).getByText("too long").waitFor();
    // A field takes about a second to lay out each megabyte.
    assert.equal((await locatePart(page, name).inputValue()).length, 64_000, name);
    assert.equal(await readResult(page), null);
  }
});

test("typing does not propagate to the host, but Escape, Tab and shortcuts do", async () => {
  const shortcuts = `<script>
    seen = new Set();
    for (const type of ["keydown", "keypress", "keyup", "paste"]) document.addEventListener(type, (event) => {
      seen.add(event.key ?? type);
      if (event.key === "/") event.preventDefault();
    });
  </script>`;
  const page = await openHostPage(shortcuts + SCRIPT + TAG);
  await locatePart(page, "rate").selectText();
  await page.keyboard.type("20/s");
  assert.equal((await readResult(page)).rate, 1200);
  for (const key of ["ArrowUp", "Backspace", "Escape", "Control+k", "Tab"]) await page.keyboard.press(key);
  assert.deepEqual(await page.evaluate("[...seen]"), ["Escape", "Control", "k", "Tab"]);
});

test("the ready event fires once for each element, with its first result", async () => {
  const record = EVENT_RECORDER.replace("estimate", "ready");
  const page = await openHostPage(
    `${record}${SCRIPT}<div><template shadowrootmode="open">${TAG}</template></div>`,
  );
  assert.deepEqual(await page.evaluate("events"), [await readResult(page)]);
  const details = await page.evaluate(async () => {
    const [widget, details] = [document.createElement("idempotency-calculator"), []];
    widget.hours = "x";
    document.body.append(widget);
    widget.addEventListener("idempotency-ready", ({ detail }) => details.push(detail));
    for (const step of [() => widget.remove(), () => document.body.append(widget), () => {}]) {
      await new Promise(setTimeout);
      step();
    }
    return details;
  });
  assert.deepEqual(details, [null]);
});

test("Back restores the text and fires an event, without using history state or storage", async () => {
  const page = await openHostPage(
    `${EVENT_RECORDER}${SCRIPT}${TAG}<idempotency-calculator hours="1"></idempotency-calculator>${TAG}`,
  );
  const readTexts = () => page.locator("input").evaluateAll((inputs) => inputs.map(({ value }) => value));
  const address = page.url();
  await locatePart(page, "hours").first().fill("2d");
  await locatePart(page, "rate").first().fill("2,500");
  // With one field invalid, the other's edits change no result.
  await locatePart(page, "hours").last().fill("169");
  await locatePart(page, "rate").last().fill("7");
  await page
    .locator("idempotency-calculator")
    .last()
    .evaluate((widget) => (widget.hours = 170));
  await page.goto(createHostUrl("Elsewhere"));
  await page.goBack();
  await page.waitForFunction("events.length === 2");
  assert.deepEqual(await readTexts(), ["2d", "2,500", "1", "100", "170", "7"]);
  assert.deepEqual(await page.evaluate("events"), [await readResult(page), null]);
  assert.deepEqual(
    await page.evaluate(
      "[location.href, history.state, localStorage.length, sessionStorage.length, document.cookie]",
    ),
    [address, null, 0, 0, ""],
  );
});

test("custom-elements.json and the types match the element", async () => {
  const [declaration] = JSON.parse(readFileSync("dist/custom-elements.json", "utf8")).modules[0].declarations;
  const listNames = (list) => declaration[list].map(({ name }) => name).sort();
  const actual = await locateElement(await openHostPage(SCRIPT + TAG)).evaluate((widget) => {
    const members = Object.getOwnPropertyDescriptors(Object.getPrototypeOf(widget));
    const rules = [...widget.shadowRoot.adoptedStyleSheets[0].cssRules].map(({ cssText }) => cssText);
    return {
      attributes: widget.constructor.observedAttributes,
      members: Object.keys(members).filter((name) => members[name].get),
      cssParts: [...widget.shadowRoot.querySelectorAll("[part]")].map(({ part }) => part.value),
      cssProperties: rules.join().match(/--idempotency-\w+/g),
      fields: Object.keys(widget.result),
    };
  });
  const { fields, ...lists } = actual;
  for (const [list, found] of Object.entries(lists))
    assert.deepEqual([...new Set(found)].sort(), listNames(list));
  assert.deepEqual(readFileSync("dist/types.d.ts", "utf8").match(/\w+(?=: number;)/g), fields);
});

test("the estimate event fires only when a user edit changes the result", async () => {
  const page = await openHostPage(EVENT_RECORDER + SCRIPT + TAG);
  await setProperties(page, { hours: 12 });
  for (const text of ["48", "2d", "x", "xx"]) await locatePart(page, "hours").fill(text);
  await page.getByRole("button", { name: "1 h" }).click();
  await locatePart(page, "hours").press("ArrowUp");
  assert.deepEqual(await page.evaluate("events.map((detail) => detail && detail.hours)"), [48, null, 1, 2]);
});

test("the estimate event crosses the host's shadow root", async () => {
  const page = await openHostPage(
    `${EVENT_RECORDER}${SCRIPT}<div><template shadowrootmode="open">${TAG}</template></div>`,
  );
  await locatePart(page, "rate").fill("1");
  assert.deepEqual(await page.evaluate("events"), [await readResult(page)]);
});

test("the planner link keeps the URL's other parameters, and rejects non-HTTP URLs", async () => {
  const page = await openHostPage(SCRIPT + TAG);
  const link = locatePart(page, "measured").locator("a");
  assert.equal(await link.count(), 0);
  await setProperties(page, {
    hours: "2d",
    planner: "https://example.com/plan?server=valkey-9.1&hours=1#top",
  });
  assert.equal(
    await link.getAttribute("href"),
    "https://example.com/plan?server=valkey-9.1&hours=48&rate=100#top",
  );
  await setProperties(page, { planner: "https://example.com/plan?#rate=1&retries=svix&%68ours=1" });
  assert.equal(await link.getAttribute("href"), "https://example.com/plan?hours=48&rate=100#retries=svix");
  for (const planner of [" JavaScript:alert(1)", "data:text/html,x", "http://[", "httpx://a", " "]) {
    await setProperties(page, { planner });
    assert.equal(await link.count(), 0);
  }
});

test("the script may load twice, after properties were set", async () => {
  const earlyScript = `<script>Object.assign(document.querySelector("idempotency-calculator"), { hours: 48, rate: "1k" })</script>`;
  const page = await openHostPage(
    `<idempotency-calculator hours="1"></idempotency-calculator>${earlyScript}${SCRIPT}${SCRIPT.replace(".js", ".js?again")}`,
  );
  assert.equal((await readResult(page)).keys, 2880000);
  await setProperties(page, { hours: 1 });
  assert.equal((await readResult(page)).keys, 60000);
});

test("the widget is styled and logs no error under the strictest CSP", async () => {
  const { origin } = new URL(SITE);
  const policy = `default-src 'none'; script-src ${origin} 'wasm-unsafe-eval'; connect-src ${origin}; require-trusted-types-for 'script'`;
  const page = await openHostPage(
    `${SCRIPT}<idempotency-calculator planner="/plan"></idempotency-calculator>`,
    {
      headers: { "content-security-policy": policy },
    },
  );
  await locatePart(page, "hours").fill("48");
  assert.deepEqual(await readResults(page), ["288,000", "54.93 MB"]);
  await locatePart(page, "hours").fill("x");
  await locatePart(page, "hours").press("Enter");
  assert.equal(
    await locatePart(page, "error")
      .first()
      .evaluate((error) => getComputedStyle(error).fontWeight),
    "600",
  );
});

const WITH_CHILDREN = `${SCRIPT}<idempotency-calculator><p>Fallback</p></idempotency-calculator>`;

for (const [reason, prepare, headers] of [
  ["forbidden", () => {}, { "content-security-policy": `script-src ${new URL(SITE).origin}` }],
  ["missing", (page) => page.route("**/*.wasm", (route) => route.fulfill({ status: 404 }))],
  ["unsupported", (page) => page.addInitScript("delete globalThis.WebAssembly")],
]) {
  test(`if wasm is ${reason}, the children stay and the error event fires`, async () => {
    const page = await newPage();
    await prepare(page);
    const warning = page.waitForEvent("console", (message) => message.text().includes("could not start"));
    await page.addInitScript(`addEventListener("idempotency-error", ({ detail }) => (failure = detail))`);
    await page.goto(createHostUrl(WITH_CHILDREN, headers));
    await warning;
    assert.ok(await page.evaluate("failure instanceof Error"));
    assert.ok(await page.getByText("Fallback").isVisible());
    assert.equal(await readResult(page), null);
    consoleMessages.length = 0;
  });
}

test("while the wasm loads, the children show and property writes are deferred", async () => {
  const page = await newPage();
  const wasmRoute = new Promise((resolve) => page.route("**/*.wasm", resolve));
  await page.goto(createHostUrl(WITH_CHILDREN));
  const request = await wasmRoute;
  await setProperties(page, { hours: 48 });
  assert.ok(await page.getByText("Fallback").isVisible());
  assert.equal(await readResult(page), null);
  await request.continue();
  assert.deepEqual(await readResults(page), ["288,000", "54.93 MB"]);
  assert.equal(await page.getByText("Fallback").isVisible(), false);
});

test("100 instances have independent state", async () => {
  const hours = Array.from({ length: 100 }, (_, index) => index + 1);
  const page = await openHostPage(
    SCRIPT + hours.map((value) => TAG.replace(">", ` hours="${value}">`)).join(""),
  );
  await locatePart(page, "hours").nth(50).fill("168");
  const results = await page
    .locator("idempotency-calculator")
    .evaluateAll((items) => items.map(({ result }) => result.hours));
  assert.deepEqual(results, hours.with(50, 168));
});

test("a move keeps the inputs, and reinsertion keeps their text", async () => {
  const page = await openHostPage(SCRIPT + TAG);
  await locatePart(page, "hours").fill("2d");
  const sameInput = await locateElement(page).evaluate(async (widget) => {
    const input = widget.shadowRoot.querySelector("input");
    document.body.append(widget);
    await new Promise(setTimeout);
    const isRetained = input.isConnected;
    widget.remove();
    await new Promise(setTimeout);
    document.body.append(widget);
    return [isRetained, input.isConnected];
  });
  assert.deepEqual(sameInput, [true, false]);
  assert.equal(await locatePart(page, "hours").inputValue(), "2d");
});

test("a move to another document keeps the styles", async () => {
  const page = await openHostPage(`${SCRIPT}${TAG}<iframe></iframe>`);
  const weight = await locateElement(page).evaluate((widget) => {
    frames[0].document.body.append(widget);
    return getComputedStyle(widget.shadowRoot.querySelector("dd")).fontWeight;
  });
  assert.equal(weight, "700");
});

const SPY_ON_MEMORY = `<script>
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = async (...items) => {
      const loaded = await instantiate(...items);
      memory = Object.values(loaded.instance.exports).find((value) => value instanceof WebAssembly.Memory);
      return loaded;
    };
  </script>`;

test("an allocation failure traps without corrupting memory", async () => {
  const page = await openHostPage(SPY_ON_MEMORY + SCRIPT + TAG);
  const outcome = await page.evaluate(() => {
    const { memory } = globalThis;
    memory.grow(65_536 - memory.buffer.byteLength / 65_536);
    // Code that ran on with a failed allocation would write at address 0.
    const lowMemory = new Uint8Array(memory.buffer, 0, 1024);
    try {
      for (let count = 0; count < 1000; count++)
        document.querySelector("idempotency-calculator").planner = "x".repeat(999 * count);
    } catch (error) {
      return [error.name, lowMemory.some(Boolean)];
    }
  });
  assert.deepEqual(outcome, ["RuntimeError", false]);
});

test("10,000 mounts and removals leave wasm memory and DOM nodes flat", async () => {
  const page = await openHostPage(SPY_ON_MEMORY + SCRIPT + TAG);
  const devtools = await page.context().newCDPSession(page);
  const mountRepeatedly = async (count) => {
    const bytes = await page.evaluate(async (count) => {
      for (let index = 0; index < count; index++) {
        const widget = document.body.appendChild(document.createElement("idempotency-calculator"));
        widget.planner = "plan";
        widget.shadowRoot.querySelector("button").click();
        if (widget.result.hours !== 1) throw new Error("not mounted");
        widget.remove();
        await null;
      }
      return globalThis.memory.buffer.byteLength;
    }, count);
    for (let pass = 0; pass < 3; pass++) await devtools.send("HeapProfiler.collectGarbage");
    const { nodes, jsEventListeners } = await devtools.send("Memory.getDOMCounters");
    return { bytes, nodes, jsEventListeners };
  };
  const baseline = await mountRepeatedly(200);
  assert.deepEqual(await mountRepeatedly(10_000), baseline);
});

test("an event handler may echo the value, override it, or cause another edit", async () => {
  const page = await openHostPage(SCRIPT + TAG);
  await locateElement(page).evaluate((widget) => {
    widget.addEventListener("idempotency-estimate", ({ detail }) => {
      if (!detail) return;
      widget.rate = Math.min(detail.rate, 5000);
      const hours = widget.shadowRoot.querySelector("#hours");
      if (detail.hours !== 13) return;
      hours.value = "14";
      hours.dispatchEvent(new Event("input"));
    });
  });
  await locatePart(page, "rate").fill("");
  await page.keyboard.type("1,000");
  assert.equal(await locatePart(page, "rate").inputValue(), "1,000");
  await locatePart(page, "rate").fill("9000");
  await locatePart(page, "hours").fill("13");
  assert.deepEqual(await readResults(page), ["4,200,000", "801.09 MB"]);
});

test("an event handler may replace the element", async () => {
  const page = await openHostPage(SCRIPT + TAG);
  await locateElement(page).evaluate((widget) => {
    widget.addEventListener("idempotency-estimate", () => {
      widget.replaceWith(Object.assign(document.createElement("idempotency-calculator"), { rate: 1 }));
    });
  });
  await locatePart(page, "hours").press("ArrowUp");
  await locatePart(page, "hours").fill("2");
  assert.deepEqual(await readResults(page), ["120", "0.02 MB"]);
});

test("the widget neither submits the host's form nor adds form data", async () => {
  const page = await openHostPage(
    `${SCRIPT}<form onsubmit="submitted++; return false"><idempotency-calculator name="calculator"></idempotency-calculator><input id="own"></form><script>submitted = 0</script>`,
  );
  await locatePart(page, "hours").press("Enter");
  await page.getByRole("button", { name: "48 h" }).press("Enter");
  await page.locator("#own").press("Enter");
  assert.equal(await page.evaluate("submitted"), 1);
  assert.deepEqual(await page.evaluate("[...new FormData(document.forms[0])]"), []);
});
