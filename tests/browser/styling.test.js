// The widget's layout and styles in arbitrary host pages.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  measureAroundStartup,
  assertAccessible,
  readSiteCodeBlock,
  createDocumentUrl,
  readResults,
  openHostPage,
  createHostUrl,
  measureLayoutShift,
  newPage,
  locatePart,
  SCRIPT,
  hasHorizontalScroll,
  findOverflowingElements,
  TAG,
} from "./setup.js";

const readStyle = (locator, name) =>
  locator.evaluate((element, name) => getComputedStyle(element)[name], name);
const LARGEST = '<idempotency-calculator hours="168" rate="10000" planner="plan"></idempotency-calculator>';
const FONTS = ["serif", "sans-serif", "system-ui", "monospace"];

test("the README's snippet causes no layout shift at any font and width", async () => {
  for (const font of FONTS) {
    const url = createHostUrl(
      `<body style="margin: 16px; font: 18px ${font}">${readSiteCodeBlock("README.md", "<script")}<p>Below</p>`,
    );
    for (const width of [320, 400, 560, 1280])
      assert.equal(await measureLayoutShift(url, width), 0, `${font} at ${width}`);
  }
});

const SNIPPET = readSiteCodeBlock("README.md", "<script");

/** Runs in the page: the page's width, each ancestor's box, and the position of the text below. */
const measureAncestors = () => [
  document.documentElement.scrollWidth,
  ...[...document.querySelectorAll("body, article, section, td, p")].map((element) => {
    const { x, y, width } = element.getBoundingClientRect();
    return [x, y, width].map(Math.round).join();
  }),
];

async function assertNoLayoutChange(css, snippet, widths) {
  const url = createDocumentUrl(
    `<style>${css}</style><article><section>${snippet}</section><p>Below</p></article>`,
  );
  for (const width of widths) {
    const [before, after] = await measureAroundStartup(url, width, measureAncestors);
    assert.deepEqual(after, before, `${css} at ${width}`);
  }
}

test("the widget widens no ancestor in any layout mode", async () => {
  for (const css of [
    "body { display: grid }",
    "body { display: flex; flex-direction: column } article { max-width: 42em; margin: auto }",
    "body, article { display: flex } p { flex: auto }",
    "article { display: table }",
    "article { float: left }",
  ])
    await assertNoLayoutChange(css, SNIPPET, [375, 1280]);
});

test("padding or a small font causes no layout shift", async () => {
  const createPaddingCss = (size) =>
    `* { box-sizing: border-box } idempotency-calculator { padding: ${size}px }`;
  await assertNoLayoutChange(createPaddingCss(60), SNIPPET, [768]);
  // Pages that reserve its space without the snippet's `box-sizing`.
  const plain = SNIPPET.replace("box-sizing: content-box;", "");
  await assertNoLayoutChange(createPaddingCss(18), plain, [375, 440, 1280]);
  await assertNoLayoutChange("body { font-size: 10px }", plain, [320, 375, 1280]);
});

test("the widget fits its container and 28em at the maximum values", async () => {
  const page = await openHostPage(`${SCRIPT}<div id="box">${LARGEST}</div>`);
  for (const font of FONTS) {
    for (let width = 280; width <= 900; width += 10) {
      await page
        .locator("#box")
        .evaluate((box, css) => (box.style = css), `width: ${width}px; font: 16px ${font}`);
      const box = await locatePart(page, "card").boundingBox();
      assert.ok(box.width === width && box.height <= 28 * 16, `${font} at ${width}: ${box.height}`);
      assert.deepEqual(await findOverflowingElements(page), [], `${font} at ${width}`);
    }
  }
});

test("the widget neither collapses nor overflows in flex and grid parents", async () => {
  for (const css of [
    "display: flex",
    "display: grid; grid-template-columns: 1fr",
    "display: grid; place-items: center",
    "float: left; max-width: 100%",
  ]) {
    const page = await openHostPage(`${SCRIPT}<div style="${css}">${TAG}</div>`, {
      viewport: { width: 320, height: 600 },
    });
    assert.equal((await locatePart(page, "card").boundingBox()).width, 304, css);
  }
});

test("host CSS does not affect the widget", async () => {
  const rules = `html { font-size: 62.5% } body { font-size: 16px }
    * { letter-spacing: 5px !important; line-height: 4 !important; text-transform: uppercase !important; text-align: right;
        white-space: pre; text-indent: 3em; word-spacing: 1em; font-weight: 900; font-style: italic; direction: rtl; box-sizing: content-box }
    div, p, input, button, label, dd, .field { display: none !important; color: red !important }`;
  const takeScreenshot = async (body) => locatePart(await openHostPage(body), "card").screenshot();
  assert.ok(
    (await takeScreenshot(`<style>${rules}</style>${SCRIPT}${TAG}`)).equals(
      await takeScreenshot(SCRIPT + TAG),
    ),
  );
});

test("the widget's CSS does not affect the host", async () => {
  const hostInput = '<input class="field error" aria-invalid="true">';
  const readComputedStyles = (page) =>
    page.locator("main > input").evaluate((input) => [...input.computedStyleMap()].join());
  const controlPage = await newPage();
  await controlPage.goto(createHostUrl(hostInput));
  assert.equal(
    await readComputedStyles(await openHostPage(hostInput + SCRIPT + TAG)),
    await readComputedStyles(controlPage),
  );
});

test("the widget inherits the host's font and colour in either colour scheme", async () => {
  for (const [colorScheme, color, background] of [
    ["dark", "rgb(51, 51, 51)", "white"],
    ["light", "rgb(221, 221, 221)", "#181818"],
  ]) {
    const css = `<style>html { font-family: monospace; color: ${color}; background: ${background} }</style>`;
    const page = await openHostPage(
      `${css}${SCRIPT}${LARGEST}<idempotency-calculator hours="x"></idempotency-calculator>`,
      { colorScheme },
    );
    for (const name of ["hours", "keys"]) {
      assert.equal(await readStyle(locatePart(page, name).first(), "color"), color);
      assert.equal(await readStyle(locatePart(page, name).first(), "fontFamily"), "monospace");
    }
    await assertAccessible(page);
  }
});

test("the hidden attribute overrides an inline display", async () => {
  for (const attributes of ['hidden style="display: block"', 'style="visibility: hidden"']) {
    const page = await openHostPage(SCRIPT + TAG.replace(">", ` ${attributes}>`));
    assert.equal(await locatePart(page, "hours").isVisible(), false);
  }
});

test("the documented theme applies, and is readable on a dark page", async () => {
  const dark = "<style>html { color: #eee; background: #111 }</style>";
  const page = await openHostPage(dark + readSiteCodeBlock("docs/embedding.md", "::part") + SCRIPT + LARGEST);
  // axe passes over text that is all but invisible.
  assert.equal(await readStyle(locatePart(page, "keys"), "color"), "rgb(0, 0, 0)");
  await assertAccessible(page);
  assert.equal(await readStyle(page.getByRole("link"), "color"), "rgb(102, 51, 153)");
  assert.equal(await readStyle(locatePart(page, "card"), "backgroundColor"), "rgb(255, 255, 240)");
  assert.equal(await readStyle(locatePart(page, "hours"), "borderRadius"), "0px");
  assert.equal(await readStyle(locatePart(page, "keys"), "fontWeight"), "400");
  await locatePart(page, "rate").fill("");
  await locatePart(page, "rate").blur();
  assert.equal(await readStyle(locatePart(page, "error").last(), "color"), "rgb(178, 34, 34)");
});

test("the documented iframe fits its widget, with or without messages, in any default font", async () => {
  const iframe = readSiteCodeBlock("docs/embedding.md", "<iframe");
  // Sites that allow no scripts often strip styles too, which leaves the height of 480.
  const stripped = iframe.replace(/style=".*?"/, "");
  for (const [width, standard, html] of [
    ...[296, 320, 480, 1280].map((width) => [width, 16, iframe]),
    ...[296, 480, 1280].flatMap((width) => [iframe, stripped].map((html) => [width, 20, html])),
  ]) {
    const page = await newPage({ viewport: { width, height: 700 } });
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Page.setFontSizes", { fontSizes: { standard } });
    await page.goto(createHostUrl(html));
    const frame = page.frames()[1];
    assert.deepEqual(await readResults(frame), ["1,440,000", "274.66 MB"]);
    for (const [hours, rate] of [
      ["168", "10,000"],
      ["1.667", "1.667"],
      ["1h30", "100 per fortnight"],
    ]) {
      await locatePart(frame, "hours").fill(hours);
      await locatePart(frame, "rate").fill(rate);
      await locatePart(frame, "rate").blur();
      assert.ok(
        await frame.evaluate(() => document.documentElement.scrollHeight <= innerHeight),
        `${hours} at ${width} in ${standard}px`,
      );
      assert.equal(await hasHorizontalScroll(frame), false);
    }
  }
});

test("the documented iframe loads off screen, and keeps its values after Back", async () => {
  const page = await newPage();
  await page.goto(
    createHostUrl(`<div style="height: 20000px"></div>${readSiteCodeBlock("docs/embedding.md", "<iframe")}`),
  );
  const frame = page.frameLocator("iframe");
  assert.deepEqual(await readResults(frame), ["1,440,000", "274.66 MB"]);
  await locatePart(frame, "hours").fill("48");
  await page.goto(createHostUrl("Another page"));
  await page.goBack();
  await frame.getByText("2,880,000", { exact: true }).waitFor();
});
