// Drives the browsers that Playwright cannot, as they are installed, through W3C WebDriver.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { reservePort } from "../../tools/harness/js/ports.js";
import { retryUntilSuccess } from "../../tools/harness/js/wait.js";

/** Each starts with its back/forward cache off, so that Back has to load the page again. */
const ENGINES = {
  Chromium: {
    driver: ["chromedriver"],
    options: {
      "goog:chromeOptions": {
        binary: process.env.CHROMIUM,
        args: ["--headless", "--no-sandbox", "--disable-features=BackForwardCache"],
      },
    },
  },
  Firefox: {
    driver: ["geckodriver"],
    options: {
      "moz:firefoxOptions": { args: ["-headless"], prefs: { "browser.sessionhistory.max_total_viewers": 0 } },
    },
  },
  WebKitGTK: {
    driver: ["xvfb-run", "--auto-servernum", "WebKitWebDriver"],
    options: { "webkitgtk:browserOptions": { args: ["--automation", "--enable-page-cache=false"] } },
  },
};

const CONTROL = "\uE009";
export const ENTER = "\uE007";
export const ARROW_UP = "\uE013";

/** Runs in the page. Scrolls to the element at `selector`, and returns the coordinates of its center. */
async function scrollToCenter(selector) {
  // The planner restores the scroll position in the frame after a keystroke, so scroll after that frame.
  await new Promise(requestAnimationFrame);
  const widget = document.querySelector("idempotency-calculator")?.shadowRoot;
  const element = document.querySelector(selector) ?? widget.querySelector(selector);
  element.scrollIntoView({ block: "center" });
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
}

/** Starts a browser that lasts as long as the test `context`. */
export async function startBrowser(engine, context) {
  const port = await reservePort();
  const [program, ...args] = ENGINES[engine].driver;
  // Its own process group, so that the X server and the browser end with it.
  const driver = spawn(program, [...args, `--port=${port}`], {
    stdio: "ignore",
    detached: true,
  });

  let baseUrl = `http://127.0.0.1:${port}`;
  async function sendCommand(method, path, body) {
    const response = await fetch(baseUrl + path, {
      method,
      headers: { "content-type": "application/json" },
      body: body && JSON.stringify(body),
      // A frozen page never answers.
      signal: AbortSignal.timeout(90_000),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }
  context.after(() => sendCommand("DELETE", "").finally(() => process.kill(-driver.pid)));

  await retryUntilSuccess(() => sendCommand("GET", "/status"));
  const { sessionId } = await sendCommand("POST", "/session", {
    capabilities: { alwaysMatch: ENGINES[engine].options },
  });
  baseUrl += `/session/${sessionId}`;

  const run = (script, ...args) =>
    sendCommand("POST", "/execute/sync", { script: `return (${script})(...arguments)`, args });
  const [down, up] = ["keyDown", "keyUp"].map((type) => (value) => ({ type, value }));
  const performActions = (type, actions) =>
    sendCommand("POST", "/actions", { actions: [{ type, id: type, actions }] });
  return {
    run,
    open: (url) => sendCommand("POST", "/url", { url }),
    back: () => sendCommand("POST", "/back", {}),
    // Firefox's "refresh" is a forced reload, which forgets forms.
    async reload() {
      const started = await run(() => (location.reload(), performance.timeOrigin));
      await retryUntilSuccess(async () => assert.notEqual(await run(() => performance.timeOrigin), started));
    },
    /** The selector matches in the page, or else in its first widget. */
    async click(selector) {
      // WebKit's "click element" takes a shadow root's host for an overlapping element.
      const position = await retryUntilSuccess(() => run(scrollToCenter, selector));
      const press = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
      await performActions("pointer", [{ type: "pointerMove", duration: 0, ...position }, ...press]);
    },
    type: (text) =>
      performActions(
        "key",
        [...text].flatMap((key) => [down(key), up(key)]),
      ),
    control: (key) => performActions("key", [down(CONTROL), down(key), up(key), up(CONTROL)]),
  };
}
