// Collects measurements, each named "group/name", and prints their medians.

/** The argument of ./dev bench. */
export const ROUNDS = Number(process.argv[2] ?? 9);

/** @type {Map<string, number[]>} */
const samples = new Map();

/** @param {string} name @param {number} value */
export const recordSample = (name, value) => samples.set(name, [...(samples.get(name) ?? []), value]);

/** @param {string} name */
export function getMedian(name) {
  const sorted = (samples.get(name) ?? []).toSorted((a, b) => a - b);
  return sorted[sorted.length >> 1];
}

/** Prints each group under its title, beside `peer` where it has one. @param {Record<string, string>} titles */
export function printResults(titles, peer = "") {
  for (const [group, title] of Object.entries(titles)) {
    console.log(`\n${title}`);
    for (const name of [...samples.keys()].filter((name) => name.startsWith(`${group}/`))) {
      const [value, peerValue] = [getMedian(name), getMedian(`${group}/${peer}`)];
      const formatted = value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 0 });
      const ratio = peerValue ? `${(value / peerValue).toFixed(2).padStart(8)} × ${peer}` : "";
      console.log(`  ${name.slice(group.length + 1).padEnd(36)}${formatted.padStart(8)}${ratio}`);
    }
  }
}
