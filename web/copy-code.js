// Handles the copy button of every listing.
const FEEDBACK_MS = 2000;

addEventListener("click", async ({ target: button }) => {
  if (!(button instanceof Element) || !button.matches(".listing button")) return;
  const code = /** @type {Element} */ (button.closest(".listing")?.querySelector("code"));
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Plain HTTP has no clipboard API, and a browser may deny access.
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), FEEDBACK_MS);
});
