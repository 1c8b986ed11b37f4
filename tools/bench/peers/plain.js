// The lower bound: the bare calculator with no framework.
import { computeResults } from "./figures.js";

/** @param {string} id @param {string} label @param {string} value */
function appendField(id, label, value) {
  const input = Object.assign(document.createElement("input"), { id, value });
  document.body.appendChild(document.createElement("label")).append(label, input);
  return input;
}

const hours = appendField("hours", "Retry window (hours)", "24");
const rate = appendField("rate", "Unique keys per minute", "100");
const [keys, memory] = ["keys", "memory"].map((id) =>
  document.body.appendChild(Object.assign(document.createElement("output"), { id })),
);

function updateOutputs() {
  const results = computeResults(hours.value, rate.value);
  keys.textContent = results.keys;
  memory.textContent = results.memory;
}
document.body.addEventListener("input", updateOutputs);
updateOutputs();
