// Keeps a control where it is on the screen while an edit changes the height of the results above it.
// Browsers' own scroll anchoring may follow a result instead, and older Safari has none.

/** @param {Event} event */
function preserveScrollPosition({ target }) {
  const control =
    target instanceof Element &&
    target.closest("input, select, textarea, .presets button, .suggestion, [data-host]");
  if (!control) return;
  const { top } = control.getBoundingClientRect();
  // The browser scrolls to a field that is typed in outside the viewport.
  if (top < 0 || top > innerHeight) return;
  requestAnimationFrame(() => {
    if (control.isConnected) scrollBy(0, control.getBoundingClientRect().top - top);
  });
}

for (const type of ["beforeinput", "click"]) addEventListener(type, preserveScrollPosition, true);
// A text field also reports a change as the focus leaves it, when the browser may have to scroll.
addEventListener(
  "change",
  (event) => event.target instanceof HTMLSelectElement && preserveScrollPosition(event),
  true,
);
addEventListener(
  "keydown",
  (event) =>
    /^Arrow(Up|Down)/.test(event.key) &&
    event.target instanceof HTMLInputElement &&
    preserveScrollPosition(event),
  true,
);
