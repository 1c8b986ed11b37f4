// Keeps the reader's values in the article's address and its planner links, prefetches the
// planner, and shows an error if the calculator cannot start.
import "./copy-code.js";
import { calculator, FIELDS } from "./values-from-address.js";

// Safari allows 100 history updates in 30 seconds: this makes at most 35 at once, then 60 more.
const MAX_BURST_UPDATES = 35;
const UPDATE_INTERVAL_MS = 500;
// Servers refuse a long address. Longer text is invalid, and truncating it could make it valid.
const MAX_TEXT_LENGTH = 200;
const RELOAD_STORAGE_KEY = "idempotency-calculator:reload";
const PLANNER_FILES = ["planner_bg.wasm", "start-planner.js"];

const plannerLinks = [...document.links]
  .filter((link) => link.matches('[href^="planner.html"]'))
  .map((link) => ({ link, originalHref: link.href }));

/** The values that the page opened with, which the address need not hold. */
let initialValues = "";
let hasEdit = false;
let nextUpdateMs = -Infinity;
let timer = 0;
let isUpdateScheduled = false;

const readValues = () =>
  FIELDS.map((name) => {
    // Until its script has loaded, the element has only attributes.
    const text = String(calculator[name] ?? calculator.getAttribute(name) ?? "");
    return [name, text.length > MAX_TEXT_LENGTH ? "" : text];
  });
const isEdited = () => (hasEdit ||= initialValues !== "" && initialValues !== String(readValues()));

function updateLinks() {
  for (const { link, originalHref } of plannerLinks) {
    const url = new URL(originalHref);
    for (const [name, text] of readValues()) {
      // The planner takes much that the calculator refuses, such as 30 days, and explains the rest.
      if (text.trim() && !url.searchParams.has(name)) url.searchParams.set(name, text);
    }
    // Without this, the planner would read typed text by the rules of its first release.
    url.searchParams.set("v", "2");
    link.href = url.href;
  }
}

function updateAddress() {
  if (!isEdited()) return;
  const url = new URL(location.href);
  for (const [name, text] of readValues()) url.searchParams.set(name, text);
  if (url.href === location.href) return;

  const nowMs = performance.now();
  clearTimeout(timer);
  if (nowMs < nextUpdateMs) {
    timer = window.setTimeout(updateAddress, nextUpdateMs - nowMs);
  } else {
    nextUpdateMs =
      Math.max(nextUpdateMs, nowMs - (MAX_BURST_UPDATES - 1) * UPDATE_INTERVAL_MS) + UPDATE_INTERVAL_MS;
    history.replaceState(history.state, "", url);
  }
}

/** Defers the updates until after the current event. */
function scheduleUpdate() {
  if (isUpdateScheduled) return;
  isUpdateScheduled = true;
  setTimeout(() => {
    isUpdateScheduled = false;
    updateLinks();
    updateAddress();
  });
}

/** Puts the planner's files in the browser's cache, at the lowest priority. */
function prefetchPlanner() {
  if (Reflect.get(navigator, "connection")?.saveData) return;
  if (matchMedia("(prefers-reduced-data: reduce)").matches) return;
  for (const href of PLANNER_FILES) {
    const link = Object.assign(document.createElement("link"), { rel: "prefetch", href, crossOrigin: "" });
    // Safari ignores that hint.
    if (link.relList.supports("prefetch")) document.head.append(link);
    else
      fetch(href, { priority: "low" }).then(
        (response) => response.blob(),
        () => {},
      );
  }
}

function showFailure() {
  document.getElementById("failure")?.removeAttribute("hidden");
}

updateLinks();
calculator.addEventListener("idempotency-ready", () => {
  initialValues = String(readValues());
  updateLinks();
  // After the frame that shows the calculator.
  requestAnimationFrame(() => setTimeout(prefetchPlanner));
});
calculator.addEventListener("idempotency-estimate", () => {
  hasEdit = true;
  scheduleUpdate();
});
// While one field is invalid, an edit changes no estimate.
for (const type of ["input", "click", "keydown"]) calculator.addEventListener(type, scheduleUpdate, true);
// Back from a section returns to an entry that holds older values.
addEventListener("popstate", scheduleUpdate);
// A click can come before the timer does.
addEventListener("click", updateLinks, true);

calculator.addEventListener("idempotency-error", showFailure);
document.getElementById("calculator-script")?.addEventListener("error", showFailure);

// A reload can also precede the timer, and cannot change the address, so sessionStorage carries the
// values. Firefox has no `pageswap`, but on a reload it restores the element as it does on Back.
addEventListener("pageswap", ({ activation }) => {
  if (activation?.navigationType === "reload" && isEdited())
    sessionStorage.setItem(RELOAD_STORAGE_KEY, JSON.stringify(readValues()));
});
const [navigationEntry] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
// The browser is about to restore a scroll position, which needs the real height of each section.
if (navigationEntry.type !== "navigate") document.querySelector("main")?.classList.remove("lazy-layout");
const savedValues = navigationEntry.type === "reload" && sessionStorage.getItem(RELOAD_STORAGE_KEY);
if (savedValues) {
  sessionStorage.removeItem(RELOAD_STORAGE_KEY);
  for (const [name, text] of JSON.parse(savedValues)) calculator.setAttribute(name, text);
  hasEdit = true;
  scheduleUpdate();
}
