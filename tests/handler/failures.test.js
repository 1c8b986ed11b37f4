// Both handlers under load on one store, on deployments that the planner prints, through each failure.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, it } from "node:test";
import { Sandbox } from "../../tools/harness/js/sandbox.js";
import { SERVER_BINARIES } from "../../tools/harness/js/server.js";
import { waitUntil } from "../../tools/harness/js/wait.js";
import { Deployment, runCalculator } from "./deployment.js";
import { RATE, Service } from "./service.js";
import { LANGUAGES } from "./worker.js";

/** Makes clients that look for the primary only when they are disconnected. */
const DEFAULT_CLIENT_EDITS = [
  ["handler.mjs", "failoverDetector: true,", ""],
  ["handler.mjs", 'error.message.includes("READONLY")', "false"],
  ["handler.py", "[ReadOnlyError]", "[]"],
];

let scenarioCount = 0;

/** Starts a deployment and its service. Scenarios take the server binaries in turn. */
async function startScenario(test, { replicas, shards, rate, waitFor, ...serviceOptions }) {
  const sandbox = Sandbox.createForTest(test);
  const binary = SERVER_BINARIES[scenarioCount++ % SERVER_BINARIES.length];
  const deployment = await Deployment.start(sandbox, binary, { replicas, shards, rate });
  const options = { connection: deployment.getConnectionOptions(), replicas, waitFor };
  return { test, deployment, service: await Service.start(test, sandbox, options, serviceOptions) };
}

async function assertSurvives(scenario, injectFailure) {
  await scenario.service.runThroughFailure(() => injectFailure(scenario));
  scenario.test.diagnostic(scenario.service.formatSummary());
  scenario.service.assertChargedOnce();
}

/** Runs `check` as the plan prints it, on a Sentinel's address. */
async function assertCheckPasses({ deployment }) {
  await deployment.waitUntilStable();
  const url = `redis://${deployment.sentinels[0].address}`;
  // On a slow machine, `check` may need more payments before it has a verdict.
  const report = await waitUntil("`check` reaches a verdict", async () => {
    const { stdout } = await runCalculator("check", url, "--plan", deployment.plan.link, "--json").catch(
      (error) => error,
    );
    assert.notEqual(JSON.parse(stdout).verdict, "unknown", stdout);
    return stdout;
  });
  assert.equal(JSON.parse(report).verdict, "safe", report);
}

const waitForPromotion = (deployment, oldPrimary) =>
  waitUntil("a replica is promoted", async () => (await deployment.getPrimary()) !== oldPrimary);

async function forceFailover({ deployment }) {
  const oldPrimary = await deployment.getPrimary();
  await waitUntil("Sentinel starts a failover", () =>
    deployment.sentinels[0].runCommand("SENTINEL", "FAILOVER", "idempotency"),
  );
  await waitForPromotion(deployment, oldPrimary);
  await deployment.waitUntilStable();
}

async function runFailoverScript({ deployment }) {
  const oldPrimary = await deployment.getPrimary();
  await waitUntil("the script succeeds", () =>
    deployment.runScript("failover", deployment.sentinels[0].address),
  );
  assert.notEqual(await deployment.getPrimary(), oldPrimary);
}

/** Kills the primary, and returns it once Sentinel has replaced it. */
async function killPrimary({ deployment }) {
  const oldPrimary = await deployment.getPrimary();
  await oldPrimary.kill();
  await waitForPromotion(deployment, oldPrimary);
  return oldPrimary;
}

/** Runs `afterCharge` for the next `count` charges of each language. */
async function interceptCharges({ processor }, count, afterCharge) {
  const remaining = Object.fromEntries(LANGUAGES.map((language) => [language, count]));
  processor.afterCharge = (outcome, worker) =>
    remaining[worker.language]-- > 0 ? afterCharge(worker) : outcome;
  await waitUntil("the charges are intercepted", () => Object.values(remaining).every((left) => left <= 0));
}

async function killWorkersAfterCharge({ service }) {
  const restarts = [];
  await interceptCharges(service, 1, (worker) => {
    restarts.push(once(worker.process, "close").then(() => worker.start()));
    worker.process.kill("SIGKILL");
  });
  await Promise.all(restarts);
}

async function failProcessor({ service }) {
  await interceptCharges(service, 3, () => undefined);
  await interceptCharges(service, 3, () => ({ status: 500, body: "try again" }));
}

async function fillServer({ deployment, service }) {
  const primary = await deployment.getPrimary();
  // Other data fills the plan's maxmemory, while payments are in flight.
  const offset = String(deployment.plan.maxmemory_bytes);
  await waitUntil("the server is full", () => primary.runCommand("SETRANGE", "filler", offset, "x"));
  await waitUntil("a claim is refused", () => primary.infoContains("errorstat_OOM"));
  const { refusalCount } = service;
  await waitUntil("payments are refused", () => service.refusalCount > refusalCount + 10);
  await waitUntil("the server has free memory", () => primary.runCommand("DEL", "filler"));
}

describe("both handlers", { concurrency: true, timeout: 600_000 }, () => {
  for (const replicas of [1, 2]) {
    it(`charge once through a forced failover, with ${replicas} of ${replicas} replicas`, async (test) =>
      assertSurvives(await startScenario(test, { replicas }), forceFailover));
  }

  it("charge once through a planned failover, with 1 of 2 replicas, and pass `check`", async (test) => {
    // `check` judges the traffic that it sees, so it runs while payments arrive at the plan's rate.
    const scenario = await startScenario(test, { replicas: 2, waitFor: 1, rate: RATE });
    await assertSurvives(scenario, async () => {
      await runFailoverScript(scenario);
      await scenario.service.waitForPayments(50);
      await assertCheckPasses(scenario);
    });
  });

  it("need no WAIT in a planned failover, so the script protects libraries too", async (test) =>
    assertSurvives(
      await startScenario(test, { replicas: 1, waitFor: 0, edits: DEFAULT_CLIENT_EDITS }),
      runFailoverScript,
    ));

  it("take payments while a killed primary stays down, with 1 of 2 replicas", async (test) =>
    assertSurvives(await startScenario(test, { replicas: 2, waitFor: 1 }), killPrimary));

  it("refuse payments until a killed primary is back, with 2 of 2 replicas", async (test) =>
    assertSurvives(await startScenario(test, { replicas: 2 }), async (scenario) => {
      const oldPrimary = await killPrimary(scenario);
      for (const worker of scenario.service.workers) {
        const key = randomUUID();
        assert.equal((await worker.send({ key })).status, 503);
        assert.ok(!scenario.service.processor.charges.has(key));
      }
      await oldPrimary.restart();
    }));

  it("charge once through killed workers, a failing processor and a full server", async (test) => {
    const scenario = await startScenario(test, { replicas: 2 });
    await assertSurvives(scenario, async () => {
      for (const injectFailure of [killWorkersAfterCharge, failProcessor, fillServer])
        await injectFailure(scenario);
    });
    const { Node, Python } = scenario.service.processor.lookupCounts;
    assert.ok(Node + Python >= 14, "each interrupted charge is looked up");
  });

  it("charge once through a restart of every node", async (test) =>
    assertSurvives(await startScenario(test, { replicas: 1 }), async ({ deployment }) => {
      const servers = [...deployment.nodes, ...deployment.sentinels];
      await Promise.all(servers.map((server) => server.kill()));
      await Promise.all(servers.map((server) => server.restart()));
    }));

  it("charge once in a cluster (Node only), through a planned failover and a killed primary", async (test) =>
    assertSurvives(
      await startScenario(test, { shards: 3, replicas: 1, languages: ["Node"] }),
      async ({ deployment }) => {
        // redis-cli chooses which primary each replica follows.
        const [promoted, successor] = deployment.nodes.slice(3);
        const killedPort = await successor.readInfoNumber("master_port");
        const killed = deployment.nodes.find(({ port }) => port === killedPort);
        await waitUntil("the replica is promoted", async () => {
          if (await promoted.infoContains("role:master")) return true;
          await deployment.runScript("failover", promoted.address);
        });
        await killed.kill();
        await waitUntil("the cluster promotes a replica", () => successor.infoContains("role:master"));
        await killed.restart();
      },
    ));
});
