// Functions that run inside the page being measured. Each stands alone, since only its text is sent.

/**
 * Types a digit as soon as a frame has shown the rate field, and marks the end of the frame that shows the answer.
 * It hooks what builds a page rather than polling, which would slow a throttled CPU.
 */
export function markFirstAnswer() {
  const waitForFrameEnd = () =>
    new Promise((resolve) =>
      requestAnimationFrame(() =>
        scheduler.postTask(() => resolve(undefined), { priority: "user-blocking" }),
      ),
    );

  /** @param {Document | ShadowRoot} root @param {HTMLInputElement} field */
  async function typeDigit(root, field) {
    await waitForFrameEnd();
    const output = /** @type {Element} */ (root.querySelector("#keys, [part=keys], #used-bytes"));
    const initialText = output.textContent;
    performance.mark("keystroke");
    field.focus({ preventScroll: true });
    document.execCommand("insertText", false, "1");
    do await waitForFrameEnd();
    while (output.textContent === initialText);
    performance.mark("answer");
  }

  let hasFoundField = false;
  const findField = () => {
    const root = document.querySelector("idempotency-calculator")?.shadowRoot ?? document;
    const field = !hasFoundField && root.querySelector("#rate");
    if (!(field instanceof HTMLInputElement)) return;
    hasFoundField = true;
    typeDigit(root, field);
  };
  new MutationObserver(findField).observe(document, { childList: true, subtree: true });
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    queueMicrotask(findField);
    return attachShadow.call(this, options);
  };
}

/** @returns {Promise<{ answerMs: number, paintMs: number, shift: number }>} */
export async function readLoadTimes() {
  /** @param {string} type @param {string} name @returns {Promise<number>} */
  const waitForEntry = (type, name) =>
    new Promise((resolve) => {
      new PerformanceObserver((list) =>
        list.getEntriesByName(name).forEach(({ startTime }) => resolve(startTime)),
      ).observe({ type, buffered: true });
    });
  const [answerMs, paintMs] = await Promise.all([
    waitForEntry("mark", "answer"),
    waitForEntry("paint", "first-contentful-paint"),
  ]);
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const shifts = new PerformanceObserver(() => {});
  shifts.observe({ type: "layout-shift", buffered: true });
  // The browser excuses a shift after real input, but not after the probe's keystroke.
  const [keystroke] = performance.getEntriesByName("keystroke");
  const loadShifts = shifts.takeRecords().filter(({ startTime }) => startTime < keystroke.startTime);
  return {
    answerMs,
    paintMs,
    shift: loadShifts.reduce((sum, entry) => sum + entry.toJSON().value, 0),
  };
}

/**
 * Mean microseconds from an input event to the updated DOM, as a field cycles through `texts`.
 * @param {{ field: string, output: string, texts: string[], count: number }} typing
 */
export async function timeKeystrokes({ field, output, texts, count }) {
  const root = document.querySelector("idempotency-calculator")?.shadowRoot ?? document;
  const input = /** @type {HTMLInputElement} */ (root.querySelector(field));
  const outputElement = /** @type {Element} */ (root.querySelector(output));
  // React watches the instance's own `value`, and a real keystroke bypasses it.
  const setValue = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(input), "value")?.set;
  let totalMs = 0;
  for (let index = 0; index < count; index++) {
    const before = outputElement.textContent;
    setValue?.call(input, texts[index % texts.length]);
    const startMs = performance.now();
    input.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true }));
    // Leptos's effects run as microtasks, some of which queue others.
    for (let turn = 0; turn < 3; turn++) await null;
    totalMs += performance.now() - startMs;
    if (outputElement.textContent === before) throw new Error(`${output} did not change`);
  }
  return (1000 * totalMs) / count;
}

/** Milliseconds to add `count` widgets and lay them out. @param {number} count */
export function timeMounts(count) {
  const startMs = performance.now();
  const container = document.body.appendChild(document.createElement("div"));
  container.innerHTML = "<idempotency-calculator></idempotency-calculator>".repeat(count);
  const scriptMs = performance.now() - startMs;
  container.getBoundingClientRect();
  const layoutMs = performance.now() - startMs;
  container.remove();
  return { scriptMs, layoutMs };
}

/** Resolves with the milliseconds from the next paste event to the frame after it. @returns {Promise<number>} */
export function timeNextPaste() {
  return new Promise((resolve) => {
    const handlePaste = () => {
      const startMs = performance.now();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startMs)));
    };
    addEventListener("paste", handlePaste, { once: true, capture: true });
  });
}
