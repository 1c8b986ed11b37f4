// Navigation between the article and the planner.
import assert from "node:assert/strict";
import { test } from "node:test";
import { locatePart, openPage, readResults } from "../../../tests/browser/setup.js";
import { readValue } from "./planner-page.js";

const PLAN = { retries: "stripe, 1s, 5s", hours: "614", rate: "20/s", library: "article", replicas: "2" };
const PLAN_PATH = `planner.html?${new URLSearchParams({ v: "2", ...PLAN })}`;

async function followToArticle(page) {
  await page.getByRole("link", { name: "← The article" }).click();
  await locatePart(page, "card").waitFor();
}

async function followToPlanner(page, link = page.getByRole("link", { name: "Plan a real server" })) {
  await link.click();
  await page.locator("#summary").waitFor();
}

const readFields = async (page) =>
  Object.fromEntries(await Promise.all(Object.keys(PLAN).map(async (id) => [id, await readValue(page, id)])));

test("any typed values reach the planner, and those that the calculator accepts return", async () => {
  for (const [typed, expected] of [
    [
      ["48", "2500"],
      ["48", "2500"],
    ],
    [
      ["30 days", "400/s"],
      ["24", "100"],
    ],
    [
      ["1.5", "1.500"],
      ["24", "100"],
    ],
  ]) {
    const page = await openPage("index.html");
    const readInputs = () => Promise.all(["#hours", "#rate"].map((id) => page.locator(id).inputValue()));
    await locatePart(page, "hours").fill(typed[0]);
    await locatePart(page, "rate").fill(typed[1]);
    await followToPlanner(page, page.locator("p > a[href*='planner.html']:not([part] *)").first());
    assert.deepEqual(await readInputs(), typed);
    await followToArticle(page);
    assert.deepEqual(await readInputs(), expected);
  }
});

test("a visit to the article shows no error, and keeps the whole plan", async () => {
  const page = await openPage(PLAN_PATH);
  await page.locator("#replicas").fill("3");
  await followToArticle(page);
  assert.deepEqual(await readResults(page), ["1,728,000", "329.59 MB"]);
  await followToPlanner(page);
  assert.deepEqual(await readFields(page), { ...PLAN, replicas: "3" });
  await page.reload();
  await page.locator("#summary").waitFor();
  assert.deepEqual(await readFields(page), { ...PLAN, replicas: "3" });
});

test("an edit in the article changes only that value of the plan", async () => {
  const page = await openPage(PLAN_PATH);
  await followToArticle(page);
  await locatePart(page, "rate").fill("77");
  await followToPlanner(page);
  assert.deepEqual(await readFields(page), { ...PLAN, rate: "77" });
});

test("an example link of the article, and Start a new plan, inherit nothing", async () => {
  const page = await openPage(PLAN_PATH);
  await followToArticle(page);
  await followToPlanner(page, page.getByRole("link", { name: "Svix" }).first());
  assert.deepEqual([await readValue(page, "retries"), await readValue(page, "replicas")], ["svix", "1"]);
  await page.getByRole("link", { name: "Start a new plan" }).click();
  await page.waitForURL((url) => url.searchParams.has("v") && !url.searchParams.has("retries"));
});
