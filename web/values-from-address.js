// Copies the page's URL parameters to its calculator's attributes.
export const FIELDS = /** @type {const} */ (["hours", "rate"]);
export const calculator = /** @type {import("../dist/types.js").IdempotencyCalculatorElement} */ (
  document.querySelector("idempotency-calculator")
);

const query = new URLSearchParams(location.search);
for (const name of FIELDS) {
  const value = query.get(name);
  if (value !== null) calculator.setAttribute(name, value);
}
