// Page actions that the planner's tests share.
import { spawnSync } from "node:child_process";
import { join } from "node:path";

const COMMAND = join(process.env.CARGO_TARGET_DIR ?? "target", "debug/idempotency-calculator");
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

/** The value of a field or a result; null if it is absent. */
export const readValue = (page, id) => page.evaluate((id) => document.getElementById(id)?.value ?? null, id);
export const clickButton = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const waitForParameter = (page, name, text) =>
  page.waitForURL((url) => url.searchParams.get(name) === text);

export async function copyWithButton(page, name) {
  await clickButton(page, name);
  const button = page.getByRole("button", { name, exact: true });
  await page.locator(".copy", { has: button }).getByText("Copied.").waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function pasteText(page, text, id = "paste") {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.locator(`#${id}`).press("ControlOrMeta+V");
}

export const isInViewport = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && top >= 0 && bottom <= innerHeight;
  });

/** Runs `plan` with `args`, and returns its stdout. */
export const runPlanCommand = (...args) => spawnSync(COMMAND, ["plan", ...args], { encoding: "utf8" }).stdout;

export const openHostTable = (page) => page.getByText("This plan on every host").click();
