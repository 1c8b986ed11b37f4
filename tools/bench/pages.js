// Measures dist/ beside the peers, in interleaved rounds.
import { cpus } from "node:os";
import { build } from "esbuild";
import { compressFiles, launchChromium, readDirectory, serveFiles } from "../../tests/support/site.js";
import * as probes from "./probes.js";
import { printResults, recordSample, ROUNDS } from "./samples.js";

const SLOW_NETWORK = {
  offline: false,
  latency: 150,
  downloadThroughput: 1_600_000 / 8,
  uploadThroughput: 750_000 / 8,
};
const CPU_SLOWDOWN = 4;
const SETTLE_MS = 600;
/** How long a reader stays on the article before opening the planner. */
const READING_MS = 3000;

/** @param {string} script */
const createBarePage = (script, body = "") => ({
  body: `<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,"><title>Bench</title><script type="module" src="${script}"></script><body>${body}`,
});

const files = readDirectory("dist");
for (const [name, entry] of Object.entries({ react: "react.jsx", plain: "plain.js" })) {
  const { outputFiles } = await build({
    entryPoints: [`tools/bench/peers/${entry}`],
    bundle: true,
    minify: true,
    format: "esm",
    jsx: "automatic",
    write: false,
  });
  files.set(`/${name}.js`, { body: outputFiles[0].text }).set(`/${name}.html`, createBarePage(`${name}.js`));
}
files.set(
  "/tag.html",
  createBarePage("idempotency-calculator.js", "<idempotency-calculator></idempotency-calculator>"),
);
files.set("/npm.html", createBarePage("with-wasm.js", "<idempotency-calculator></idempotency-calculator>"));
// Without this header, which static hosts send, a browser may keep nothing that it prefetched.
const cacheHeaders = { "last-modified": new Date(Date.now() - 3_600_000).toUTCString() };
const compressedFiles = new Map(
  [...compressFiles(files)].map(([path, { body, headers }]) => [
    path,
    { body, headers: { ...headers, ...cacheHeaders } },
  ]),
);
// Isolation gives performance.now() a resolution of 5 µs rather than 100.
const isolationHeaders = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};
const isolatedFiles = new Map(
  [...files].map(([path, { body }]) => [path, { body, headers: isolationHeaders }]),
);
const [coldSite, warmSite, browser] = await Promise.all([
  serveFiles(compressedFiles),
  serveFiles(isolatedFiles),
  launchChromium(),
]);

/** Opens a page with an empty cache, on a slow network and CPU. @param {string} address */
async function openThrottledPage(address, width = 1280) {
  const page = await browser.newPage({ viewport: { width, height: 900 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", SLOW_NETWORK);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: CPU_SLOWDOWN });
  await page.addInitScript(probes.markFirstAnswer);
  await page.waitForTimeout(SETTLE_MS);
  await page.goto(`${coldSite.origin}/${address}`);
  return page;
}

/** @param {import("playwright-core").Page} page */
async function readLoadTimes(page) {
  const times = await page.evaluate(probes.readLoadTimes);
  await page.close();
  return times;
}

/** @param {string} address @param {number} [width] */
const measureColdLoad = async (address, width) => readLoadTimes(await openThrottledPage(address, width));

async function measurePlannerFromArticle() {
  const page = await openThrottledPage("index.html");
  await page.waitForTimeout(READING_MS);
  await page.getByRole("link", { name: "Plan a real server" }).click();
  await page.waitForURL(/planner\.html/);
  return readLoadTimes(page);
}

/** @param {string} address */
async function openWarmPage(address) {
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  await page.goto(`${warmSite.origin}/${address}`);
  await page.locator("#rate").waitFor();
  // Opening a page keeps the browser's other processes busy for a moment.
  await page.waitForTimeout(SETTLE_MS);
  return page;
}

/** Distinct waits, so that none is skipped as a repeat. @param {number} count */
const formatWaits = (count) =>
  Array.from(
    { length: count - 1 },
    (_, index) => `${1 + ((index * 37) % 900)}${index % 3 ? "s" : " min"}`,
  ).join(", ");
const SMALLEST = "planner.html?v=2&hours=1s&rate=1/day&key-bytes=1&response-bytes=0&budget-mb=64&retries=1s";
const LARGEST = `planner.html?v=2&hours=400d&rate=5M&peak-rate=6M&server=valkey-9.1&library=unknown&key-bytes=4096&response-bytes=8MB&shards=500&budget-mb=9TB#retries=${formatWaits(1000)},1h`;
const TYPICAL =
  "planner.html?v=2&retries=stripe&hours=90&rate=400/s&peak-rate=2500/s&peak-hours=4&library=powertools-python&response-bytes=1214&host=elasticache&shards=4&budget-mb=r7g.8xlarge";
const RATES = ["1200", "37", "9999", "450"];

/** Page, field, the output that must change, and the texts to cycle through. @type {Record<string, [string, string, string, string[]]>} */
const TYPING = {
  React: ["react.html", "#rate", "#keys", RATES],
  "Plain JavaScript": ["plain.html", "#rate", "#keys", RATES],
  Widget: ["tag.html", "#rate", "[part=keys]", RATES],
  "Widget with a planner link": ["index.html", "#rate", "[part=keys]", RATES],
  "Planner, smallest, rate": [SMALLEST, "#rate", "#used-bytes", ["9/s", "1/day"]],
  "Planner, smallest, TTL": [SMALLEST, "#hours", "#used-bytes", ["9d", "1s"]],
  "Planner, managed cluster": [TYPICAL, "#rate", "#used-bytes", ["40/s", "400/s"]],
  "Planner, the table of hosts": [TYPICAL, "#rate", "#hosts", ["40/s", "2000/s"]],
  "Planner, largest, rate": [LARGEST, "#rate", "#used-bytes", ["4M", "5M"]],
  "Planner, largest, TTL": [LARGEST, "#hours", "#used-bytes", ["40d", "400d"]],
  "Planner, 100 waits": [
    LARGEST,
    "#retries",
    "#safe-hours",
    [`${formatWaits(100)}, 1d`, `${formatWaits(100)}, 2d`],
  ],
  "Planner, 1,000 waits": [
    LARGEST,
    "#retries",
    "#safe-hours",
    [`${formatWaits(1000)}, 1d`, `${formatWaits(1000)}, 2d`],
  ],
};
const LOADS = {
  React: "react.html",
  "Plain JavaScript": "plain.html",
  Article: "index.html",
  "One tag": "tag.html",
  "npm import": "npm.html",
  Planner: "planner.html",
};

async function measureRound() {
  for (const [name, address] of Object.entries(LOADS)) {
    const { answerMs, paintMs } = await measureColdLoad(address);
    recordSample(`answer/${name}`, answerMs);
    // The article has its answer in the HTML; the peers paint nothing before theirs.
    if (name === "Article" || name === "React") recordSample(`shows/${name}`, paintMs);
  }
  recordSample("answer/Planner, from the article", (await measurePlannerFromArticle()).answerMs);
  for (const [name, [address, field, output, texts]] of Object.entries(TYPING)) {
    const page = await openWarmPage(address);
    recordSample(
      `keystroke/${name}`,
      await page.evaluate(probes.timeKeystrokes, { field, output, texts, count: 300 }),
    );
    await page.close();
  }
  const tag = await openWarmPage("tag.html");
  for (const count of [1, 100, 1000]) {
    const { scriptMs, layoutMs } = await tag.evaluate(probes.timeMounts, count);
    recordSample(`wide/Add ${count}, script`, scriptMs);
    recordSample(`wide/Add ${count}, with layout`, layoutMs);
  }
  await tag.close();
  for (const [name, bytes] of Object.entries({
    "1 KB": 1024,
    "64 KB": 65_536,
    "1 MB": 1 << 20,
    "8 MB": 8 << 20,
    "50 MB, refused": 50 << 20,
  })) {
    const planner = await openWarmPage("planner.html");
    await planner.evaluate(
      (bytes) => navigator.clipboard.writeText('{"id":"pi_3Mt","amount":2000000}'.repeat(bytes / 32)),
      bytes,
    );
    const time = planner.evaluate(probes.timeNextPaste);
    await planner.locator("#paste").press("ControlOrMeta+V", { timeout: 120_000 });
    recordSample(`wide/Paste ${name}`, await time);
    await planner.close();
  }
}

for (const [name, paths] of Object.entries({
  React: ["/react.js"],
  "Plain JavaScript": ["/plain.js"],
  Widget: ["/idempotency-calculator.js", "/widget_bg.wasm"],
  "npm import": ["/with-wasm.js"],
  Planner: ["/planner.html", "/start-planner.js", "/planner_bg.wasm"],
})) {
  recordSample(
    `bytes/${name}`,
    paths.reduce((sum, path) => sum + (compressedFiles.get(path)?.body.length ?? NaN), 0),
  );
}
for (let index = 0; index < ROUNDS; index++) {
  console.error(`Round ${index + 1} of ${ROUNDS}`);
  await measureRound();
}
for (const name of /** @type {const} */ (["Article", "Planner"])) {
  for (const width of [320, 768, 1280])
    recordSample(`shift/${name} at ${width} px`, (await measureColdLoad(LOADS[name], width)).shift);
}

console.log(`\nChromium ${browser.version()}, ${cpus().length} × ${cpus()[0].model}, medians of ${ROUNDS}`);
printResults(
  {
    bytes: "Bytes, brotli 11",
    shows: "Cold load: the default answer shows, ms",
    answer: "Cold load: a first keystroke is answered, ms",
    keystroke: "Keystroke to updated DOM, µs",
    wide: "Wide cases, ms",
    shift: "Layout shift",
  },
  "React",
);
await browser.close();
coldSite.close();
warmSite.close();
