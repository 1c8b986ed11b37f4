/**
 * The peers' arithmetic. It avoids Intl.NumberFormat, whose start-up would count against them.
 * @param {string} hours @param {string} rate
 */
export function computeResults(hours, rate) {
  const keys = Number(hours) * Number(rate) * 60;
  return {
    keys: String(keys).replace(/\B(?=(\d{3})+$)/g, ","),
    memory: `${((keys * 200) / 1048576).toFixed(2)} MB`,
  };
}
